//! Command queues, and the commands that only order others.

use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::queue::{Queue, QueueProperties};
use scoria_cl::{Code, Result, bail, ensure};

use super::context::ContextObject;
use super::device::DeviceObject;
use super::event::{EventObject, Events};
use crate::boundary::{Handle, Info, List, Object, Out, Pool, Properties, entry_points};

entry_points! {
    clCreateCommandQueue => create,
    clCreateCommandQueueWithProperties => create_with_properties,
    clRetainCommandQueue => Handle::<QueueObject>::retain,
    clReleaseCommandQueue => release,
    clGetCommandQueueInfo => get_info,
    clSetCommandQueueProperty => set_property,
    clFlush => |queue: Handle<QueueObject>| queue.inner.flush(),
    clFinish => |queue: Handle<QueueObject>| queue.inner.finish(),
    clEnqueueMarkerWithWaitList => enqueue_marker_with_wait_list,
    clEnqueueBarrierWithWaitList => enqueue_barrier_with_wait_list,
    clEnqueueMarker => enqueue_marker,
    clEnqueueBarrier => |queue: Handle<QueueObject>| queue.inner.barrier(&[]).map(drop),
    clEnqueueWaitForEvents => enqueue_wait_for_events,
}

pub struct QueueObject {
    pub inner: Queue,
    pub context: Handle<ContextObject>,
    pub device: Handle<DeviceObject>,
    properties: Vec<cl_queue_properties>,
}

impl Object for QueueObject {
    const NAME: &str = "command queue";
    const INVALID: Code = Code::InvalidCommandQueue;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<QueueObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context.inner)
    }
}

pub const SUPPORTED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

fn from_bits(bits: cl_command_queue_properties) -> Result<QueueProperties> {
    ensure!(
        bits & !SUPPORTED_PROPERTIES == 0,
        InvalidValue,
        "{bits:#x} has an unknown queue property"
    );
    Ok(QueueProperties {
        out_of_order: bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: bits & CL_QUEUE_PROFILING_ENABLE != 0,
    })
}

fn to_bits(properties: QueueProperties) -> cl_command_queue_properties {
    (u64::from(properties.out_of_order) * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        | (u64::from(properties.profiling) * CL_QUEUE_PROFILING_ENABLE)
}

fn create(
    context: Handle<ContextObject>,
    device: Handle<DeviceObject>,
    bits: cl_command_queue_properties,
) -> Result<Handle<QueueObject>> {
    let inner = Queue::new(context.inner.clone(), &device.inner, from_bits(bits)?)?;
    Ok(Handle::new(QueueObject { inner, context, device, properties: Vec::new() }))
}

fn create_with_properties(
    context: Handle<ContextObject>,
    device: Handle<DeviceObject>,
    list: Properties<cl_queue_properties>,
) -> Result<Handle<QueueObject>> {
    let (mut bits, mut sized) = (0, false);
    let properties = list.read(Code::InvalidValue, |name, value| {
        match cl_uint::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = value,
            Ok(CL_QUEUE_SIZE) => sized = true,
            _ => bail!(InvalidValue, "{name:#x} is not a queue property that Scoria has"),
        }
        Ok(())
    })?;
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(
        bits & on_device != on_device,
        InvalidQueueProperties,
        "Scoria has no device-side queues"
    );
    ensure!(!sized, InvalidValue, "only a device-side queue has a size");
    let inner = Queue::new(context.inner.clone(), &device.inner, from_bits(bits)?)?;
    Ok(Handle::new(QueueObject { inner, context, device, properties }))
}

fn release(raw: cl_command_queue) -> Result<()> {
    let Some(queue) = Handle::<QueueObject>::release_and_keep(raw)? else { return Ok(()) };
    // A lost device has nothing to flush, and its queues can still be released.
    let _ = if queue.reference_count() == 0 { queue.inner.release() } else { queue.inner.flush() };
    Ok(())
}

fn get_info(queue: Handle<QueueObject>, info: Info) -> Result<()> {
    match info.name {
        CL_QUEUE_CONTEXT => info.value::<cl_context>(queue.context.raw()),
        CL_QUEUE_DEVICE => info.value::<cl_device_id>(queue.device.raw()),
        CL_QUEUE_REFERENCE_COUNT => info.value::<cl_uint>(queue.reference_count()),
        CL_QUEUE_PROPERTIES => info.value(to_bits(queue.inner.properties())),
        CL_QUEUE_PROPERTIES_ARRAY => info.array(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => info.value::<cl_command_queue>(std::ptr::null_mut()),
        CL_QUEUE_SIZE => bail!(InvalidCommandQueue, "only a device-side queue has a size"),
        _ => info.unknown(),
    }
}

fn set_property(
    queue: Handle<QueueObject>,
    bits: cl_command_queue_properties,
    enable: cl_bool,
    previous: Out<cl_command_queue_properties>,
) -> Result<()> {
    from_bits(bits)?;
    let old = to_bits(queue.inner.properties());
    previous.set(old);
    queue.inner.set_properties(from_bits(if enable == CL_FALSE {
        old & !bits
    } else {
        old | bits
    })?)
}

fn enqueue_marker_with_wait_list(queue: Handle<QueueObject>, events: Events) -> Result<()> {
    events.enqueue(&queue, CL_COMMAND_MARKER, |waits| queue.inner.marker(waits))
}

fn enqueue_barrier_with_wait_list(queue: Handle<QueueObject>, events: Events) -> Result<()> {
    events.enqueue(&queue, CL_COMMAND_BARRIER, |waits| queue.inner.barrier(waits))
}

fn enqueue_marker(queue: Handle<QueueObject>, event: Out<cl_event>) -> Result<()> {
    ensure!(event.is_wanted(), InvalidValue, "there is no place for the event");
    event.set(
        EventObject::of_command(&queue, CL_COMMAND_MARKER, queue.inner.marker(&[])?).publish(),
    );
    Ok(())
}

fn enqueue_wait_for_events(queue: Handle<QueueObject>, list: List<cl_event>) -> Result<()> {
    let events = list.handles::<EventObject>()?;
    ensure!(!events.is_empty(), InvalidValue, "there are no events to wait for");
    let waits = events.iter().map(|event| event.within(&queue.context));
    queue.inner.barrier(&waits.collect::<Result<Vec<_>>>()?).map(drop)
}
