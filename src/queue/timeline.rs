//! The commands that are in flight on one device.
//!
//! Whoever waits or polls *retires* the commands that the device has finished. A completion thread
//! does so only for tickets that someone has asked it to watch.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use smallvec::SmallVec;

use super::command::BufferUses;
use super::deferred::Ready;
use super::event::{Event, Status};
use super::tracer::Tracer;
use crate::device::{Device, DeviceError, DeviceResult, Operation, Ticket, Timing};
use crate::error::catch_panic;
use crate::process::spawn;
use crate::process::sync::{Condvar, Mutex};
use crate::{Code, Error, Result};

/// The device is polled each time that this many more commands are in flight.
const POLL_INTERVAL: usize = 64;
/// With this many commands in flight, the next one waits for a quarter of them.
const LARGEST_BACKLOG: usize = 16 * 1024;
/// An idle completion thread ends after this long.
const LINGER: Duration = Duration::from_secs(2);

const FAILED: Status = Status::Failed(Code::OutOfResources as i32);

pub(super) type AfterCompletion = Box<dyn FnOnce() -> Result<()> + Send>;

pub(crate) struct Timeline {
    device: Arc<dyn Device>,
    latest: AtomicU64,
    lost: AtomicBool,
    has_untold: AtomicBool,
    /// The length of `State::in_flight`.
    backlog: AtomicUsize,
    /// The size of the buffers that were released in use since the device was last idle.
    released_bytes: AtomicU64,
    state: Mutex<State>,
    watch_requested: Condvar,
    tracer: Option<Tracer>,
}

#[derive(Default)]
struct State {
    /// In order of ticket.
    in_flight: VecDeque<InFlight>,
    watched: Ticket,
    has_thread: bool,
    is_closing: bool,
    /// The commands up to this ticket were in flight when one of them failed.
    spoiled: Ticket,
    /// That failure, until a wait has told of it.
    untold: Option<Error>,
}

struct InFlight {
    event: Arc<Event>,
    after: Option<AfterCompletion>,
    /// They must outlast the command.
    _buffers: BufferUses,
}

impl State {
    /// The ticket of the oldest command, if it is no later than `limit`.
    fn oldest_up_to(&self, limit: Ticket) -> Option<Ticket> {
        self.in_flight.front().map(|oldest| oldest.event.ticket()).filter(|&ticket| ticket <= limit)
    }
}

impl Timeline {
    pub fn new(device: Arc<dyn Device>, name: &str) -> Arc<Self> {
        Arc::new(Self {
            device,
            latest: AtomicU64::new(0),
            lost: AtomicBool::new(false),
            has_untold: AtomicBool::new(false),
            backlog: AtomicUsize::new(0),
            released_bytes: AtomicU64::new(0),
            state: Mutex::default(),
            watch_requested: Condvar::default(),
            tracer: Tracer::new(name),
        })
    }

    /// Drops the device before it returns, unless that takes a second: the completion thread and
    /// the last commands must let go of it first.
    pub fn close(mut self: Arc<Self>) {
        let mut state = self.state.lock();
        state.is_closing = true;
        self.watch_requested.notify_all();
        drop(state);
        for _ in 0..1000 {
            // Commands in flight refer to their timeline.
            _ = self.poll();
            let Err(shared) = Arc::try_unwrap(self) else { return };
            self = shared;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub fn is_idle(&self) -> bool {
        self.backlog.load(Ordering::Relaxed) == 0
    }

    /// Covers all that has been submitted.
    pub fn latest(&self) -> Ticket {
        self.latest.load(Ordering::Acquire)
    }

    pub fn submit(&self, operation: Operation, timing: Option<Arc<Timing>>) -> Result<()> {
        self.submit_named(operation, timing, None)
    }

    /// `name` is for the trace.
    pub fn submit_named(
        &self,
        operation: Operation,
        mut timing: Option<Arc<Timing>>,
        name: Option<&str>,
    ) -> Result<()> {
        if let Some(tracer) = &self.tracer {
            tracer.follow(&operation, name, timing.get_or_insert_default());
        }
        let ticket = self.note_loss(self.device.submit(operation, timing))?;
        self.latest.fetch_max(ticket, Ordering::AcqRel);
        Ok(())
    }

    /// Marks `event` as submitted. It completes with all that the device has been given so far.
    pub(super) fn track(
        &self,
        event: &Arc<Event>,
        buffers: BufferUses,
        after: Option<AfterCompletion>,
        ready: &mut Ready,
    ) -> Ticket {
        let mut state = self.state.lock();
        let ticket = self.latest();
        event.set_ticket(ticket);
        state.in_flight.push_back(InFlight { event: event.clone(), after, _buffers: buffers });
        self.backlog.store(state.in_flight.len(), Ordering::Relaxed);
        event.advance(Status::Submitted, ready);
        ticket
    }

    pub fn flush(&self) -> Result<()> {
        self.note_loss(self.device.flush()).or_else(|error| self.retire(Err(error)))
    }

    /// Retires what is complete. Like `wait`, it may call the application.
    pub fn poll(&self) -> Result<()> {
        if self.is_idle() {
            return Ok(());
        }
        self.retire(self.device.poll())
    }

    pub fn wait(&self, ticket: Ticket) -> Result<()> {
        let waited = match ticket {
            _ if self.is_lost() => self.device.poll().map(drop),
            0 => Ok(()),
            _ => self.device.wait(ticket),
        };
        self.retire(waited.map(|()| ticket))
    }

    /// A wait of the application's, which also learns of a command that has failed.
    pub fn wait_and_tell(&self, ticket: Ticket) -> Result<()> {
        self.wait(ticket)?;
        let is_due = self.has_untold.load(Ordering::Acquire)
            && self.has_untold.swap(false, Ordering::AcqRel);
        is_due.then(|| self.state.lock().untold.take()).flatten().map_or(Ok(()), Err)
    }

    /// Bounds the memory of an application that never waits.
    pub fn limit_backlog(&self) -> Result<()> {
        let backlog = self.backlog.load(Ordering::Relaxed);
        if backlog >= LARGEST_BACKLOG {
            let state = self.state.lock();
            let ticket = state.in_flight.get(LARGEST_BACKLOG / 4).map(|old| old.event.ticket());
            drop(state);
            ticket.map_or(Ok(()), |ticket| self.wait(ticket))
        } else if backlog.is_multiple_of(POLL_INTERVAL) {
            self.poll()
        } else {
            Ok(())
        }
    }

    /// Counts a buffer that only commands may be keeping alive.
    pub fn note_release(&self, bytes: u64) {
        if !self.is_idle() {
            self.released_bytes.fetch_add(bytes, Ordering::Relaxed);
        }
    }

    /// Waits for the device if more than `allowance` bytes may be freed by doing so.
    pub fn limit_released_bytes(&self, allowance: u64) -> Result<()> {
        if self.released_bytes.load(Ordering::Relaxed) > allowance {
            self.released_bytes.store(0, Ordering::Relaxed);
            self.wait(self.latest())?;
        }
        Ok(())
    }

    /// Has the commands up to `ticket` retired even if nobody waits for them.
    pub fn watch(self: &Arc<Self>, ticket: Ticket) -> Result<()> {
        let mut state = self.state.lock();
        if state.oldest_up_to(ticket).is_none() {
            return Ok(());
        }
        state.watched = state.watched.max(ticket);
        if state.has_thread {
            self.watch_requested.notify_all();
        } else {
            let timeline = self.clone();
            spawn("scoria-complete", move || timeline.retire_watched())?;
            state.has_thread = true;
        }
        Ok(())
    }

    /// [`watch`](Self::watch), where no caller is left to take the error.
    pub fn watch_or_log(self: &Arc<Self>, ticket: Ticket) {
        if let Err(error) = self.watch(ticket) {
            tracing::error!("commands will complete only when waited for: {error}");
        }
    }

    fn retire_watched(&self) {
        // The oldest comes first, as a watch on it may arrive during the wait.
        let next = |state: &State| state.oldest_up_to(state.watched);
        loop {
            let is_idle = |state: &mut State| next(state).is_none() && !state.is_closing;
            let mut state = self.watch_requested.wait_at_most(LINGER, self.state.lock(), is_idle);
            let Some(ticket) = next(&state) else { return state.has_thread = false };
            drop(state);
            let complete = || Ok(self.device.wait(ticket).and_then(|()| self.device.poll()));
            let lost = |error: Error| Err(DeviceError::Lost(error.to_string()));
            // The events carry the error to the application.
            let _ = self.retire(catch_panic(complete).unwrap_or_else(lost));
        }
    }

    /// Completes the commands up to a ticket, or fails them all.
    fn retire(&self, complete: DeviceResult<Ticket>) -> Result<()> {
        let (limit, status) = match self.note_loss(complete.clone()) {
            Ok(ticket) => (ticket, Status::Complete),
            Err(_) => (Ticket::MAX, FAILED),
        };
        self.tracer.iter().for_each(Tracer::write_finished);
        let mut ready = Ready::default();
        let mut retired = SmallVec::<InFlight, 2>::new();
        // Statuses change under the lock, so that no command is seen to end before an earlier one.
        let mut state = self.state.lock();
        while let Some(mut command) =
            state.in_flight.pop_front_if(|oldest| oldest.event.ticket() <= limit)
        {
            if let Some(step) = command.after.take_if(|_| status == Status::Complete)
                && let Err(error) = catch_panic(step)
            {
                (state.spoiled, state.untold) = (self.latest(), Some(error));
                self.has_untold.store(true, Ordering::Release);
            }
            let is_spoiled = (1..=state.spoiled).contains(&command.event.ticket());
            command.event.advance(if is_spoiled { FAILED } else { status }, &mut ready);
            retired.push(command);
        }
        self.backlog.store(state.in_flight.len(), Ordering::Relaxed);
        if state.in_flight.is_empty() {
            self.released_bytes.store(0, Ordering::Relaxed);
        }
        drop(state);
        ready.run();
        drop(retired);
        Ok(complete.map(drop)?)
    }

    fn note_loss<T>(&self, result: DeviceResult<T>) -> DeviceResult<T> {
        if let Err(error @ DeviceError::Lost(_)) = &result
            && !self.lost.swap(true, Ordering::Relaxed)
        {
            tracing::error!("{error}");
        }
        result
    }
}
