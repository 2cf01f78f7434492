//! The values that a test can pass to a kernel.

use std::ffi::c_void;
use std::ptr::null;

use opencl_sys::*;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem, Image};

use crate::cl;

#[track_caller]
pub fn set_arguments(kernel: &Kernel, arguments: &[&dyn Argument]) {
    for (index, argument) in (0..).zip(arguments) {
        assert_eq!(argument.set(kernel, index), CL_SUCCESS, "setting argument {index}");
    }
}

/// A buffer, an image, [`Local`], a number, or an array for a vector or a struct's bytes.
pub trait Argument {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int;
}

/// So many bytes of local memory.
pub struct Local(pub usize);

impl Argument for Local {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
        cl!(clSetKernelArg(kernel.get(), index, self.0, null()))
    }
}

/// An address in shared virtual memory.
pub struct SharedPointer(pub u64);

impl Argument for SharedPointer {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
        cl!(clSetKernelArgSVMPointer(kernel.get(), index, self.0 as *const c_void))
    }
}

impl<T: Copy, const N: usize> Argument for [T; N] {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
        cl!(clSetKernelArg(kernel.get(), index, size_of_val(self), self.as_ptr().cast()))
    }
}

impl<T> Argument for Buffer<T> {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
        self.get().set(kernel, index)
    }
}

impl Argument for Image {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
        self.get().set(kernel, index)
    }
}

macro_rules! plain_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            fn set(&self, kernel: &Kernel, index: cl_uint) -> cl_int {
                [*self].set(kernel, index)
            }
        }
    )*};
}
plain_arguments!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, *mut c_void);
