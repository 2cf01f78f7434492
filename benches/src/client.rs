//! One device's context and queue, and the OpenCL calls that many cases make.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::Duration;
use std::{error, fmt};

use anyhow::{Result, anyhow, ensure};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use opencl_sys::*;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem, Image};
use opencl3::program::Program;

use crate::Options;
use crate::timing::Timing;
use crate::trial::Size;

/// The device lacks an optional feature that the case needs.
#[derive(Debug)]
pub struct Unsupported;

impl fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the device lacks a feature")
    }
}

impl error::Error for Unsupported {}

pub struct Client {
    pub queue: CommandQueue,
    pub context: Context,
    pub device: Device,
    /// The device's place among those of all platforms.
    pub index: usize,
    /// Problems have about this number squared of elements. A power of two, at least 128.
    pub side: usize,
    /// See [`Trial::grouped`](crate::trial::Trial::grouped).
    pub grouped: bool,
    pub budget: Duration,
}

impl Client {
    pub fn open(device: Device, index: usize, options: &Options) -> Result<Self> {
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let budget = Duration::from_millis(options.time);
        Ok(Self { queue, context, device, index, side: Size::Small.side(), grouped: false, budget })
    }

    pub fn require(&self, extension: &str) -> Result<()> {
        ensure!(self.device.extensions()?.split(' ').any(|name| name == extension), Unsupported);
        Ok(())
    }

    pub fn require_spirv(&self) -> Result<()> {
        // A device before OpenCL 2.1 does not know the query.
        ensure!(self.device.il_version().is_ok_and(|list| list.contains("SPIR-V")), Unsupported);
        Ok(())
    }

    pub fn require_svm(&self) -> Result<()> {
        ensure!(self.device.svm_mem_capability() != 0, Unsupported);
        Ok(())
    }

    pub fn time(&self, action: impl FnMut() -> Result<()>) -> Result<Timing> {
        Timing::of(self.budget, action)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }

    pub fn build(&self, source: &str, options: &str, name: &str) -> Result<Kernel> {
        let program = Program::create_and_build_from_source(&self.context, source, options);
        Ok(Kernel::create(&program.map_err(|log| anyhow!(log))?, name)?)
    }

    pub fn build_il(&self, module: &[u8], name: &str) -> Result<Kernel> {
        let program = Program::create_and_build_from_il(&self.context, module, "");
        Ok(Kernel::create(&program.map_err(|log| anyhow!(log))?, name)?)
    }

    pub fn allocate(&self, flags: cl_mem_flags, bytes: usize) -> Result<Buffer<u8>> {
        // SAFETY: there is no host pointer.
        Ok(unsafe { Buffer::create(&self.context, flags, bytes, null_mut()) }?)
    }

    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<u8>> {
        let mut buffer = self.allocate(CL_MEM_READ_WRITE, size_of_val(data))?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    pub fn write<T: Pod>(&self, buffer: &mut Buffer<u8>, data: &[T]) -> Result<()> {
        // SAFETY: the write blocks, so it ends while `data` is borrowed.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_TRUE, 0, cast_slice(data), &[]) }?;
        Ok(())
    }

    pub fn read_into<T: Pod>(&self, buffer: &Buffer<u8>, data: &mut [T]) -> Result<()> {
        // SAFETY: the read blocks, so it ends while `data` is borrowed.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_TRUE, 0, cast_slice_mut(data), &[]) }?;
        Ok(())
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<u8>) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); buffer.size()? / size_of::<T>()];
        self.read_into(buffer, &mut data)?;
        Ok(data)
    }

    /// A square RGBA image with a byte for each channel.
    pub fn image(&self, pixels: &[u8]) -> Result<Image> {
        ensure!(self.device.image_support()?, Unsupported);
        let side = (pixels.len() / 4).isqrt();
        let format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_UNORM_INT8,
        };
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: side,
            image_height: side,
            // SAFETY: zero is the default of each field.
            ..unsafe { std::mem::zeroed() }
        };
        let host = pixels.as_ptr() as *mut c_void;
        // SAFETY: `pixels` holds the whole image, and is only read, during the call.
        Ok(unsafe { Image::create(&self.context, CL_MEM_COPY_HOST_PTR, &format, &shape, host) }?)
    }

    /// Enqueues a kernel. An empty `local` leaves the group's size to the driver.
    pub fn launch(&self, kernel: &Kernel, global: &[usize], local: &[usize]) -> Result<()> {
        ensure!(local.is_empty() || local.len() == global.len());
        let local = if local.is_empty() { null() } else { local.as_ptr() };
        let (queue, dimensions) = (self.queue.get(), global.len() as cl_uint);
        // The wrapper always asks for an event, which most programs do not.
        let loader = cl3::load_library().as_ref().map_err(|error| anyhow!("{error}"))?;
        let status = loader.clEnqueueNDRangeKernel(
            queue,
            kernel.get(),
            dimensions,
            null(),
            global.as_ptr(),
            local,
            0,
            null(),
            null_mut(),
        );
        match status.unwrap_or(CL_INVALID_OPERATION) {
            CL_SUCCESS => Ok(()),
            code => Err(opencl3::error_codes::ClError(code).into()),
        }
    }
}

pub fn set_memory(kernel: &Kernel, index: cl_uint, memory: &impl ClMem) -> Result<()> {
    // SAFETY: the value is a live memory object.
    Ok(unsafe { kernel.set_arg(index, &memory.get()) }?)
}
