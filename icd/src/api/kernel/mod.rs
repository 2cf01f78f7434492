//! Kernels and their arguments.

mod info;
pub mod launch;
mod sub_groups;

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::kernel::{ArgumentKind, Kernel, Pointer, Value};
use scoria_cl::{Code, Result, bail, ensure, error};

use super::image::sampler::SamplerObject;
use super::memory::MemoryObject;
use super::program::ProgramObject;
use super::queue::QueueObject;
use crate::boundary::{
    Handle, HostPointer, Object, OutList, Pool, Text, entry_points, extension_functions,
};

entry_points! {
    clCreateKernel => create,
    clCreateKernelsInProgram => create_all,
    clCloneKernel => clone,
    clRetainKernel => Handle::<KernelObject>::retain,
    clReleaseKernel => Handle::<KernelObject>::release,
    clSetKernelArg => set_argument,
    clSetKernelArgSVMPointer => set_shared_pointer,
    clSetKernelExecInfo => set_exec_info,
    clGetKernelInfo => info::get_info,
    clGetKernelArgInfo => info::get_argument_info,
    clGetKernelWorkGroupInfo => info::get_work_group_info,
    clGetKernelSubGroupInfo => sub_groups::get_info,
    clGetKernelSubGroupInfoKHR => sub_groups::get_info,
    clEnqueueNDRangeKernel => launch::launch::<Handle<QueueObject>>,
    clGetKernelSuggestedLocalWorkSize => launch::suggest_group_size,
    clEnqueueTask => launch::enqueue_task,
}

extension_functions! {
    clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t => set_device_pointer,
}

pub struct KernelObject {
    inner: Kernel,
    program: Handle<ProgramObject>,
}

impl Object for KernelObject {
    const NAME: &str = "kernel";
    const INVALID: Code = Code::InvalidKernel;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<KernelObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.program.context.inner)
    }
}

impl KernelObject {
    fn named(program: &Handle<ProgramObject>, name: &str) -> Result<Handle<Self>> {
        Ok(Handle::new(Self {
            inner: Kernel::new(&program.inner, name)?,
            program: program.clone(),
        }))
    }
}

fn create(program: Handle<ProgramObject>, name: Text) -> Result<Handle<KernelObject>> {
    let name = name.get().ok_or_else(|| error!(InvalidValue, "the kernel's name is null"))?;
    KernelObject::named(&program, &name.to_string_lossy())
}

fn create_all(program: Handle<ProgramObject>, out: OutList<cl_kernel>) -> Result<()> {
    let names = program.inner.kernel_names()?;
    let (count, room) = (names.len(), out.room().unwrap_or(usize::MAX));
    ensure!(count <= room, InvalidValue, "there are {count} kernels, and room for {room}");
    let kernels = names.iter().map(|name| KernelObject::named(&program, name));
    out.set(kernels.collect::<Result<Vec<_>>>()?.into_iter().map(Handle::publish));
    Ok(())
}

fn clone(kernel: Handle<KernelObject>) -> Result<Handle<KernelObject>> {
    Ok(Handle::new(KernelObject { inner: kernel.inner.clone(), program: kernel.program.clone() }))
}

fn set_argument(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let argument = kernel.inner.argument(index)?;
    let (name, type_name) = (&argument.name, &argument.type_name);
    let check_size = |bytes| {
        ensure!(
            size == bytes,
            InvalidArgSize,
            "{type_name} {name} takes {bytes} bytes, not {size}"
        );
        Ok(())
    };
    // The handle that `value` points at, or null.
    let handle = || -> Result<cl_mem> {
        check_size(size_of::<cl_mem>())?;
        if value.is_null() {
            return Ok(std::ptr::null_mut());
        }
        // SAFETY: the value has `size` bytes.
        Ok(unsafe { value.cast::<cl_mem>().read_unaligned() })
    };
    let set = |value: Value<'_>| kernel.inner.set_argument(index, value);
    match argument.kind {
        ArgumentKind::Value { bytes } => {
            ensure!(!value.is_null(), InvalidArgValue, "the value of {name} is null");
            check_size(bytes as usize)?;
            // SAFETY: the value has `size` bytes.
            set(Value::Bytes(unsafe { std::slice::from_raw_parts(value.cast(), size) }))
        }
        ArgumentKind::Local { .. } => {
            ensure!(value.is_null(), InvalidArgValue, "local memory for {name} takes no value");
            set(Value::Local(size as u64))
        }
        ArgumentKind::Buffer { .. } => match handle()? {
            raw if raw.is_null() => set(Value::Buffer(None)),
            raw => set(Value::Buffer(Some(Handle::<MemoryObject>::lookup(raw)?.as_buffer()?))),
        },
        ArgumentKind::Image { .. } => {
            let image = Handle::<MemoryObject>::lookup(handle()?)?;
            set(Value::Image(&image.buffer, image.as_image()?))
        }
        ArgumentKind::Sampler => {
            set(Value::Sampler(Handle::<SamplerObject>::lookup(handle()?)?.inner))
        }
    }
}

fn set_shared_pointer(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    pointer: HostPointer,
) -> Result<()> {
    kernel.inner.set_argument(index, Value::Pointer(Pointer::Shared, pointer.address()))
}

fn set_device_pointer(kernel: Handle<KernelObject>, index: cl_uint, address: u64) -> Result<()> {
    let argument = kernel.inner.argument(index)?;
    let is_pointer = matches!(argument.kind, ArgumentKind::Buffer { .. });
    ensure!(is_pointer, InvalidArgIndex, "{} is no pointer to global memory", argument.name);
    kernel.inner.set_argument(index, Value::Pointer(Pointer::Device, address))
}

fn set_exec_info(
    kernel: Handle<KernelObject>,
    name: cl_kernel_exec_info,
    size: usize,
    value: HostPointer,
) -> Result<()> {
    ensure!(size <= u32::MAX as usize, InvalidValue, "the value cannot have {size} bytes");
    // SAFETY: the application passes `size` bytes.
    let bytes = unsafe { value.bytes(size) };
    ensure!(bytes.is_some() || size == 0, InvalidValue, "the value is null");
    let bytes = bytes.unwrap_or_default();
    let kind = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => Pointer::Shared,
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => Pointer::Device,
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(size == size_of::<cl_bool>(), InvalidValue, "the value is no cl_bool");
            let mut devices = kernel.program.context.devices.iter();
            let is_offered = devices.any(|device| device.inner.info().shares_host_memory);
            ensure!(
                is_offered || bytes == [0; 4],
                InvalidOperation,
                "no device shares all of the host's memory"
            );
            return Ok(());
        }
        _ => bail!(InvalidValue, "{name:#x} is not something that a kernel can be told"),
    };
    let (addresses, []) = bytes.as_chunks() else {
        bail!(InvalidValue, "{size} bytes are no list of pointers")
    };
    kernel
        .inner
        .set_indirect_pointers(kind, addresses.iter().map(|&it| u64::from_ne_bytes(it)).collect());
    Ok(())
}
