//! Squares some numbers on every device, with the `opencl3` crate.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "kernel void squares(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i;
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for device in get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new) {
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
        let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
        let kernel = Kernel::create(&program, "squares")?;
        let mut squares = [0u32; 8];
        // SAFETY: the kernel takes one buffer, and the buffer, the range and the read have one length.
        unsafe {
            let out =
                Buffer::create(&context, CL_MEM_WRITE_ONLY, squares.len(), std::ptr::null_mut())?;
            ExecuteKernel::new(&kernel)
                .set_arg(&out)
                .set_global_work_size(squares.len())
                .enqueue_nd_range(&queue)?;
            queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut squares, &[])?;
        }
        println!("{}: {squares:?}", device.name()?);
    }
    Ok(())
}
