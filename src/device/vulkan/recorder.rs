//! The open batch, and the state that orders what goes into it.
//!
//! Tickets count both operations and the submissions made in the middle of one, so that every
//! batch has a ticket of its own.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::batch::{Batch, Edge};
use super::hazards::{Hazards, Touch};
use super::memory::Heap;
use super::pacing::Pacing;
use super::ring::{Loan, Ring, Slot};
use super::shader::Shader;
use super::timeline::Timeline;
use crate::device::{DeviceError, DeviceResult, Ticket, Timing, overlap};

const STAGING_BYTES: u64 = 32 << 20;
const SPILL_BYTES: u64 = 4 << 20;

pub struct Recorder {
    pub timeline: Arc<Timeline>,
    pub pacing: Pacing,
    /// The pipeline that the open batch has bound.
    pipeline: vk::Pipeline,
    /// One for each size of element, made at first use.
    pub copy_shaders: BTreeMap<u64, Shader>,
    /// Kept for its capacity from one launch to the next.
    pub inputs: Vec<u8>,
    open: Option<Box<Batch>>,
    ticket: Ticket,
    hazards: Hazards,
    rings: [Ring; 2],
    /// Host addresses that reads will write when their tickets complete, the oldest first.
    undelivered: VecDeque<(Range<u64>, Ticket)>,
    /// The host addresses of the imported buffers that the operation being recorded uses.
    importing: Vec<Range<u64>>,
    /// Those of earlier operations, each with its last ticket.
    imports: HashMap<Range<u64>, Ticket>,
    /// A recorder of reusable commands keeps its batches here, and submits none.
    parts: Option<Vec<(Box<Batch>, Duration)>>,
}

/// Which ring a slot comes from.
#[derive(Clone, Copy)]
pub enum Purpose {
    Staging,
    SpilledInputs,
}

/// Why a batch is submitted.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Flush,
    Wait,
    Split,
}

impl Recorder {
    pub fn new(timeline: Arc<Timeline>, heap: &Arc<Heap>) -> Self {
        Self {
            timeline,
            pacing: Pacing::new(),
            pipeline: vk::Pipeline::null(),
            copy_shaders: BTreeMap::new(),
            inputs: Vec::new(),
            open: None,
            ticket: 0,
            hazards: Hazards::default(),
            rings: [
                // Cached host memory, which is the fastest for the host to write as well.
                Ring::new(heap.clone(), MemoryLocation::GpuToCpu, STAGING_BYTES),
                Ring::new(heap.clone(), MemoryLocation::CpuToGpu, SPILL_BYTES),
            ],
            undelivered: VecDeque::new(),
            importing: Vec::new(),
            imports: HashMap::new(),
            parts: None,
        }
    }

    pub fn reusable(timeline: Arc<Timeline>, heap: &Arc<Heap>) -> Self {
        let mut recorder = Self::new(timeline, heap);
        recorder.parts = Some(Vec::new());
        recorder.rings.iter_mut().for_each(Ring::lift_capacity);
        recorder
    }

    pub fn take_parts(&mut self) -> DeviceResult<Vec<(Box<Batch>, Duration)>> {
        self.split()?;
        Ok(self.parts.as_mut().map_or_default(std::mem::take))
    }

    /// Has the open batch run one of another recorder's parts.
    pub fn execute(&mut self, part: &Batch) -> DeviceResult<()> {
        let commands = self.batch()?.commands;
        // SAFETY: the batch is being recorded, and the part is a finished secondary command buffer.
        unsafe { self.timeline.context.raw.cmd_execute_commands(commands, &[part.commands]) };
        self.pipeline = vk::Pipeline::null();
        Ok(())
    }

    /// Records one operation. If that fails, nothing of it is left to run. If not, a batch is open
    /// and [`commit`](Self::commit) must follow.
    pub fn record(
        &mut self,
        timing: Option<Arc<Timing>>,
        record: impl FnOnce(&mut Self) -> DeviceResult<()>,
    ) -> DeviceResult<()> {
        self.timeline.check()?;
        if self.open.is_none() && self.timeline.poll()? == self.ticket {
            self.hazards.clear();
            self.pacing.gpu_is_idle();
        }
        let recorded = match timing {
            Some(timing) => self.timed(timing, record),
            None => record(self),
        };
        recorded.and_then(|()| self.batch().map(drop)).map_err(|error| self.abandon(error))
    }

    /// Gives the recorded operation its ticket.
    pub fn commit(&mut self) -> DeviceResult<Ticket> {
        self.pacing.add_commands(1);
        self.ticket += 1;
        while let Some(addresses) = self.importing.pop() {
            self.imports.insert(addresses, self.ticket);
        }
        if self.pacing.is_due() {
            self.flush()?;
        }
        Ok(self.ticket)
    }

    fn timed(
        &mut self,
        timing: Arc<Timing>,
        record: impl FnOnce(&mut Self) -> DeviceResult<()>,
    ) -> DeviceResult<()> {
        self.stamp(timing.clone(), Edge::Start)?;
        record(self)?;
        self.stamp(timing, Edge::End)
    }

    pub fn stamp(&mut self, timing: Arc<Timing>, edge: Edge) -> DeviceResult<()> {
        if !self.batch()?.has_room_to_time(edge) {
            self.split()?;
        }
        if let Edge::Start = edge {
            // An operation that overlapped earlier ones would seem shorter than it is.
            self.touch([Touch::EVERYTHING].into_iter())?;
            self.hazards.clear();
        }
        self.batch()?.stamp(timing, edge)
    }

    /// Ends an operation that failed part-way. What it recorded has run when this returns, so its
    /// memory can be released.
    fn abandon(&mut self, error: DeviceError) -> DeviceError {
        match error {
            DeviceError::Lost(_) => self.timeline.lose(error),
            other => self.finish().err().unwrap_or(other),
        }
    }

    /// The open batch.
    pub fn batch(&mut self) -> DeviceResult<&mut Batch> {
        match &mut self.open {
            Some(batch) => Ok(batch),
            closed if self.parts.is_some() => {
                Ok(closed.insert(Batch::begin_reusable(self.timeline.context.clone())?))
            }
            closed => Ok(closed.insert(self.timeline.begin()?)),
        }
    }

    /// Orders a command after the earlier ones that it conflicts with.
    pub fn touch(&mut self, touches: impl Iterator<Item = Touch> + Clone) -> DeviceResult<()> {
        self.batch()?;
        if self.hazards.add(touches) {
            self.batch()?.barrier();
            self.pacing.add_barrier();
        }
        Ok(())
    }

    /// `pushed` and `groups` are within the device's limits.
    pub fn dispatch(
        &mut self,
        pipeline: vk::Pipeline,
        pushed: &[u8],
        groups: [u64; 3],
    ) -> DeviceResult<()> {
        let commands = self.batch()?.commands;
        let (device, layout) = (&self.timeline.context.raw, self.timeline.context.layout);
        let [x, y, z] = groups.map(|groups| groups as u32);
        // SAFETY: the batch is being recorded, and the pipeline has this layout.
        unsafe {
            if std::mem::replace(&mut self.pipeline, pipeline) != pipeline {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            }
            if !pushed.is_empty() {
                device.cmd_push_constants(
                    commands,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    pushed,
                );
            }
            device.cmd_dispatch(commands, x, y, z);
        }
        Ok(())
    }

    /// Memory that is good for commands in the batch that is open when this returns.
    pub fn borrow(&mut self, purpose: Purpose, bytes: u64) -> DeviceResult<Slot> {
        loop {
            // What reusable commands borrow is never free again.
            let complete = if self.parts.is_some() { 0 } else { self.timeline.poll()? };
            match self.rings[purpose as usize].lend(bytes, self.ticket + 1, complete)? {
                Loan::Granted(slot) => return self.batch().map(|_| slot),
                Loan::After(ticket) => self.wait(ticket)?,
            }
        }
    }

    /// Notes that the read being recorded writes these host addresses.
    pub fn will_deliver(&mut self, addresses: Range<u64>) {
        self.forget_delivered();
        self.undelivered.push_back((addresses, self.ticket + 1));
    }

    /// To be called before recording an operation that uses the imported buffer at these addresses.
    pub fn will_use_import(&mut self, addresses: Range<u64>) -> DeviceResult<()> {
        self.importing.push(addresses.clone());
        self.await_delivery(addresses)
    }

    /// Waits for the earlier operations that may still touch these host addresses.
    pub fn await_host(&mut self, addresses: Range<u64>) -> DeviceResult<()> {
        let users = self.imports.iter().filter(|(range, _)| overlap(range, &addresses));
        if let Some(last) = users.map(|(_, &ticket)| ticket).max() {
            self.wait(last)?;
        }
        self.await_delivery(addresses)
    }

    /// Waits for the earlier reads into these host addresses.
    fn await_delivery(&mut self, addresses: Range<u64>) -> DeviceResult<()> {
        self.forget_delivered();
        match self.undelivered.iter().rfind(|(range, _)| overlap(range, &addresses)) {
            Some(&(_, ticket)) => self.wait(ticket),
            None => Ok(()),
        }
    }

    fn forget_delivered(&mut self) {
        let complete = self.timeline.complete();
        while self.undelivered.pop_front_if(|(_, ticket)| *ticket <= complete).is_some() {}
    }

    /// Submits the open batch between two operations.
    pub fn flush(&mut self) -> DeviceResult<()> {
        self.submit(Occasion::Flush)
    }

    /// For a thread that goes on to wait for the batch.
    pub fn flush_to_wait(&mut self) -> DeviceResult<()> {
        self.submit(Occasion::Wait)
    }

    fn submit(&mut self, occasion: Occasion) -> DeviceResult<()> {
        let Some(mut batch) = self.open.take() else { return Ok(()) };
        self.pipeline = vk::Pipeline::null();
        if let Some(parts) = &mut self.parts {
            return batch.end_recording().map(|()| parts.push((batch, self.pacing.end_part())));
        }
        self.timeline.submit(batch, self.ticket, occasion == Occasion::Wait)?;
        // To deliver a piece of a transfer now would keep the next one from the GPU.
        if occasion != Occasion::Split {
            // The batch was accepted, so a loss that shows now is for the next poll or wait to tell.
            _ = self.timeline.poll();
        }
        let complete = self.timeline.complete();
        self.pacing.submitted(self.ticket, complete);
        self.imports.retain(|_, ticket| *ticket > complete);
        Ok(())
    }

    pub fn flush_if_overdue(&mut self) -> DeviceResult<()> {
        if self.open.is_some() && self.pacing.is_overdue() { self.flush() } else { Ok(()) }
    }

    /// Submits the open batch in the middle of an operation, if it has grown long enough.
    pub fn split_if_due(&mut self) -> DeviceResult<()> {
        let is_due =
            if self.parts.is_some() { self.pacing.is_part_full() } else { self.pacing.is_due() };
        if is_due { self.split() } else { Ok(()) }
    }

    pub fn split(&mut self) -> DeviceResult<()> {
        self.ticket += u64::from(self.open.is_some());
        self.submit(Occasion::Split)
    }

    fn wait(&mut self, ticket: Ticket) -> DeviceResult<()> {
        if ticket > self.timeline.submitted() {
            self.split()?;
        }
        // A slot that was lent for a batch that then failed to open has a ticket yet to be given.
        self.timeline.wait(ticket.min(self.ticket))
    }

    /// Waits for all that has been recorded.
    fn finish(&mut self) -> DeviceResult<()> {
        self.wait(Ticket::MAX)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.parts.is_none() {
            self.timeline.wait_idle();
            // A replay that a batch holds would in turn hold the timeline.
            _ = self.timeline.poll();
        }
    }
}
