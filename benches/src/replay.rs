//! Launches that are recorded in a `cl_khr_command_buffer`.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use opencl_sys::*;
use opencl3::kernel::Kernel;

use crate::client::Client;

/// The revision from which the functions have their present parameters.
const FIRST_REVISION: cl_version = make_version(0, 9, 5);

pub struct Replay {
    buffer: cl_command_buffer_khr,
    enqueue: clEnqueueCommandBufferKHR_t,
    release: clFinalizeCommandBufferKHR_t,
}

impl Replay {
    /// `count` launches of one group. `None` if the device has no command buffers.
    pub fn record(cl: &Client, kernel: &Kernel, items: usize, count: u32) -> Result<Option<Self>> {
        let is_it = |it: &cl_name_version| it.name.starts_with(b"cl_khr_command_buffer\0");
        let extensions = cl.device.extensions_with_version().unwrap_or_default();
        if !extensions.iter().any(|it| is_it(it) && it.version >= FIRST_REVISION) {
            return Ok(None);
        }
        let (platform, mut status) = (cl.device.platform()?, CL_SUCCESS);
        let loader = cl3::load_library().as_ref().ok().context("there is no loader")?;
        let find = |name: &CStr| {
            loader
                .clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())
                .unwrap_or(null_mut())
        };
        use std::mem::transmute as typed;
        // SAFETY: each function has the type of its name, and gets what the extension asks for.
        unsafe {
            let create =
                typed::<*mut c_void, clCreateCommandBufferKHR_t>(find(c"clCreateCommandBufferKHR"));
            let launch = typed::<*mut c_void, clCommandNDRangeKernelKHR_t>(find(
                c"clCommandNDRangeKernelKHR",
            ));
            let [finalize, release] = [c"clFinalizeCommandBufferKHR", c"clReleaseCommandBufferKHR"]
                .map(|name| typed::<*mut c_void, clFinalizeCommandBufferKHR_t>(find(name)));
            let enqueue = typed::<*mut c_void, clEnqueueCommandBufferKHR_t>(find(
                c"clEnqueueCommandBufferKHR",
            ));
            let ((create, launch), finalize) =
                create.zip(launch).zip(finalize).context("a function is missing")?;

            let buffer = create(1, &cl.queue.get(), null(), &mut status);
            ensure!(status == CL_SUCCESS, "making the command buffer gave {status}");
            let replay = Self { buffer, enqueue, release };
            for _ in 0..count {
                let (kernel, none) = (kernel.get(), null_mut());
                status |= launch(
                    buffer,
                    none,
                    null(),
                    kernel,
                    1,
                    null(),
                    &items,
                    &items,
                    0,
                    null(),
                    null_mut(),
                    null_mut(),
                );
            }
            ensure!(status | finalize(buffer) == CL_SUCCESS, "the recording failed");
            Ok(Some(replay))
        }
    }

    pub fn enqueue(&self) -> Result<()> {
        let enqueue = self.enqueue.context("a function is missing")?;
        // SAFETY: the command buffer is live, and the lists are empty.
        let status = unsafe { enqueue(0, null_mut(), self.buffer, 0, null(), null_mut()) };
        ensure!(status == CL_SUCCESS, "the replay gave {status}");
        Ok(())
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        // SAFETY: the command buffer is live.
        self.release.into_iter().for_each(|release| _ = unsafe { release(self.buffer) });
    }
}
