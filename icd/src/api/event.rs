//! Events, and the event arguments that end every `clEnqueue*` call.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::queue::{Event, Status};
use scoria_cl::{Code, Result, bail, ensure, error};
use smallvec::SmallVec;

use super::context::ContextObject;
use super::queue::QueueObject;
use crate::boundary::{Handle, Info, List, Object, Out, Parameter, Pool, UserData, entry_points};

entry_points! {
    clCreateUserEvent => create_user_event,
    clSetUserEventStatus => |event: Handle<EventObject>, status: cl_int| event.inner.set_status(status),
    clRetainEvent => Handle::<EventObject>::retain,
    clReleaseEvent => Handle::<EventObject>::release,
    clWaitForEvents => wait_for_events,
    clSetEventCallback => set_callback,
    clGetEventInfo => get_info,
    clGetEventProfilingInfo => get_profiling_info,
}

pub struct EventObject {
    inner: Arc<Event>,
    source: Source,
}

enum Source {
    Command(Handle<QueueObject>, cl_command_type),
    User(Handle<ContextObject>),
}

impl Object for EventObject {
    const NAME: &str = "event";
    const INVALID: Code = Code::InvalidEvent;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<EventObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context_handle().inner)
    }
}

impl EventObject {
    pub fn of_command(
        queue: &Handle<QueueObject>,
        command: cl_command_type,
        inner: Arc<Event>,
    ) -> Handle<Self> {
        Handle::new(Self { inner, source: Source::Command(queue.clone(), command) })
    }

    /// The runtime's event, which must belong to `context`.
    pub fn within(&self, context: &Handle<ContextObject>) -> Result<Arc<Event>> {
        ensure!(
            self.context_handle() == context,
            InvalidContext,
            "an event is from another context"
        );
        Ok(self.inner.clone())
    }

    fn context_handle(&self) -> &Handle<ContextObject> {
        match &self.source {
            Source::Command(queue, _) => &queue.context,
            Source::User(context) => context,
        }
    }
}

/// A command's wait list, and the place for its event.
pub struct Events {
    waits: List<cl_event>,
    out: Out<cl_event>,
}

type EventArguments<Rest> = (cl_uint, (*const cl_event, (*mut cl_event, Rest)));

impl<Rest> Parameter<EventArguments<Rest>> for Events {
    type Rest = Rest;

    unsafe fn take(arguments: EventArguments<Rest>) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise covers every argument.
        unsafe {
            let (waits, rest) = <List<cl_event> as Parameter<_>>::take(arguments)?;
            let (out, rest) = <Out<cl_event> as Parameter<_>>::take(rest)?;
            Ok((Self { waits, out }, rest))
        }
    }
}

impl Events {
    /// Checks the wait list, passes it to `enqueue`, and gives the application the event.
    pub fn enqueue(
        self,
        queue: &Handle<QueueObject>,
        command: cl_command_type,
        enqueue: impl FnOnce(&[Arc<Event>]) -> Result<Arc<Event>>,
    ) -> Result<()> {
        self.enqueue_blocking(queue, command, CL_FALSE, enqueue)
    }

    /// [`enqueue`](Self::enqueue), which also waits for the command unless `blocking` is false.
    pub fn enqueue_blocking(
        self,
        queue: &Handle<QueueObject>,
        command: cl_command_type,
        blocking: cl_bool,
        enqueue: impl FnOnce(&[Arc<Event>]) -> Result<Arc<Event>>,
    ) -> Result<()> {
        let mut waits = SmallVec::<_, 4>::new();
        for &raw in self.waits.items(Code::InvalidEventWaitList)? {
            let event = Handle::<EventObject>::lookup(raw)
                .map_err(|cause| error!(InvalidEventWaitList, "in the wait list, {cause}"))?;
            waits.push(event.within(&queue.context)?);
        }
        let event = enqueue(&waits)?;
        if blocking != CL_FALSE {
            event.wait()?;
        }
        if self.out.is_wanted() {
            self.out.set(EventObject::of_command(queue, command, event).publish());
        }
        Ok(())
    }
}

fn create_user_event(context: Handle<ContextObject>) -> Result<Handle<EventObject>> {
    Ok(Handle::new(EventObject { inner: Event::user(), source: Source::User(context) }))
}

fn wait_for_events(list: List<cl_event>) -> Result<()> {
    let handles = list.handles::<EventObject>()?;
    let Some(first) = handles.first() else {
        bail!(InvalidValue, "there are no events to wait for")
    };
    let events = handles.iter().map(|event| event.within(first.context_handle()));
    let events = events.collect::<Result<SmallVec<_, 4>>>()?;
    if events.len() > 1 {
        // Asking starts every device, so that none sits idle while another is waited for.
        events.iter().for_each(|event| _ = event.status());
    }
    // A failure does not cut short the wait for the others.
    events.iter().map(|event| event.wait()).reduce(Result::and).unwrap_or(Ok(()))
}

fn set_callback(
    event: Handle<EventObject>,
    stage: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    let Some(callback) = callback else { bail!(InvalidValue, "the callback is null") };
    let Some(stage @ (Status::Submitted | Status::Running | Status::Complete)) =
        Status::from_value(stage)
    else {
        bail!(InvalidValue, "{stage} is not a status that can have a callback");
    };
    let handle = event.clone();
    event.inner.on_status(stage, move |status| {
        // SAFETY: the application gave this function to be called with these arguments.
        unsafe { callback(handle.raw(), status.value(), user_data.get()) }
    })
}

fn get_info(event: Handle<EventObject>, info: Info) -> Result<()> {
    let (queue, command) = match &event.source {
        Source::Command(queue, command) => (queue.raw(), *command),
        Source::User(_) => (std::ptr::null_mut(), CL_COMMAND_USER),
    };
    match info.name {
        CL_EVENT_COMMAND_QUEUE => info.value::<cl_command_queue>(queue),
        CL_EVENT_CONTEXT => info.value::<cl_context>(event.context_handle().raw()),
        CL_EVENT_COMMAND_TYPE => info.value::<cl_command_type>(command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => info.value::<cl_int>(event.inner.status().value()),
        CL_EVENT_REFERENCE_COUNT => info.value::<cl_uint>(event.reference_count()),
        _ => info.unknown(),
    }
}

fn get_profiling_info(event: Handle<EventObject>, info: Info) -> Result<()> {
    let profile = event.inner.profile()?;
    match info.name {
        CL_PROFILING_COMMAND_QUEUED => info.value::<cl_ulong>(profile.queued),
        CL_PROFILING_COMMAND_SUBMIT => info.value::<cl_ulong>(profile.submitted),
        CL_PROFILING_COMMAND_START => info.value::<cl_ulong>(profile.started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => {
            info.value::<cl_ulong>(profile.ended)
        }
        _ => info.unknown(),
    }
}
