//! The queue: submitting batches, waiting for them and retiring them in order.
//!
//! A ticket is complete when its batch has been retired, which is a little after it has run.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;

use super::batch::Batch;
use super::clock::Clock;
use super::context::{Context, exiting, failure};
use super::fault::FaultWord;
use super::fence::Fence;
use super::lifetime::{self, Visit};
use super::memory::Heap;
use super::quirks::Quirks;
use crate::device::workers::Workers;
use crate::device::{DeviceError, DeviceResult, Ticket};
use crate::process::sync::Mutex;

/// With this many batches unfinished, the next one waits. This bounds the memory of queued work.
const MOST_IN_FLIGHT: usize = 64;

/// Waking from a blocking wait takes about 25 µs, which is 1% of a wait this long.
const SPIN_TIME: Duration = Duration::from_micros(2500);

/// After a longer wait, the microsecond that a herald saves does not matter.
const HERALD_TIME: Duration = Duration::from_micros(50);

/// A blocked thread wakes after this long, to look for a loss that another thread has found.
const FIRST_SLEEP: Duration = Duration::from_millis(500);

const IDLE_ATTEMPTS: u32 = 8;

/// More threads do not copy memory any faster.
const MOST_COPY_THREADS: usize = 8;

pub struct Timeline {
    pub context: Arc<Context>,
    /// For copies between the application's memory and staging memory.
    pub workers: Workers,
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
    /// The ticket of the last batch to leave `in_flight`.
    landed: Ticket,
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
        let timer_bits = context.adapter.gpu.families[family as usize].timestamp_valid_bits;
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Arc::new(Self {
            workers: Workers::new(threads.min(MOST_COPY_THREADS)),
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
        if lifetime::is_shut_out(
            self.context.adapter.features.quirks.contains(Quirks::OUTLIVES_EXIT),
        ) {
            self.lose(exiting());
        }
        self.check()
    }

    /// Like `check_driver`, and the driver stays for as long as the result does.
    pub fn visit(&self) -> DeviceResult<Visit> {
        let visit = lifetime::visit();
        self.check_driver().map(|()| visit)
    }

    /// Gives the device up. Nothing touches the application's memory after this returns.
    pub fn lose(&self, cause: DeviceError) -> DeviceError {
        let _no_delivery = self.retiring.lock();
        self.note_loss(cause)
    }

    fn note_loss(&self, cause: DeviceError) -> DeviceError {
        let queue = self.context.queue.lock();
        if self.loss.get().is_none() {
            tracing::warn!("giving a Vulkan device up: {cause}");
            // Many a failure leaves earlier batches running, and they may be working on host memory.
            if self.context.adapter.features.import_alignment.is_some() {
                self.wait_for_queue(*queue);
            }
        }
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
        let mut batch = retired.map_or_else(
            || Batch::new(self.context.clone(), vk::CommandBufferLevel::PRIMARY),
            Ok,
        )?;
        batch.begin()?;
        Ok(batch)
    }

    /// Begins the next batch ahead of need. If that fails, `begin` will try again.
    pub fn prepare(&self) {
        let is_wanted = self.batches.lock().ready.is_none();
        if is_wanted && let Ok(batch) = self.begin_now() {
            let Batches { ready, retired, .. } = &mut *self.batches.lock();
            // Another thread may have done the same meanwhile.
            retired.extend(ready.replace(batch));
        }
    }

    /// A failure loses the device, as the batch's operations have been given their tickets.
    pub fn submit(
        &self,
        mut batch: Box<Batch>,
        ticket: Ticket,
        is_awaited: bool,
    ) -> DeviceResult<()> {
        self.check_driver()?;
        batch.end(ticket, is_awaited).map_err(|error| self.lose(error))?;
        let commands = [batch.commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        let queue = self.context.queue.lock();
        self.check()?;
        // SAFETY: the queue is locked, the batch is recorded and its fence has been reset.
        let result = unsafe { self.context.raw.queue_submit(*queue, &[submit], batch.fence.raw) };
        drop(queue);
        self.batches.lock().in_flight.push_back(batch);
        result.map_err(|result| self.lose(failure("vkQueueSubmit")(result)))?;
        self.submitted.store(ticket, Ordering::Release);
        Ok(())
    }

    /// Retires the batches that have run, unless another thread is doing so.
    pub fn poll(&self) -> DeviceResult<Ticket> {
        if self.complete() < self.submitted() {
            self.check_driver()?;
            if let Some(mut clock) = self.retiring.try_lock() {
                self.retire(&mut clock)?;
            }
        }
        self.check().map(|()| self.complete())
    }

    /// Waits for a ticket that has been submitted. Earlier batches are retired as they finish, so
    /// that their reads are delivered while later ones run.
    pub fn wait(&self, ticket: Ticket) -> DeviceResult<()> {
        let start = Instant::now();
        while self.complete() < ticket {
            self.check_driver()?;
            if let Some(fence) = self.oldest_before(ticket) {
                self.await_fence(&fence, start)?;
            }
            self.retire(&mut self.retiring.lock())?;
        }
        Ok(())
    }

    /// Like [`wait`](Self::wait), but it may leave the last batch for a later call to retire.
    pub fn wait_for_work(&self, ticket: Ticket) -> DeviceResult<()> {
        let heralded = {
            let Batches { in_flight, landed, .. } = &*self.batches.lock();
            let is_next = |batch: &&Batch| *landed == self.complete() && batch.ticket >= ticket;
            let next = in_flight.front().map(|batch| &**batch).filter(is_next);
            next.filter(|batch| batch.has_herald).map(|batch| batch.fence.clone())
        };
        let start = Instant::now();
        while let Some(fence) =
            heralded.as_ref().filter(|_| self.complete() < ticket && start.elapsed() < HERALD_TIME)
        {
            if fence.is_heralded().map_err(|error| self.lose(error))? {
                return Ok(());
            }
        }
        drop(heralded);
        self.wait(ticket)
    }

    /// The next fence on the way to `ticket`. There is none if its batch is being retired.
    fn oldest_before(&self, ticket: Ticket) -> Option<Arc<Fence>> {
        let batches = self.batches.lock();
        let oldest = batches.in_flight.front().filter(|_| batches.landed < ticket);
        oldest.map(|batch| batch.fence.clone())
    }

    fn await_fence(&self, fence: &Fence, waiting_since: Instant) -> DeviceResult<()> {
        // A software driver needs the core that spinning would take.
        let spin = if self.context.adapter.gpu.is_software() { Duration::ZERO } else { SPIN_TIME };
        let mut sleep = FIRST_SLEEP;
        while !fence.is_signalled().map_err(|error| self.lose(error))? {
            if waiting_since.elapsed() < spin {
                std::hint::spin_loop();
            } else {
                fence.block(sleep).map_err(|error| self.lose(error))?;
                // Vulkan lets a wait take seconds to report a loss.
                sleep *= 2;
            }
            self.check_driver()?;
        }
        Ok(())
    }

    /// Sleeps until all that was submitted has run, or `timeout` passes. It retires nothing.
    pub fn block(&self, timeout: Duration) -> DeviceResult<()> {
        let batches = self.batches.lock();
        // The fence of a batch that the queue refused is never signalled.
        let newest = batches.in_flight.iter().rfind(|batch| batch.ticket <= self.submitted());
        let newest = newest.map(|batch| batch.fence.clone());
        drop(batches);
        newest.map_or(Ok(()), |fence| fence.block(timeout))
    }

    /// Sleeps until the GPU is done with all that it was given, or is lost.
    pub fn wait_idle(&self) {
        self.wait_for_queue(*self.context.queue.lock());
    }

    fn wait_for_queue(&self, locked: vk::Queue) {
        // SAFETY: the queue is locked.
        let wait = || unsafe { self.context.raw.queue_wait_idle(locked) };
        // The call may itself find no memory. After any other failure nothing is running.
        let has_ended = |_| matches!(wait(), Ok(()) | Err(vk::Result::ERROR_DEVICE_LOST));
        _ = lifetime::is_exiting() || (0..IDLE_ATTEMPTS).any(has_ended);
    }

    /// Takes the oldest batch if it has run.
    fn land(&self) -> DeviceResult<Option<Box<Batch>>> {
        let mut batches = self.batches.lock();
        match batches.in_flight.front() {
            Some(oldest) if oldest.fence.is_signalled()? => batches.landed = oldest.ticket,
            _ => return Ok(None),
        }
        Ok(batches.in_flight.pop_front())
    }

    fn retire(&self, clock: &mut Clock) -> DeviceResult<()> {
        self.check()?;
        while let Some(mut batch) = self.land().map_err(|error| self.note_loss(error))? {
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
