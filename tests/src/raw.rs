//! Raw calls into the ICD loader. They check nothing, so that tests can pass bad arguments.

use std::ffi::{CString, c_char, c_void};
use std::ops::Deref;
use std::ptr::null_mut;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_SUCCESS, cl_int};

/// Calls an OpenCL function and gives what it returns: `cl!(clFinish(queue))`.
#[macro_export]
macro_rules! cl {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::loader().$function($($argument),*).expect(stringify!($function))
    };
}

/// Calls a function whose last parameter is `errcode_ret`, which is left out, and gives a
/// `Result`: `create!(clCreateBuffer(context, 0, 64, null_mut()))`.
#[macro_export]
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 1;
        let object = $crate::cl!($function($($argument,)* &mut status));
        if status == 0 { Ok(object) } else { Err(status) }
    }};
}

/// Makes an info query, less its last three parameters, and gives a `Result`. The size of the
/// answer must fit the type: `info!(cl_uint, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT))`.
#[macro_export]
macro_rules! info {
    ($type:ty, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::query::<$type>(|size, value, size_ret| {
            $crate::cl!($function($($argument,)* size, value, size_ret))
        })
    };
}

pub fn loader() -> &'static cl3::OpenCl {
    cl3::load_library().as_ref().expect("the OpenCL loader is installed").deref()
}

/// An extension's function, found as programs find it.
pub fn extension_function(name: &str) -> *mut c_void {
    let name = CString::new(name).unwrap();
    cl!(clGetExtensionFunctionAddressForPlatform(crate::platform().id(), name.as_ptr()))
}

/// A function of the driver's own, past the checks of the loader.
pub fn driver_function(name: &str) -> *mut c_void {
    type Find = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
    let (platform, name) = (crate::platform().id(), CString::new(name).unwrap());
    // SAFETY: a handle starts with the driver's table, and the function of that name has this type.
    unsafe {
        // The Khronos loader would hide the function from us.
        let table = &**platform.cast::<*const cl_icd_dispatch>();
        let lookup = table.clGetExtensionFunctionAddressForPlatform.unwrap();
        let find: Option<Find> = std::mem::transmute(lookup(
            platform,
            c"clIcdGetFunctionAddressForPlatformKHR".as_ptr(),
        ));
        find.unwrap()(platform, name.as_ptr())
    }
}

pub fn query<T: Info>(
    call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<T, cl_int> {
    let check = |status| (status == CL_SUCCESS).ok_or(status);
    let mut size = 0;
    check(call(0, null_mut(), &mut size))?;
    let mut bytes = vec![0xAAu8; size];
    check(call(size, bytes.as_mut_ptr().cast(), null_mut()))?;
    Ok(T::from_answer(&bytes))
}

/// A type that an info query answers with: an integer, a handle, a `Vec` of them or a `String`.
pub trait Info {
    fn from_answer(bytes: &[u8]) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Info for $type {
            fn from_answer(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().expect("the answer has its type's size"))
            }
        }
    )*};
}
integers!(u8, i32, u32, i64, u64, isize, usize);

impl<T> Info for *mut T {
    fn from_answer(bytes: &[u8]) -> Self {
        usize::from_answer(bytes) as Self
    }
}

impl<T: Info + Copy> Info for Vec<T> {
    fn from_answer(bytes: &[u8]) -> Self {
        bytes.chunks(size_of::<T>()).map(T::from_answer).collect()
    }
}

impl Info for String {
    fn from_answer(bytes: &[u8]) -> Self {
        let text = std::ffi::CStr::from_bytes_with_nul(bytes).expect("one NUL ends the answer");
        text.to_string_lossy().into_owned()
    }
}
