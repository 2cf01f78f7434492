//! Command queues, and the events that order their commands.
//!
//! A device runs operations in the order it gets them, so a dependency is *met* as soon as it has
//! been submitted to the same device; any other must be complete. A command whose dependencies are
//! met is submitted by the thread that enqueues it. The others are *deferred*, and submitted by
//! whichever thread meets their last dependency.

mod callbacks;
mod command;
mod deferred;
mod event;
mod recording;
#[cfg(test)]
mod tests;
mod timeline;
mod tracer;
mod transfers;

use std::sync::{Arc, Weak};

pub use command::{BufferUses, Submission, Task, Uses, Work, idle_task};
pub use event::{Event, Profile, Status};
pub use recording::CommandBuffer;
pub(crate) use timeline::Timeline;
pub use transfers::{Migration, Side, Window, copy, fill};

use self::command::{Attempt, Command};
use self::deferred::Ready;
use self::event::has_open_user_event;
use crate::context::Context;
use crate::device::Ticket;
use crate::platform::ComputeDevice;
use crate::process::is_our_thread;
use crate::process::sync::Mutex;
use crate::{Result, ensure};

/// A queue defers at most twice this many commands, unless a user event may be holding them.
const DEFERRAL_INTERVAL: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
}

pub struct Queue {
    context: Arc<Context>,
    device_index: usize,
    timeline: Arc<Timeline>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    properties: QueueProperties,
    /// Covers every command that was submitted as it was enqueued.
    ticket: Ticket,
    /// The deferred command that all later ones follow.
    barrier: Option<Arc<Event>>,
    /// Every deferred command that is unfinished is one of these, or comes before one.
    deferred: Vec<Arc<Event>>,
    /// The last command has [ended early](Order::may_end_early).
    ended_early: bool,
    deferrals: u64,
    /// The deferred command at the last multiple of [`DEFERRAL_INTERVAL`].
    milestone: Weak<Event>,
}

/// How a command is ordered within its queue, besides its wait list.
#[derive(Clone, Copy, Default)]
struct Order {
    after_all_earlier: bool,
    before_all_later: bool,
    /// The command touches only the device's own memory, which nothing reaches but later
    /// operations on the same timeline. If all that it follows is complete, no application can
    /// tell that it is not, so it counts as complete once it is submitted.
    may_end_early: bool,
}

impl Queue {
    /// Opens the device.
    pub fn new(
        context: Arc<Context>,
        device: &Arc<ComputeDevice>,
        properties: QueueProperties,
    ) -> Result<Self> {
        let device_index = context.index_of(device)?;
        let timeline = device.timeline()?;
        let state = Mutex::new(State { properties, ..State::default() });
        Ok(Self { context, device_index, timeline, state })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<ComputeDevice> {
        &self.context.devices()[self.device_index]
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The place of the queue's device among the context's.
    pub fn device_index(&self) -> usize {
        self.device_index
    }

    pub fn properties(&self) -> QueueProperties {
        self.state.lock().properties
    }

    /// Later commands get `properties`. A change of order waits for the earlier ones.
    pub fn set_properties(&self, properties: QueueProperties) -> Result<()> {
        if properties.out_of_order != self.properties().out_of_order {
            self.finish()?;
        }
        self.state.lock().properties = properties;
        Ok(())
    }

    /// Adds a command that follows `waits`.
    ///
    /// If the command can be submitted at once, an error in doing so is returned. Otherwise the
    /// error goes to its event and to the context's callback. This may run destructor callbacks,
    /// so no lock may be held.
    pub fn enqueue(&self, waits: &[Arc<Event>], task: Task<impl Work>) -> Result<Arc<Event>> {
        self.enqueue_in_order(Order::default(), waits, task)
    }

    /// A command that follows `waits`, or all earlier commands if there are none.
    pub fn marker(&self, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let order = Order { after_all_earlier: waits.is_empty(), ..Order::default() };
        self.enqueue_in_order(order, waits, idle_task(BufferUses::new()))
    }

    /// A [marker](Self::marker) that all later commands follow.
    pub fn barrier(&self, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let order = Order {
            after_all_earlier: waits.is_empty(),
            before_all_later: true,
            ..Order::default()
        };
        self.enqueue_in_order(order, waits, idle_task(BufferUses::new()))
    }

    pub fn flush(&self) -> Result<()> {
        self.timeline.flush()
    }

    /// Flushes, and sees that the commands give up what they hold with no further call.
    pub fn release(&self) -> Result<()> {
        let ticket = self.state.lock().ticket;
        self.timeline.poll()?;
        self.timeline.watch(ticket)
    }

    /// Returns when every command so far is complete or has failed.
    pub fn finish(&self) -> Result<()> {
        let state = self.state.lock();
        let (ticket, deferred) = (state.ticket, state.deferred.clone());
        drop(state);
        let tickets = deferred.iter().map(|event| event.wait_for_ticket());
        self.timeline.wait_and_tell(tickets.fold(ticket, Ticket::max))
    }

    fn check_context(&self, buffers: &BufferUses) -> Result<()> {
        ensure!(
            buffers.iter().all(|used| Arc::ptr_eq(used.buffer.context(), &self.context)),
            InvalidContext,
            "the memory object and the queue belong to different contexts"
        );
        Ok(())
    }

    fn enqueue_in_order(
        &self,
        mut order: Order,
        waits: &[Arc<Event>],
        Task { buffers, work }: Task<impl Work>,
    ) -> Result<Arc<Event>> {
        self.check_context(&buffers)?;
        self.timeline.limit_backlog()?;

        let mut state = self.state.lock();
        if !state.properties.out_of_order {
            order = Order { after_all_earlier: true, before_all_later: true, ..order };
        }
        let event = Event::of_command(self.timeline.clone(), state.properties.profiling);
        let mut command =
            Command { event: event.clone(), device_index: self.device_index, buffers, work };

        // A failure reaches the commands already queued behind it, and leaves later ones alone.
        let earlier =
            if order.after_all_earlier { &state.deferred } else { state.barrier.as_slice() };
        let earlier = earlier.iter().filter(|event| !event.has_failed());
        let mut unmet: Vec<_> = earlier
            .chain(waits)
            .filter(|event| !event.is_met_on(&self.timeline))
            .cloned()
            .collect();

        let ends_early = order.may_end_early
            && !state.properties.profiling
            && (state.ended_early || self.timeline.is_idle())
            && waits.iter().all(|event| event.known_status() == Status::Complete);
        state.ended_early = false;

        let mut ready = Ready::default();
        if unmet.is_empty() {
            match command.attempt(&mut ready)? {
                Attempt::Submitted(ticket) => {
                    state.ticket = ticket;
                    state.supersede(order);
                    state.ended_early = ends_early && event.advance(Status::Complete, &mut ready);
                    return Ok(event);
                }
                Attempt::Blocked(blocked, transfers) => (command, unmet) = (blocked, transfers),
            }
        }
        state.supersede(order);
        let overdue = state.add_deferred(order, &event);
        drop(state);
        deferred::defer(command.boxed(), self.context.clone(), &unmet, &mut ready);
        ready.run();
        // This bounds the memory of an application that never waits. One of our threads may be the
        // one that would submit the command.
        if let Some(overdue) = overdue.filter(|_| !has_open_user_event() && !is_our_thread()) {
            overdue.wait_for_ticket();
        }
        Ok(event)
    }
}

impl State {
    /// Forgets the commands for which a new one with this order stands in.
    fn supersede(&mut self, order: Order) {
        if order.after_all_earlier {
            self.deferred.clear();
        }
        if order.before_all_later {
            self.barrier = None;
        }
    }

    /// Now and then, gives a command that was deferred long ago.
    fn add_deferred(&mut self, order: Order, event: &Arc<Event>) -> Option<Arc<Event>> {
        // Pruning only when the list would grow keeps the cost for each command constant.
        if self.deferred.len() == self.deferred.capacity() {
            let ended =
                self.deferred.extract_if(.., |event| event.known_status() >= Status::Complete);
            self.ticket = ended.map(|event| event.ticket()).fold(self.ticket, Ticket::max);
            self.deferred.reserve(self.deferred.len());
        }
        self.deferred.push(event.clone());
        if order.before_all_later {
            self.barrier = Some(event.clone());
        }
        self.deferrals += 1;
        let is_due = self.deferrals.is_multiple_of(DEFERRAL_INTERVAL);
        is_due.then(|| std::mem::replace(&mut self.milestone, Arc::downgrade(event)))?.upgrade()
    }
}
