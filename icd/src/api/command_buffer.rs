//! `cl_khr_command_buffer`.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::queue::{BufferUses, CommandBuffer, Task, Work, idle_task};
use scoria_cl::{Code, Result, bail, ensure};

use super::destination::Destination;
use super::event::Events;
use super::queue::QueueObject;
use super::{image, kernel, memory};
use crate::boundary::{
    Handle, Info, List, Object, Out, Parameter, Pool, Properties, extension_functions,
};

extension_functions! {
    clCreateCommandBufferKHR: clCreateCommandBufferKHR_t => create,
    clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t => |it: Handle<CommandBufferObject>| it.inner.finalize(),
    clRetainCommandBufferKHR: clFinalizeCommandBufferKHR_t => Handle::<CommandBufferObject>::retain,
    clReleaseCommandBufferKHR: clFinalizeCommandBufferKHR_t => Handle::<CommandBufferObject>::release,
    clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t => enqueue,
    clGetCommandBufferInfoKHR: clGetCommandBufferInfoKHR_t => get_info,
    clCommandBarrierWithWaitListKHR: clCommandBarrierWithWaitListKHR_t => barrier,
    clCommandCopyBufferKHR: clCommandCopyBufferKHR_t => memory::commands::copy::<Recording>,
    clCommandCopyBufferRectKHR: clCommandCopyBufferRectKHR_t => memory::commands::copy_rectangle::<Recording>,
    clCommandFillBufferKHR: clCommandFillBufferKHR_t => memory::commands::fill::<Recording>,
    clCommandSVMMemcpyKHR: clCommandSVMMemcpyKHR_t => memory::shared::copy::<Recording>,
    clCommandSVMMemFillKHR: clCommandSVMMemFillKHR_t => memory::shared::fill::<Recording>,
    clCommandCopyImageKHR: clCommandCopyImageKHR_t => image::commands::copy::<Recording>,
    clCommandCopyImageToBufferKHR: clCommandCopyImageToBufferKHR_t => image::commands::copy_to_buffer::<Recording>,
    clCommandCopyBufferToImageKHR: clCommandCopyBufferToImageKHR_t => image::commands::copy_from_buffer::<Recording>,
    clCommandFillImageKHR: clCommandFillImageKHR_t => image::commands::fill::<Recording>,
    clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t => kernel::launch::launch::<Recording>,
}

pub struct CommandBufferObject {
    inner: CommandBuffer,
    queue: Handle<QueueObject>,
    properties: Vec<cl_command_buffer_properties_khr>,
}

impl Object for CommandBufferObject {
    const NAME: &str = "command buffer";
    const INVALID: Code = Code::InvalidCommandBuffer;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<CommandBufferObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        self.queue.context()
    }
}

fn create(
    queues: List<cl_command_queue>,
    properties: Properties<cl_command_buffer_properties_khr>,
) -> Result<Handle<CommandBufferObject>> {
    let &[queue] = queues.items(Code::InvalidValue)? else {
        bail!(InvalidValue, "a command buffer has one queue");
    };
    let queue = Handle::lookup(queue)?;
    let properties = properties.read(Code::InvalidValue, |name, flags| {
        ensure!(
            name == CL_COMMAND_BUFFER_FLAGS_KHR,
            InvalidValue,
            "{name:#x} is no property of a command buffer"
        );
        // Earlier revisions needed this flag for what every command buffer of ours allows.
        let others = flags & !CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
        let of_other_extensions =
            CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
        ensure!(others & !of_other_extensions == 0, InvalidValue, "{flags:#x} has an unknown flag");
        ensure!(others == 0, InvalidProperty, "no device has the flags {others:#x}");
        Ok(())
    })?;
    Ok(Handle::new(CommandBufferObject { inner: CommandBuffer::default(), queue, properties }))
}

fn enqueue(
    queues: List<cl_command_queue>,
    buffer: Handle<CommandBufferObject>,
    events: Events,
) -> Result<()> {
    let queue = match *queues.items(Code::InvalidValue)? {
        [] => buffer.queue.clone(),
        [queue] => Handle::lookup(queue)?,
        _ => bail!(InvalidValue, "a command buffer runs on one queue"),
    };
    ensure!(queue.device == buffer.queue.device, InvalidDevice, "the queue is on another device");
    ensure!(
        queue.context == buffer.queue.context,
        InvalidContext,
        "the queue is from another context"
    );
    events.enqueue(&queue, CL_COMMAND_COMMAND_BUFFER_KHR, |waits| {
        buffer.inner.enqueue(&queue.inner, waits)
    })
}

fn get_info(buffer: Handle<CommandBufferObject>, info: Info) -> Result<()> {
    match info.name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => info.value::<cl_uint>(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => info.value::<cl_command_queue>(buffer.queue.raw()),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => info.value::<cl_uint>(buffer.reference_count()),
        CL_COMMAND_BUFFER_STATE_KHR => info.value::<cl_uint>(if buffer.inner.is_executable() {
            CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
        } else {
            CL_COMMAND_BUFFER_STATE_RECORDING_KHR
        }),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => info.array(&buffer.properties),
        CL_COMMAND_BUFFER_CONTEXT_KHR => info.value::<cl_context>(buffer.queue.context.raw()),
        _ => info.unknown(),
    }
}

fn barrier(recording: Recording, points: SyncPoints) -> Result<()> {
    recording.add(points, CL_COMMAND_BARRIER, || Ok(idle_task(BufferUses::new())))
}

/// The first arguments of a command: the command buffer, no queue and no properties.
pub struct Recording(Handle<CommandBufferObject>);

type First<Rest> = (cl_command_buffer_khr, (cl_command_queue, (*const cl_properties, Rest)));

impl<Rest> Parameter<First<Rest>> for Recording {
    type Rest = Rest;

    unsafe fn take((buffer, (queue, rest)): First<Rest>) -> Result<(Self, Rest)> {
        let buffer = Handle::lookup(buffer)?;
        ensure!(queue.is_null(), InvalidCommandQueue, "a recorded command names no queue");
        // SAFETY: the caller's promise covers every argument.
        let (properties, rest) =
            unsafe { <Properties<cl_properties> as Parameter<_>>::take(rest) }?;
        properties.read(Code::InvalidValue, |name, _| {
            bail!(InvalidValue, "{name:#x} is no property of a command")
        })?;
        Ok((Self(buffer), rest))
    }

    fn context(arguments: First<Rest>) -> Option<Arc<Context>> {
        <Handle<CommandBufferObject> as Parameter<_>>::context(arguments)
    }
}

/// The last arguments of a command.
pub struct SyncPoints {
    waits: List<cl_sync_point_khr>,
    out: Out<cl_sync_point_khr>,
}

type Last<Rest> =
    (cl_uint, (*const cl_sync_point_khr, (*mut cl_sync_point_khr, (*mut *mut c_void, Rest))));

impl<Rest> Parameter<Last<Rest>> for SyncPoints {
    type Rest = Rest;

    unsafe fn take(arguments: Last<Rest>) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise covers every argument.
        unsafe {
            let (waits, rest) = <List<cl_sync_point_khr> as Parameter<_>>::take(arguments)?;
            let (out, (mutable, rest)) = <Out<cl_sync_point_khr> as Parameter<_>>::take(rest)?;
            ensure!(mutable.is_null(), InvalidValue, "a recorded command cannot be changed");
            Ok((Self { waits, out }, rest))
        }
    }
}

impl Destination for Recording {
    type Order = SyncPoints;

    fn queue(&self) -> &QueueObject {
        &self.0.queue
    }

    fn add<W: Work + Clone + Sync>(
        &self,
        points: SyncPoints,
        _: cl_command_type,
        task: impl FnOnce() -> Result<Task<W>>,
    ) -> Result<()> {
        let given = 1..=self.0.inner.last_sync_point()?;
        for point in points.waits.items(Code::InvalidSyncPointWaitList)? {
            ensure!(
                given.contains(point),
                InvalidSyncPointWaitList,
                "{point} is no sync point here"
            );
        }
        points.out.set(self.0.inner.record(&self.0.queue.inner, task()?)?);
        Ok(())
    }
}
