//! The queue: submitting batches, waiting for them and retiring them in order.
//!
//! A batch sets the one timeline semaphore to its last ticket. A ticket is complete when its batch
//! has been retired, which is a little later.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::Mutex;

use super::batch::Batch;
use super::clock::Clock;
use super::context::{Context, failure};
use super::exit::is_exiting;
use super::fault::FaultWord;
use super::memory::Heap;
use super::quirks::Quirks;
use crate::device::workers::Workers;
use crate::device::{DeviceError, DeviceResult, Ticket};

/// With this many batches unfinished, the next one waits. This bounds the memory of queued work.
const MOST_IN_FLIGHT: usize = 64;

/// Waking from a blocking wait takes about 25 µs, which is 1% of a wait this long.
const SPIN_TIME: Duration = Duration::from_micros(2500);

/// A blocked thread looks this often for a loss that another thread has found.
const LOSS_CHECK_TIME: Duration = Duration::from_millis(500);

/// More threads do not copy memory any faster.
const MOST_COPY_THREADS: usize = 8;

pub struct Timeline {
    pub context: Arc<Context>,
    /// For copies between the application's memory and staging memory.
    pub workers: Workers,
    queue: Mutex<vk::Queue>,
    semaphore: vk::Semaphore,
    batches: Mutex<Batches>,
    /// Held by the one thread that is retiring batches.
    retiring: Mutex<Clock>,
    submitted: AtomicU64,
    complete: AtomicU64,
    loss: OnceLock<DeviceError>,
    fault: Option<FaultWord>,
}

#[derive(Default)]
struct Batches {
    in_flight: VecDeque<Box<Batch>>,
    retired: VecDeque<Box<Batch>>,
    /// Begun by a thread that had time to spare.
    ready: Option<Box<Batch>>,
}

impl Timeline {
    pub fn new(context: Arc<Context>, heap: &Arc<Heap>) -> DeviceResult<Arc<Self>> {
        let fault = context
            .adapter
            .features
            .variant
            .cuts_loops
            .then(|| FaultWord::new(heap))
            .transpose()?;
        let family = context.adapter.features.family;
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let create = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: `timelineSemaphore` is on.
        let semaphore = unsafe { context.raw.create_semaphore(&create, None) }
            .map_err(failure("vkCreateSemaphore"))?;
        let timer_bits = context.adapter.gpu.families[family as usize].timestamp_valid_bits;
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Arc::new(Self {
            workers: Workers::new(threads.min(MOST_COPY_THREADS)),
            // SAFETY: the device was created with this queue.
            queue: Mutex::new(unsafe { context.raw.get_device_queue(family, 0) }),
            semaphore,
            batches: Mutex::default(),
            retiring: Mutex::new(Clock::new(context.limits().timestamp_period, timer_bits)),
            submitted: AtomicU64::new(0),
            complete: AtomicU64::new(0),
            loss: OnceLock::new(),
            fault,
            context,
        }))
    }

    pub fn submitted(&self) -> Ticket {
        self.submitted.load(Ordering::Acquire)
    }

    pub fn complete(&self) -> Ticket {
        self.complete.load(Ordering::Acquire)
    }

    /// Null where no shader reports faults.
    pub fn fault_address(&self) -> u64 {
        self.fault.as_ref().map_or(0, FaultWord::address)
    }

    /// Fails if the device is lost.
    pub fn check(&self) -> DeviceResult<()> {
        self.loss.get().map_or(Ok(()), |loss| Err(loss.clone()))
    }

    /// Like `check`, for a caller that needs the driver.
    pub fn check_driver(&self) -> DeviceResult<()> {
        if is_exiting() && !self.context.adapter.features.quirks.contains(Quirks::OUTLIVES_EXIT) {
            self.lose(DeviceError::Lost("the process is exiting, and its driver has ended".into()));
        }
        self.check()
    }

    /// Gives the device up. No read is delivered after this returns.
    pub fn lose(&self, cause: DeviceError) -> DeviceError {
        let _no_delivery = self.retiring.lock();
        self.note_loss(cause)
    }

    fn note_loss(&self, cause: DeviceError) -> DeviceError {
        let loss = self.loss.get_or_init(|| match cause {
            DeviceError::Lost(_) => cause,
            other => DeviceError::Lost(other.to_string()),
        });
        loss.clone()
    }

    /// A batch that is ready to record.
    pub fn begin(&self) -> DeviceResult<Box<Batch>> {
        if let Some(ready) = self.batches.lock().ready.take() {
            return Ok(ready);
        }
        if self.batches.lock().retired.is_empty() {
            self.poll()?;
        }
        let crowded = {
            let in_flight = &self.batches.lock().in_flight;
            (in_flight.len() >= MOST_IN_FLIGHT).then(|| in_flight[0].ticket)
        };
        crowded.map_or(Ok(()), |oldest| self.wait(oldest))?;
        self.begin_now()
    }

    fn begin_now(&self) -> DeviceResult<Box<Batch>> {
        let retired = self.batches.lock().retired.pop_back();
        let mut batch = retired.map_or_else(|| Batch::new(self.context.clone()), Ok)?;
        batch.begin()?;
        Ok(batch)
    }

    /// Begins the next batch ahead of need. If that fails, `begin` will try again.
    pub fn prepare(&self) {
        if self.batches.lock().ready.is_none() {
            let batch = self.begin_now().ok();
            self.batches.lock().ready = batch;
        }
    }

    /// A failure loses the device, as the batch's operations have been given their tickets.
    pub fn submit(&self, mut batch: Box<Batch>, ticket: Ticket) -> DeviceResult<()> {
        self.check_driver()?;
        batch.end(ticket).map_err(|error| self.lose(error))?;
        let (commands, semaphores, values) = ([batch.commands], [self.semaphore], [ticket]);
        let mut signal =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submit = vk::SubmitInfo::default()
            .command_buffers(&commands)
            .signal_semaphores(&semaphores)
            .push_next(&mut signal);
        // SAFETY: the queue is locked, the batch is recorded and tickets rise.
        let result = unsafe {
            self.context.raw.queue_submit(*self.queue.lock(), &[submit], vk::Fence::null())
        };
        self.batches.lock().in_flight.push_back(batch);
        result.map_err(|result| self.lose(failure("vkQueueSubmit")(result)))?;
        self.submitted.store(ticket, Ordering::Release);
        Ok(())
    }

    /// Retires the batches that have run, unless another thread is doing so.
    pub fn poll(&self) -> DeviceResult<Ticket> {
        if self.complete() < self.submitted() {
            let reached = self.reached()?;
            if let Some(mut clock) = self.retiring.try_lock() {
                self.retire(reached, &mut clock)?;
            }
        }
        self.check().map(|()| self.complete())
    }

    /// Waits for a ticket that has been submitted. Earlier batches are retired as they finish, so
    /// that their reads are delivered while later ones run.
    pub fn wait(&self, ticket: Ticket) -> DeviceResult<()> {
        // A software driver needs the core that spinning would take.
        let spin = if self.context.adapter.gpu.is_software() { Duration::ZERO } else { SPIN_TIME };
        let start = Instant::now();
        loop {
            let next = self.complete() + 1;
            if next > ticket {
                return Ok(());
            }
            self.check()?;
            // Read first: a batch that is missing from the list is one that the GPU has reached.
            let oldest = (start.elapsed() >= spin).then(|| self.oldest_in_flight()).flatten();
            let reached = self.reached()?;
            if reached >= next {
                self.retire(reached, &mut self.retiring.lock())?;
            } else if let Some(oldest) = oldest {
                self.block(oldest, LOSS_CHECK_TIME).map_err(|error| self.lose(error))?;
            } else {
                std::hint::spin_loop();
            }
        }
    }

    fn oldest_in_flight(&self) -> Option<Ticket> {
        self.batches.lock().in_flight.front().map(|batch| batch.ticket)
    }

    /// Sleeps until the GPU reaches `ticket` or `timeout` passes. The ticket is one that a batch
    /// signals, as some versions of the validation layers hang on any other.
    pub fn block(&self, ticket: Ticket, timeout: Duration) -> DeviceResult<()> {
        let (semaphores, values) = ([self.semaphore], [ticket]);
        let wait = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's.
        match unsafe { self.context.raw.wait_semaphores(&wait, timeout.as_nanos() as u64) } {
            Ok(()) | Err(vk::Result::TIMEOUT) => Ok(()),
            Err(result) => Err(failure("vkWaitSemaphores")(result)),
        }
    }

    /// Sleeps until the GPU is done with all that it was given, or is lost.
    pub fn wait_idle(&self) {
        // SAFETY: the queue is locked. A failure means that nothing is running any more.
        _ = unsafe { self.context.raw.queue_wait_idle(*self.queue.lock()) };
    }

    /// The last ticket that the GPU has run.
    fn reached(&self) -> DeviceResult<Ticket> {
        self.check_driver()?;
        // SAFETY: the semaphore is this device's.
        match unsafe { self.context.raw.get_semaphore_counter_value(self.semaphore) } {
            // Some drivers release the waiters of a lost device this way.
            Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
            other => other,
        }
        .map_err(|result| self.lose(failure("vkGetSemaphoreCounterValue")(result)))
    }

    fn retire(&self, reached: Ticket, clock: &mut Clock) -> DeviceResult<()> {
        self.check()?;
        let take = || self.batches.lock().in_flight.pop_front_if(|batch| batch.ticket <= reached);
        while let Some(mut batch) = take() {
            let sound = self.fault.as_ref().map_or(Ok(()), FaultWord::check);
            sound
                .and_then(|()| batch.retire(&self.workers, clock))
                .map_err(|error| self.note_loss(error))?;
            let ticket = batch.ticket;
            self.batches.lock().retired.push_back(batch);
            self.complete.store(ticket, Ordering::Release);
        }
        Ok(())
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: the recorder, which alone submits, waited for the queue when it was dropped.
        unsafe { self.context.raw.destroy_semaphore(self.semaphore, None) }
    }
}
