//! The status of a command, and who waits for it.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::callbacks::CallbackThread;
use super::command::Timings;
use super::deferred::{Deferred, Ready};
use super::timeline::Timeline;
use crate::device::{Ticket, now};
use crate::process::PerProcess;
use crate::process::sync::{Condvar, Mutex};
use crate::{Code, Result, bail, ensure};

/// The user events that have not ended.
static OPEN_USER_EVENTS: PerProcess<AtomicU64> = PerProcess::new();

/// Whether some command may be waiting for the application.
pub(super) fn has_open_user_event() -> bool {
    OPEN_USER_EVENTS.get().load(Ordering::Relaxed) > 0
}

/// The stages of a command, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Queued,
    Submitted,
    /// Devices do not tell when a command starts, so it passes this stage as it completes.
    Running,
    Complete,
    /// With a negative error code.
    Failed(i32),
}

impl Status {
    /// The status that has this value in OpenCL.
    pub fn from_value(value: i32) -> Option<Self> {
        match value {
            3 => Some(Self::Queued),
            2 => Some(Self::Submitted),
            1 => Some(Self::Running),
            0 => Some(Self::Complete),
            ..0 => Some(Self::Failed(value)),
            _ => None,
        }
    }

    pub fn value(self) -> i32 {
        match self {
            Self::Queued => 3,
            Self::Submitted => 2,
            Self::Running => 1,
            Self::Complete => 0,
            Self::Failed(code) => code,
        }
    }
}

/// When a command reached each stage, on the clock of [`now`].
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

pub struct Event {
    /// `None` for a user event.
    timeline: Option<Arc<Timeline>>,
    /// Changes only under the lock of `listeners`.
    status: AtomicI32,
    /// Set before the status leaves `Queued`.
    ticket: AtomicU64,
    /// Set for a profiled command.
    queued_at: Option<u64>,
    timings: OnceLock<(u64, Timings)>,
    listeners: Mutex<Listeners>,
    advanced: Condvar,
}

#[derive(Default)]
struct Listeners {
    dependants: Vec<Arc<Deferred>>,
    callbacks: Vec<Callback>,
}

struct Callback {
    stage: Status,
    thread: &'static CallbackThread,
    function: Box<dyn FnOnce(Status) + Send>,
}

impl Event {
    /// An event that the application completes.
    pub fn user() -> Arc<Self> {
        OPEN_USER_EVENTS.get().fetch_add(1, Ordering::Relaxed);
        Self::new(None, Status::Submitted, None)
    }

    pub(super) fn of_command(timeline: Arc<Timeline>, profiled: bool) -> Arc<Self> {
        Self::new(Some(timeline), Status::Queued, profiled.then(now))
    }

    fn new(timeline: Option<Arc<Timeline>>, status: Status, queued_at: Option<u64>) -> Arc<Self> {
        Arc::new(Self {
            timeline,
            status: AtomicI32::new(status.value()),
            ticket: AtomicU64::new(0),
            queued_at,
            timings: OnceLock::new(),
            listeners: Mutex::default(),
            advanced: Condvar::default(),
        })
    }

    /// Asks the device, so that polling alone brings a command to its end.
    pub fn status(&self) -> Status {
        if let (Status::Submitted, Some(timeline)) = (self.known_status(), &self.timeline) {
            // A lost device shows in the status.
            let _ = timeline.flush().and_then(|()| timeline.poll());
        }
        self.known_status()
    }

    /// Returns when the command is complete, or with an error if it has failed.
    pub fn wait(&self) -> Result<()> {
        match &self.timeline {
            _ if self.known_status() == Status::Complete => {}
            Some(timeline) => {
                if let Err(error) = timeline.wait_and_tell(self.wait_for_ticket()) {
                    bail!(ExecStatusErrorForEventsInWaitList, "{error}");
                }
            }
            None => self.block_until(Status::Complete),
        }
        if let Status::Failed(code) = self.known_status() {
            bail!(ExecStatusErrorForEventsInWaitList, "an event has failed, with status {code}");
        }
        Ok(())
    }

    /// Ends a user event with OpenCL's status `value`, and starts the commands that it held back.
    pub fn set_status(&self, value: i32) -> Result<()> {
        ensure!(self.timeline.is_none(), InvalidEvent, "the event is not a user event");
        let Some(status @ (Status::Complete | Status::Failed(_))) = Status::from_value(value)
        else {
            bail!(InvalidValue, "the status {value} is neither CL_COMPLETE nor negative");
        };
        let mut ready = Ready::default();
        ensure!(self.advance(status, &mut ready), InvalidOperation, "the status is already set");
        ready.run();
        Ok(())
    }

    /// Calls `function` once the event has reached `stage`, with that stage or with its failure:
    /// at once if it already has, and otherwise on the callback thread.
    pub fn on_status(
        &self,
        stage: Status,
        function: impl FnOnce(Status) + Send + 'static,
    ) -> Result<()> {
        let mut listeners = self.listeners.lock();
        let status = self.known_status();
        if status >= stage {
            drop(listeners);
            function(reported(stage, status));
            return Ok(());
        }
        let thread = CallbackThread::get()?;
        if let (Status::Submitted, Some(timeline)) = (status, &self.timeline) {
            // The timeline's lock comes before an event's.
            drop(listeners);
            timeline.watch(self.ticket())?;
            listeners = self.listeners.lock();
        }
        listeners.callbacks.push(Callback { stage, thread, function: Box::new(function) });
        listeners.post_callbacks(self.known_status());
        Ok(())
    }

    pub fn profile(&self) -> Result<Profile> {
        let Some(queued) = self.queued_at else {
            bail!(ProfilingInfoNotAvailable, "the event is not from a queue with profiling");
        };
        let (Status::Complete, Some((submitted, [first, last]))) =
            (self.status(), self.timings.get())
        else {
            bail!(ProfilingInfoNotAvailable, "the command is not complete");
        };
        // A device's clock is matched to the host's only so closely.
        let (start, end) = (first.start.load(Ordering::Relaxed), last.end.load(Ordering::Relaxed));
        let started = start.max(*submitted);
        Ok(Profile {
            queued,
            submitted: *submitted,
            started,
            ended: started + end.saturating_sub(start),
        })
    }

    pub(crate) fn known_status(&self) -> Status {
        Status::from_value(self.status.load(Ordering::Acquire)).expect("only statuses are stored")
    }

    /// Whether a command on `timeline` that depends on this event may be submitted.
    pub(crate) fn is_met_on(&self, timeline: &Arc<Timeline>) -> bool {
        self.meets(self.known_status(), timeline)
    }

    fn meets(&self, status: Status, timeline: &Arc<Timeline>) -> bool {
        let same_device = || self.timeline.as_ref().is_some_and(|own| Arc::ptr_eq(own, timeline));
        status == Status::Complete || status == Status::Submitted && same_device()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.known_status() > Status::Complete
    }

    pub(super) fn timeline(&self) -> Option<&Arc<Timeline>> {
        self.timeline.as_ref()
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.queued_at.is_some()
    }

    pub(super) fn set_timings(&self, submitted: u64, timings: Timings) {
        self.timings.get_or_init(|| (submitted, timings));
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.ticket.load(Ordering::Relaxed)
    }

    pub(super) fn set_ticket(&self, ticket: Ticket) {
        self.ticket.store(ticket, Ordering::Relaxed);
    }

    /// Blocks while the command is deferred.
    pub(super) fn wait_for_ticket(&self) -> Ticket {
        self.block_until(Status::Submitted);
        self.ticket()
    }

    fn block_until(&self, stage: Status) {
        if self.known_status() < stage {
            drop(self.advanced.wait_while(self.listeners.lock(), |_| self.known_status() < stage));
        }
    }

    pub(super) fn add_dependant(&self, dependant: Arc<Deferred>, ready: &mut Ready) {
        let mut listeners = self.listeners.lock();
        let status = self.known_status();
        if status >= Status::Complete || self.meets(status, dependant.timeline()) {
            return dependant.resolve_one(status > Status::Complete, ready);
        }
        listeners.dependants.push(dependant);
        drop(listeners);
        // A command that is still deferred is watched once it is submitted.
        if let (Status::Submitted, Some(timeline)) = (status, &self.timeline) {
            timeline.watch_or_log(self.ticket());
        }
    }

    /// Moves on to `status`, unless the event has ended. This calls no application code.
    pub(super) fn advance(&self, status: Status, ready: &mut Ready) -> bool {
        let mut listeners = self.listeners.lock();
        if self.known_status() >= Status::Complete {
            return false;
        }
        self.status.store(status.value(), Ordering::Release);
        self.advanced.notify_all();
        if self.timeline.is_none() {
            OPEN_USER_EVENTS.get().fetch_sub(1, Ordering::Relaxed);
        }
        if listeners.callbacks.is_empty() && listeners.dependants.is_empty() {
            return true;
        }
        listeners.post_callbacks(status);
        let resolved = |dependant: &mut Arc<Deferred>| {
            status >= Status::Complete || self.meets(status, dependant.timeline())
        };
        for dependant in listeners.dependants.extract_if(.., resolved) {
            dependant.resolve_one(status > Status::Complete, ready);
        }
        true
    }
}

impl Drop for Event {
    /// Nothing can complete a user event that is gone, so the commands behind it fail.
    fn drop(&mut self) {
        if self.timeline.is_none() || !self.listeners.get_mut().dependants.is_empty() {
            let mut ready = Ready::default();
            self.advance(Status::Failed(Code::InvalidEvent as i32), &mut ready);
            ready.run();
        }
    }
}

impl Listeners {
    fn post_callbacks(&mut self, status: Status) {
        self.callbacks.sort_by_key(|callback| callback.stage);
        for Callback { stage, thread, function } in
            self.callbacks.extract_if(.., |callback| status >= callback.stage)
        {
            thread.post(move || function(reported(stage, status)));
        }
    }
}

/// What a callback for `stage` is told of an event that has `status`.
fn reported(stage: Status, status: Status) -> Status {
    if status > Status::Complete { status } else { stage }
}
