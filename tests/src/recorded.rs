//! The calls of `cl_khr_command_buffer`.
#![expect(clippy::not_unsafe_ptr_arg_deref, reason = "the driver checks its handles")]

use opencl3::kernel::Kernel;

use crate::commands::Made;
use crate::prelude::*;

/// Calls a function of the extension, whose type is named too.
macro_rules! extension {
    ($name:ident: $type:ty, $($argument:expr),*) => {
        // SAFETY: the function of that name has this type, and the test passes what it takes.
        unsafe {
            let address = crate::extension_function(stringify!($name));
            std::mem::transmute::<*mut c_void, $type>(address).unwrap()($($argument),*)
        }
    };
}

#[derive(Clone, Copy)]
pub struct Recorded(pub cl_command_buffer_khr);

impl Recorded {
    pub fn new(queue: cl_command_queue) -> Self {
        Self(
            extension!(clCreateCommandBufferKHR: clCreateCommandBufferKHR_t, 1, &queue, null(), null_mut()),
        )
    }

    pub fn launch(
        self,
        kernel: &Kernel,
        items: usize,
        waits: &[cl_sync_point_khr],
    ) -> Result<u32, cl_int> {
        let (kernel, mut point) = (kernel.get(), 0);
        let (count, list) =
            (waits.len() as u32, if waits.is_empty() { null() } else { waits.as_ptr() });
        let status = extension!(clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t,
            self.0, null_mut(), null(), kernel, 1, null(), &items, null(), count, list, &mut point, null_mut());
        if status == CL_SUCCESS { Ok(point) } else { Err(status) }
    }

    pub fn fill(self, to: cl_mem, pattern: &[u32], words: std::ops::Range<usize>) {
        let (start, size, offset, bytes) =
            (pattern.as_ptr().cast(), size_of_val(pattern), 4 * words.start, 4 * words.len());
        let status = extension!(clCommandFillBufferKHR: clCommandFillBufferKHR_t,
            self.0, null_mut(), null(), to, start, size, offset, bytes, 0, null(), null_mut(), null_mut());
        assert_eq!(status, CL_SUCCESS);
    }

    pub fn copy(self, from: cl_mem, to: cl_mem, words: usize) {
        let status = extension!(clCommandCopyBufferKHR: clCommandCopyBufferKHR_t,
            self.0, null_mut(), null(), from, to, 0, 0, 4 * words, 0, null(), null_mut(), null_mut());
        assert_eq!(status, CL_SUCCESS);
    }

    pub fn finalize(self) -> cl_int {
        extension!(clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t, self.0)
    }

    pub fn enqueue(self, waits: &[cl_event]) -> Made {
        let (list, mut event) =
            (if waits.is_empty() { null() } else { waits.as_ptr() }, null_mut());
        let status = extension!(clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t,
            0, null_mut(), self.0, waits.len() as u32, list, &mut event);
        if status == CL_SUCCESS { Ok(event) } else { Err(status) }
    }

    pub fn release(self) -> cl_int {
        extension!(clReleaseCommandBufferKHR: clFinalizeCommandBufferKHR_t, self.0)
    }
}
