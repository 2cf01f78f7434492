//! Runs operations one after another.
//!
//! One thread at a time is the *runner*. That is the submitting thread for a tiny operation with
//! nothing before it, and otherwise a pool thread or a waiting thread, whichever gets there first.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::executable::{self, NativeKernel};
use crate::device::host::{self, HostRows, PARALLEL_BYTES};
use crate::device::workers::{Workers, spin_until};
use crate::device::{DeviceError, DeviceResult, Memory, Operation, Region, Ticket, Timing, now};
use crate::error::catch_panic;
use crate::process::sync::{Condvar, Mutex, MutexGuard};

pub struct Timeline {
    workers: Workers,
    state: Mutex<State>,
    completed: AtomicU64,
    /// Signalled when the earliest awaited ticket completes.
    progress: Condvar,
    failure: OnceLock<DeviceError>,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Job>,
    submitted: Ticket,
    has_runner: bool,
    /// A pool thread has been asked to become the runner, and has not tried yet.
    runner_called: bool,
    earliest_awaited: Option<Ticket>,
}

struct Job {
    operation: Operation,
    timing: Option<Arc<Timing>>,
}

impl Timeline {
    pub fn new(threads: usize) -> Arc<Self> {
        Arc::new(Self {
            workers: Workers::new(threads),
            state: Mutex::default(),
            completed: AtomicU64::new(0),
            progress: Condvar::default(),
            failure: OnceLock::new(),
        })
    }

    pub fn submit(
        self: &Arc<Self>,
        operation: Operation,
        timing: Option<Arc<Timing>>,
    ) -> DeviceResult<Ticket> {
        self.poll()?;
        let job = Job { operation, timing };
        let mut state = self.state.lock();
        let run_now = state.queue.is_empty() && job.is_tiny();
        state.queue.push_back(job);
        state.submitted += 1;
        let ticket = state.submitted;
        if run_now {
            state = self.run_while(state, |next, _| next <= ticket);
        }
        self.call_runner(state)?;
        Ok(ticket)
    }

    pub fn poll(&self) -> DeviceResult<Ticket> {
        let completed = self.completed.load(Ordering::Acquire);
        self.failure.get().cloned().map_or(Ok(completed), Err)
    }

    pub fn wait(self: &Arc<Self>, ticket: Ticket) -> DeviceResult<()> {
        let is_complete = || self.completed.load(Ordering::Acquire) >= ticket;
        if !is_complete() {
            let wanted = |next, job: &Job| next <= ticket && job.fits_any_stack();
            self.call_runner(self.run_while(self.state.lock(), wanted))?;
        }
        if !spin_until(is_complete) {
            drop(self.progress.wait_while(self.state.lock(), |state| {
                let must_wait = !is_complete();
                if must_wait && state.earliest_awaited.is_none_or(|other| ticket < other) {
                    state.earliest_awaited = Some(ticket);
                }
                must_wait
            }));
        }
        self.poll().map(drop)
    }

    /// Makes sure that queued work has a thread coming for it.
    fn call_runner(self: &Arc<Self>, mut state: MutexGuard<State>) -> DeviceResult<()> {
        if state.queue.is_empty() || state.has_runner || state.runner_called {
            return Ok(());
        }
        let timeline = self.clone();
        state.runner_called = self.workers.spawn(move || {
            let mut state = timeline.state.lock();
            state.runner_called = false;
            drop(timeline.run_while(state, |_, _| true));
        });
        if !state.runner_called {
            self.failure
                .get_or_init(|| DeviceError::Lost("the system refused to start threads".into()));
            // After a failure this runs nothing: it only completes the tickets and wakes their waiters.
            drop(self.run_while(state, |_, _| true));
        }
        self.poll().map(drop)
    }

    /// Unless there is a runner, runs jobs from the front for as long as `wanted` accepts them.
    fn run_while<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        wanted: impl Fn(Ticket, &Job) -> bool,
    ) -> MutexGuard<'a, State> {
        if std::mem::replace(&mut state.has_runner, true) {
            return state;
        }
        let mut next = self.completed.load(Ordering::Relaxed) + 1;
        while let Some(job) = state.queue.pop_front_if(|job| wanted(next, job)) {
            drop(state);
            self.run(job);
            state = self.state.lock();
            self.completed.store(next, Ordering::Release);
            if state.earliest_awaited.take_if(|awaited| *awaited <= next).is_some() {
                self.progress.notify_all();
            }
            next += 1;
        }
        state.has_runner = false;
        state
    }

    fn run(&self, job: Job) {
        if self.failure.get().is_none()
            && let Err(error) = catch_panic(|| Ok(job.run(&self.workers)?))
        {
            self.failure.get_or_init(|| DeviceError::Lost(error.to_string()));
        }
    }
}

impl Job {
    fn fits_any_stack(&self) -> bool {
        fits_any_stack(&self.operation)
    }

    fn is_tiny(&self) -> bool {
        match &self.operation {
            Operation::Copy { extent, .. } | Operation::Fill { extent, .. } => {
                extent.iter().product::<u64>() <= PARALLEL_BYTES
            }
            Operation::Launch(launch) => {
                NativeKernel::of(launch).is_tiny(launch) && self.fits_any_stack()
            }
            Operation::Native(_) | Operation::Replay(_) => false,
            Operation::Marker => true,
        }
    }

    fn run(self, workers: &Workers) -> DeviceResult<()> {
        if let Some(timing) = &self.timing {
            timing.start.store(now(), Ordering::Relaxed);
        }
        run(workers, self.operation)?;
        if let Some(timing) = &self.timing {
            timing.end.store(now(), Ordering::Release);
        }
        Ok(())
    }
}

fn fits_any_stack(operation: &Operation) -> bool {
    match operation {
        Operation::Launch(launch) => NativeKernel::of(launch).fits_any_stack(),
        Operation::Replay(sequence) => sequence.operations.iter().all(fits_any_stack),
        _ => true,
    }
}

fn run(workers: &Workers, operation: Operation) -> DeviceResult<()> {
    match operation {
        // SAFETY: the runtime has checked the regions against their memory, which they keep
        // alive, and no other operation runs meanwhile.
        Operation::Copy { source, destination, extent } => unsafe {
            host::copy(workers, rows(&source), rows(&destination), extent);
        },
        // SAFETY: as for a copy.
        Operation::Fill { destination, extent, pattern } => unsafe {
            host::fill(workers, rows(&destination), extent, &pattern);
        },
        Operation::Launch(launch) => executable::run(workers, launch)?,
        Operation::Native(function) => function(),
        Operation::Replay(sequence) => {
            sequence.operations.iter().try_for_each(|operation| run(workers, operation.clone()))?;
        }
        Operation::Marker => {}
    }
    Ok(())
}

fn rows(region: &Region) -> HostRows {
    let memory = match &region.memory {
        Memory::Device(storage) => {
            storage.host_pointer().expect("the CPU device is given host memory only")
        }
        Memory::Host(span) => span.start(),
    };
    let start = memory.as_ptr().wrapping_add(region.offset as usize);
    HostRows { start, row_pitch: region.row_pitch, slice_pitch: region.slice_pitch }
}
