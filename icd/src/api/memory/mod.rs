//! Memory objects.

pub mod commands;
mod native;
pub mod shared;

use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::image::Layout;
use scoria_cl::memory::{Buffer, MemoryFlags};
use scoria_cl::{Code, Result, bail, ensure, error};

use super::context::{ContextObject, Destructor, destructor};
use super::image::object_type;
use crate::boundary::{
    Handle, HostPointer, Info, Object, Pool, Properties, UserData, entry_points,
};

entry_points! {
    clCreateBuffer => create_buffer,
    clCreateBufferWithProperties => create_buffer_with_properties,
    clCreateSubBuffer => create_sub_buffer,
    clRetainMemObject => Handle::<MemoryObject>::retain,
    clReleaseMemObject => Handle::<MemoryObject>::release,
    clGetMemObjectInfo => get_info,
    clSetMemObjectDestructorCallback => set_destructor_callback,
}

pub struct MemoryObject {
    pub buffer: Arc<Buffer>,
    pub image: Option<Layout>,
    /// The object whose memory this one uses.
    pub parent: Option<Handle<MemoryObject>>,
    pub context: Handle<ContextObject>,
    pub properties: Vec<cl_mem_properties>,
}

impl Object for MemoryObject {
    const NAME: &str = "memory object";
    const INVALID: Code = Code::InvalidMemObject;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<MemoryObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context.inner)
    }
}

impl MemoryObject {
    fn is_pinned(&self) -> bool {
        self.properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1])
            || self.image.is_none() && self.parent.as_ref().is_some_and(|parent| parent.is_pinned())
    }

    pub fn as_buffer(&self) -> Result<&Arc<Buffer>> {
        ensure!(self.image.is_none(), InvalidMemObject, "an image is given where a buffer belongs");
        Ok(&self.buffer)
    }

    pub fn as_image(&self) -> Result<&Layout> {
        self.image
            .as_ref()
            .ok_or_else(|| error!(InvalidMemObject, "a buffer is given where an image belongs"))
    }
}

impl Drop for MemoryObject {
    fn drop(&mut self) {
        self.buffer.release();
    }
}

fn create_buffer(
    context: Handle<ContextObject>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    new_buffer(context, Vec::new(), flags, size as u64, &host)
}

fn create_buffer_with_properties(
    context: Handle<ContextObject>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    let properties = properties.read(Code::InvalidProperty, |name, value| match (name, value) {
        (CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 0 | 1) => Ok(()),
        _ => refuse_property(name, value),
    })?;
    let memory = new_buffer(context, properties, flags, size as u64, &host)?;
    if memory.is_pinned() {
        memory.buffer.pin()?;
    }
    Ok(memory)
}

pub fn refuse_property(name: cl_mem_properties, value: cl_mem_properties) -> Result<()> {
    bail!(InvalidProperty, "this object has no property {name:#x} with the value {value:#x}")
}

fn new_buffer(
    context: Handle<ContextObject>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: u64,
    host: &HostPointer,
) -> Result<Handle<MemoryObject>> {
    // SAFETY: the memory lasts for the call if it is copied, and as long as the buffer if used.
    let host = unsafe { host.span(0..size) };
    let buffer = Buffer::new(context.inner.clone(), MemoryFlags::new(flags)?, size, host)?;
    Ok(Handle::new(MemoryObject { buffer, image: None, parent: None, context, properties }))
}

fn create_sub_buffer(
    parent: Handle<MemoryObject>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const std::ffi::c_void,
) -> Result<Handle<MemoryObject>> {
    ensure!(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        InvalidValue,
        "{kind:#x} is no kind of sub-buffer"
    );
    // SAFETY: for this kind the application passes a region.
    let Some(region) = (unsafe { region.cast::<cl_buffer_region>().as_ref() }) else {
        bail!(InvalidValue, "the region is null");
    };
    let flags = MemoryFlags::new(flags)?;
    ensure!(parent.parent.is_none(), InvalidMemObject, "the parent is a sub-buffer");
    let buffer = parent.as_buffer()?.sub_buffer(flags, region.origin as u64, region.size as u64)?;
    let context = parent.context.clone();
    Ok(Handle::new(MemoryObject {
        buffer,
        image: None,
        parent: Some(parent),
        context,
        properties: Vec::new(),
    }))
}

fn get_info(memory: Handle<MemoryObject>, info: Info) -> Result<()> {
    let buffer = &memory.buffer;
    match info.name {
        CL_MEM_TYPE => info.value::<cl_mem_object_type>(
            memory.image.map_or(CL_MEM_OBJECT_BUFFER, |layout| object_type(layout.shape)),
        ),
        CL_MEM_FLAGS => info.value::<cl_mem_flags>(buffer.flags().bits()),
        CL_MEM_SIZE => info.value(buffer.size() as usize),
        CL_MEM_OFFSET => {
            let parent = memory.parent.as_ref();
            info.value(parent.map_or(0, |parent| buffer.origin() - parent.buffer.origin()) as usize)
        }
        CL_MEM_HOST_PTR => info.value::<usize>(buffer.host_address().unwrap_or(0)),
        CL_MEM_MAP_COUNT => info.value::<cl_uint>(buffer.map_count()),
        CL_MEM_REFERENCE_COUNT => info.value::<cl_uint>(memory.reference_count()),
        CL_MEM_CONTEXT => info.value::<cl_context>(memory.context.raw()),
        CL_MEM_ASSOCIATED_MEMOBJECT => {
            info.value::<cl_mem>(memory.parent.as_ref().map_or(null_mut(), Handle::raw))
        }
        CL_MEM_USES_SVM_POINTER => info.flag(buffer.root().shared_address().is_some()),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(
                memory.is_pinned(),
                InvalidOperation,
                "the buffer was not given a device address"
            );
            let addresses = (0..memory.context.devices.len()).map(|index| buffer.pointer_on(index));
            info.array::<u64>(&addresses.collect::<Result<Vec<_>>>()?)
        }
        CL_MEM_PROPERTIES => info.array(&memory.properties),
        _ => info.unknown(),
    }
}

fn set_destructor_callback(
    memory: Handle<MemoryObject>,
    callback: Destructor,
    user_data: UserData,
) -> Result<()> {
    memory.buffer.on_destruction(destructor(&memory, callback, user_data)?);
    Ok(())
}
