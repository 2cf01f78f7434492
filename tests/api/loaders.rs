//! What a loader asks of the library. Loaders hide these functions, so the test plays one.

use std::ffi::{CStr, c_char, c_void};
use std::mem::{ManuallyDrop, transmute};

use scoria_tests::built_driver;
use scoria_tests::prelude::*;

type Lookup = unsafe extern "C" fn(*const c_char) -> *mut c_void;
type List = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
type Find = unsafe extern "C" fn(cl_platform_id, *const c_char) -> *mut c_void;

#[test]
fn a_loader_of_cl_khr_icd_2_finds_functions_by_name() {
    let mut platform = null_mut();
    // SAFETY: the library stays loaded, and each address is null or has its name's type.
    let find = unsafe {
        let library = ManuallyDrop::new(libloading::Library::new(built_driver()).unwrap());
        let lookup = library.get::<Lookup>(b"clGetExtensionFunctionAddress").unwrap();
        let list: Option<List> = transmute(lookup(c"clIcdGetPlatformIDsKHR".as_ptr()));
        assert_eq!(list.unwrap()(1, &mut platform, null_mut()), CL_SUCCESS);
        let find: Option<Find> =
            transmute(lookup(c"clIcdGetFunctionAddressForPlatformKHR".as_ptr()));
        find.unwrap()
    };
    // SAFETY: the name is a terminated string.
    let finds = |platform, name: &CStr| !unsafe { find(platform, name.as_ptr()) }.is_null();

    for name in [
        c"clCreateContext",
        c"clUnloadCompiler",
        c"clIcdSetPlatformDispatchDataKHR",
        c"clGetKernelSuggestedLocalWorkSize",
        c"clGetKernelSuggestedLocalWorkSizeKHR",
        c"clCreateProgramWithILKHR",
    ] {
        assert!(finds(platform, name), "{name:?}");
    }
    assert!(!finds(platform, c"clNoSuchFunction"));
    assert!(!finds(null_mut(), c"clCreateContext"));
}
