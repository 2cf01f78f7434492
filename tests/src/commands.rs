//! Short forms of the raw calls on contexts, buffers, queues and events. They release nothing, and
//! a command does not block unless it says so.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use opencl_sys::*;

use crate::{DeviceKind, cl, create, info};

pub type Made<T = *mut c_void> = Result<T, cl_int>;

pub const IN_ORDER: cl_command_queue_properties = 0;
pub const OUT_OF_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

pub fn both_devices() -> [cl_device_id; 2] {
    [DeviceKind::Cpu, DeviceKind::Vulkan].map(|kind| kind.device().id())
}

pub fn context_of(devices: &[cl_device_id]) -> cl_context {
    create!(clCreateContext(null(), devices.len() as cl_uint, devices.as_ptr(), None, null_mut()))
        .unwrap()
}

pub fn buffer(context: cl_context, flags: cl_mem_flags, size: usize) -> cl_mem {
    create!(clCreateBuffer(context, flags, size, null_mut())).unwrap()
}

/// `flags` has `CL_MEM_USE_HOST_PTR` or `CL_MEM_COPY_HOST_PTR`.
pub fn buffer_from(context: cl_context, flags: cl_mem_flags, host: &mut [u8]) -> cl_mem {
    create!(clCreateBuffer(context, flags, host.len(), host.as_mut_ptr().cast())).unwrap()
}

pub fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, bytes: Range<usize>) -> Made {
    let region = cl_buffer_region { origin: bytes.start, size: bytes.len() };
    create!(clCreateSubBuffer(
        parent,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        (&raw const region).cast()
    ))
}

pub fn user_event(context: cl_context) -> cl_event {
    create!(clCreateUserEvent(context)).unwrap()
}

#[track_caller]
pub fn set_status(event: cl_event, status: cl_int) {
    assert_eq!(cl!(clSetUserEventStatus(event, status)), CL_SUCCESS);
}

pub fn status(event: cl_event) -> cl_int {
    info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)).unwrap()
}

pub fn wait(events: &[cl_event]) -> cl_int {
    cl!(clWaitForEvents(events.len() as cl_uint, events.as_ptr()))
}

/// Waits for something that the driver does by itself.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came to hold");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Calls a `clEnqueue*` function with a wait list in place of its last three parameters, and gives
/// a `Result` of the event: `enqueue!(clEnqueueMarkerWithWaitList(queue), &[event])`.
#[macro_export]
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?), $waits:expr) => {{
        let waits: &[*mut std::ffi::c_void] = $waits;
        let list = if waits.is_empty() { std::ptr::null() } else { waits.as_ptr() };
        let mut event = std::ptr::null_mut();
        let status = $crate::cl!($function($($argument,)* waits.len() as u32, list, &mut event));
        if status == 0 { Ok(event) } else { Err(status) }
    }};
}

#[derive(Clone, Copy)]
pub struct Queue(pub cl_command_queue);

impl Queue {
    pub fn new(
        context: cl_context,
        device: cl_device_id,
        properties: cl_command_queue_properties,
    ) -> Self {
        Self(create!(clCreateCommandQueue(context, device, properties)).unwrap())
    }

    #[track_caller]
    pub fn finish(self) {
        assert_eq!(cl!(clFinish(self.0)), CL_SUCCESS);
    }

    pub fn marker(self, waits: &[cl_event]) -> Made {
        enqueue!(clEnqueueMarkerWithWaitList(self.0), waits)
    }

    pub fn barrier(self, waits: &[cl_event]) -> Made {
        enqueue!(clEnqueueBarrierWithWaitList(self.0), waits)
    }

    /// `data` must stay in place until the command is complete.
    pub fn write(self, to: cl_mem, offset: usize, data: &[u8], waits: &[cl_event]) -> Made {
        let host = data.as_ptr().cast();
        enqueue!(clEnqueueWriteBuffer(self.0, to, CL_FALSE, offset, data.len(), host), waits)
    }

    /// `data` must stay in place until the command is complete.
    pub fn read(self, from: cl_mem, offset: usize, data: &mut [u8], waits: &[cl_event]) -> Made {
        let host = data.as_mut_ptr().cast();
        enqueue!(clEnqueueReadBuffer(self.0, from, CL_FALSE, offset, data.len(), host), waits)
    }

    /// Blocks, and gives all the bytes.
    #[track_caller]
    pub fn contents(self, from: cl_mem) -> Vec<u8> {
        let mut data = vec![0; info!(usize, clGetMemObjectInfo(from, CL_MEM_SIZE)).unwrap()];
        assert_eq!(wait(&[self.read(from, 0, &mut data, &[]).unwrap()]), CL_SUCCESS);
        data
    }

    pub fn fill(self, to: cl_mem, pattern: &[u8], bytes: Range<usize>, waits: &[cl_event]) -> Made {
        let (start, length) = (pattern.as_ptr().cast(), pattern.len());
        enqueue!(clEnqueueFillBuffer(self.0, to, start, length, bytes.start, bytes.len()), waits)
    }

    pub fn copy(
        self,
        from: cl_mem,
        bytes: Range<usize>,
        to: cl_mem,
        offset: usize,
        waits: &[cl_event],
    ) -> Made {
        enqueue!(clEnqueueCopyBuffer(self.0, from, to, bytes.start, offset, bytes.len()), waits)
    }

    pub fn migrate(
        self,
        buffer: cl_mem,
        flags: cl_mem_migration_flags,
        waits: &[cl_event],
    ) -> Made {
        enqueue!(clEnqueueMigrateMemObjects(self.0, 1, &buffer, flags), waits)
    }

    /// Blocks. The bytes are valid until they are unmapped.
    pub fn map(
        self,
        buffer: cl_mem,
        flags: cl_map_flags,
        bytes: Range<usize>,
        waits: &[cl_event],
    ) -> Made<&'static mut [u8]> {
        let (count, list) =
            (waits.len() as cl_uint, if waits.is_empty() { null() } else { waits.as_ptr() });
        let (offset, size) = (bytes.start, bytes.len());
        let start = create!(clEnqueueMapBuffer(
            self.0,
            buffer,
            CL_TRUE,
            flags,
            offset,
            size,
            count,
            list,
            null_mut()
        ))?;
        // SAFETY: the driver has mapped so many bytes.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.cast(), size) })
    }

    pub fn unmap(self, buffer: cl_mem, mapped: &mut [u8]) -> Made {
        enqueue!(clEnqueueUnmapMemObject(self.0, buffer, mapped.as_mut_ptr().cast()), &[])
    }
}
