//! Command buffers: commands that are checked and prepared once, and run many times.
//!
//! A buffer stays in one place on a device, so most commands become fixed operations, which the device
//! gets as one [`Sequence`]. They run in the order recorded, and that meets every sync point.

use std::collections::HashSet;
use std::sync::Arc;

use super::{BufferUses, Event, Queue, Submission, Task, Uses, Work};
use crate::device::{Operation, Sequence};
use crate::process::sync::Mutex;
use crate::{Result, bail};

pub struct CommandBuffer(Mutex<State>);

enum State {
    Recording(Draft),
    Executable(Arc<Script>),
}

#[derive(Default)]
struct Draft {
    script: Script,
    /// Since the last step.
    operations: Vec<Operation>,
    commands: u32,
}

#[derive(Default)]
struct Script {
    buffers: BufferUses,
    steps: Vec<Step>,
}

type Issue = dyn Fn(&mut Submission) -> Result<()> + Send + Sync;

enum Step {
    Fixed(Arc<Sequence>),
    /// A command that involves the host, such as a kernel that prints.
    Live(Box<Issue>),
}

impl Default for CommandBuffer {
    fn default() -> Self {
        Self(Mutex::new(State::Recording(Draft::default())))
    }
}

impl CommandBuffer {
    /// Gives the command's sync point. They count from 1.
    pub fn record(&self, queue: &Queue, task: Task<impl Work + Clone + Sync>) -> Result<u32> {
        let Task { buffers, work } = task;
        queue.check_context(&buffers)?;
        let places = buffers.iter().map(|used| used.place_on(queue.device_index()));
        let uses = places.collect::<Result<Uses>>()?;
        let fixed = Submission::capture(&queue.timeline, work.clone(), uses.clone())?;

        let state = &mut *self.0.lock();
        let draft = state.draft()?;
        draft.script.buffers.extend(buffers);
        if let Some(operations) = fixed {
            draft.operations.extend(operations);
        } else {
            draft.end_sequence();
            let step = move |submission: &mut Submission| work.clone()(submission, uses.clone());
            draft.script.steps.push(Step::Live(Box::new(step)));
        }
        draft.commands += 1;
        Ok(draft.commands)
    }

    /// The sync point of the last command, or 0.
    pub fn last_sync_point(&self) -> Result<u32> {
        Ok(self.0.lock().draft()?.commands)
    }

    pub fn finalize(&self) -> Result<()> {
        let state = &mut *self.0.lock();
        let draft = state.draft()?;
        draft.end_sequence();
        let (mut script, mut seen) = (std::mem::take(&mut draft.script), HashSet::new());
        script.buffers.retain(|used| seen.insert(used.identity()));
        *state = State::Executable(Arc::new(script));
        Ok(())
    }

    pub fn is_executable(&self) -> bool {
        matches!(*self.0.lock(), State::Executable(_))
    }

    /// `queue` has the context and the device of the one that the commands were recorded for.
    pub fn enqueue(&self, queue: &Queue, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let script = match &*self.0.lock() {
            State::Executable(script) => script.clone(),
            State::Recording(_) => bail!(InvalidOperation, "the command buffer is not finalized"),
        };
        let buffers = script.buffers.clone();
        let work = move |submission: &mut Submission, _| {
            script.steps.iter().try_for_each(|step| match step {
                Step::Fixed(sequence) => submission.submit(Operation::Replay(sequence.clone())),
                Step::Live(step) => step(submission),
            })
        };
        queue.enqueue(waits, Task { buffers, work })
    }
}

impl State {
    fn draft(&mut self) -> Result<&mut Draft> {
        match self {
            Self::Recording(draft) => Ok(draft),
            Self::Executable(_) => bail!(InvalidOperation, "the command buffer is finalized"),
        }
    }
}

impl Draft {
    fn end_sequence(&mut self) {
        if !self.operations.is_empty() {
            let sequence = Sequence::new(std::mem::take(&mut self.operations));
            self.script.steps.push(Step::Fixed(Arc::new(sequence)));
        }
    }
}
