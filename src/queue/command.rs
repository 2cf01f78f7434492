//! Putting one command on its device's timeline.

use std::sync::Arc;

use smallvec::SmallVec;

use super::deferred::Ready;
use super::event::Event;
use super::timeline::{AfterCompletion, Timeline};
use crate::Result;
use crate::device::{Memory, Operation, Ticket, Timing, Use, now};
use crate::memory::BufferUse;

pub type BufferUses = SmallVec<BufferUse, 4>;

/// Where a command's buffers are on its device, in the order given. A buffer's address is that of
/// the storage plus the start of the bytes.
pub type Uses = SmallVec<Use, 4>;

/// Submits a command's operations, once its buffers are current on the device.
///
/// It may run on any thread and under the queue's lock, so it must not enqueue, wait for an event
/// or call the application.
pub trait Work: FnOnce(&mut Submission, Uses) -> Result<()> + Send + 'static {}

impl<F: FnOnce(&mut Submission, Uses) -> Result<()> + Send + 'static> Work for F {}

/// What a command does, apart from when it does it.
pub struct Task<W> {
    pub buffers: BufferUses,
    pub work: W,
}

/// A task that only brings `buffers` to where they are wanted, if there are any.
pub fn idle_task(buffers: BufferUses) -> Task<impl Work + Clone + Sync> {
    Task { buffers, work: |_: &mut Submission, _| Ok(()) }
}

/// The timings of a command's first and last operations.
pub(super) type Timings = [Arc<Timing>; 2];

/// A command's way to its device.
pub struct Submission<'a> {
    timeline: &'a Arc<Timeline>,
    profiled: bool,
    timings: Option<Timings>,
    after: Option<AfterCompletion>,
    /// Operations go here instead, for a command buffer.
    captured: Option<Vec<Operation>>,
}

impl<'a> Submission<'a> {
    fn new(timeline: &'a Arc<Timeline>, profiled: bool) -> Self {
        Self { timeline, profiled, timings: None, after: None, captured: None }
    }

    /// The operations of `work`, if they are all that it does and leave the host out.
    pub(super) fn capture(
        timeline: &'a Arc<Timeline>,
        work: impl Work,
        uses: Uses,
    ) -> Result<Option<Vec<Operation>>> {
        let mut submission = Self { captured: Some(Vec::new()), ..Self::new(timeline, false) };
        work(&mut submission, uses)?;
        let is_fixed = |operations: &Vec<Operation>| {
            let mut memories = operations.iter().flat_map(Operation::memories);
            submission.after.is_none() && memories.all(|memory| matches!(memory, Memory::Device(_)))
        };
        Ok(submission.captured.filter(is_fixed))
    }

    pub fn submit(&mut self, operation: Operation) -> Result<()> {
        self.submit_named(operation, None)
    }

    /// `name` is for the trace.
    pub fn submit_named(&mut self, operation: Operation, name: Option<&str>) -> Result<()> {
        match &mut self.captured {
            Some(operations) => operations.push(operation),
            None => self.timeline.submit_named(operation, self.next_timing(), name)?,
        }
        Ok(())
    }

    /// Runs `step` when the operations are complete, just before the event is. Steps run in the
    /// order of their commands, under the same rules as [`Work`].
    ///
    /// An error fails the command and those in flight behind it, and is given to the next wait.
    pub fn after_completion(&mut self, step: impl FnOnce() -> Result<()> + Send + 'static) {
        let earlier = self.after.take();
        let steps = move || earlier.map_or(Ok(()), |earlier| earlier()).and_then(|()| step());
        self.after = Some(Box::new(steps));
    }

    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        self.timeline
    }

    /// Submits a copy that the command needs to any device, and returns the copy's own event.
    pub(crate) fn submit_to(
        &mut self,
        timeline: &Arc<Timeline>,
        operation: Operation,
    ) -> Result<Arc<Event>> {
        let timing = if Arc::ptr_eq(timeline, self.timeline) { self.next_timing() } else { None };
        timeline.submit(operation, timing)?;
        let event = Event::of_command(timeline.clone(), false);
        timeline.track(&event, BufferUses::new(), None, &mut Ready::default());
        Ok(event)
    }

    fn next_timing(&mut self) -> Option<Arc<Timing>> {
        let timing = self.profiled.then(Arc::<Timing>::default)?;
        let first = self.timings.take().map_or_else(|| timing.clone(), |[first, _]| first);
        self.timings = Some([first, timing.clone()]);
        Some(timing)
    }
}

pub(super) struct Command<W> {
    pub event: Arc<Event>,
    pub device_index: usize,
    pub buffers: BufferUses,
    pub work: W,
}

pub(super) type BoxedCommand = Command<Box<dyn Work>>;

pub(super) enum Attempt<W> {
    Submitted(Ticket),
    /// The command's data is still on its way from other devices, in these transfers.
    Blocked(Command<W>, Vec<Arc<Event>>),
}

impl<W: Work> Command<W> {
    pub fn boxed(self) -> BoxedCommand {
        let Self { event, device_index, buffers, work } = self;
        Command { event, device_index, buffers, work: Box::new(work) }
    }

    /// Submits a command whose dependencies are met. Commands that this frees go to `ready`.
    pub fn attempt(self, ready: &mut Ready) -> Result<Attempt<W>> {
        let timeline = self.event.timeline().expect("a command has a timeline");
        let profiled = self.event.is_profiled();
        let submitted = if profiled { now() } else { 0 };
        let mut submission = Submission::new(timeline, profiled);

        let (mut uses, mut transfers) = (Uses::new(), Vec::new());
        for used in &self.buffers {
            if let Some(on_device) =
                used.prepare(self.device_index, &mut submission, &mut transfers)?
            {
                uses.push(on_device);
            }
        }
        if !transfers.is_empty() {
            return Ok(Attempt::Blocked(self, transfers));
        }

        // Transfers count towards a command's time only where they are all that it does.
        let transfer_timings = submission.timings.take();
        let mut outcome = (self.work)(&mut submission, uses);
        submission.timings = submission.timings.or(transfer_timings);
        if outcome.is_ok() && profiled && submission.timings.is_none() {
            outcome = submission.submit(Operation::Marker);
        }
        if let Err(error) = outcome {
            // Operations that did get through still need their buffers.
            let orphan = Event::of_command(timeline.clone(), false);
            timeline.track(&orphan, self.buffers, None, ready);
            return Err(error);
        }

        self.buffers.iter().for_each(|used| used.record_write(self.device_index));
        if let Some(timings) = submission.timings {
            self.event.set_timings(submitted, timings);
        }
        let has_step = submission.after.is_some();
        let ticket = timeline.track(&self.event, self.buffers, submission.after, ready);
        if has_step {
            timeline.watch_or_log(ticket);
        }
        Ok(Attempt::Submitted(ticket))
    }
}
