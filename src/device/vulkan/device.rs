//! An open GPU.

use std::sync::Arc;
use std::time::Duration;

use gpu_allocator::MemoryLocation;
use scoria_interface::{Code, KernelInfo, SMALL_BUFFER_BYTES, Variant, VulkanVariant};

use super::batch::{Batch, Edge};
use super::context::Context;
use super::dispatch::{Cut, Plan};
use super::memory::{Buffer, Heap};
use super::quirks::Quirks;
use super::recorder::Recorder;
use super::replay::Replay;
use super::shader::Shader;
use super::timeline::Timeline;
use super::{groups, lifetime};
use crate::device::{
    Device, DeviceError, DeviceResult, Executable, HostSpan, Memory, Operation, RangePart,
    Sequence, Storage, Ticket, Timing,
};
use crate::process::sync::Mutex;

pub struct VulkanDevice {
    recorder: Mutex<Recorder>,
    timeline: Arc<Timeline>,
    heap: Arc<Heap>,
    context: Arc<Context>,
}

impl VulkanDevice {
    pub fn new(context: Arc<Context>) -> DeviceResult<Self> {
        let heap = Heap::new(context.clone())?;
        let timeline = Timeline::new(context.clone(), &heap)?;
        lifetime::wait_at_exit(&timeline);
        let recorder = Mutex::new(Recorder::new(timeline.clone(), &heap));
        Ok(Self { recorder, timeline, heap, context })
    }

    fn submit_each(
        &self,
        sequence: &Sequence,
        timing: Option<Arc<Timing>>,
    ) -> DeviceResult<Ticket> {
        let stamp = |edge| {
            let mut recorder = self.recorder.lock();
            recorder.record(None, |recorder| {
                timing.clone().map_or(Ok(()), |it| recorder.stamp(it, edge))
            })?;
            recorder.commit()
        };
        stamp(Edge::Start)?;
        sequence.operations.iter().try_for_each(|it| self.submit(it.clone(), None).map(drop))?;
        stamp(Edge::End)
    }
}

impl Device for VulkanDevice {
    fn allocate(&self, bytes: u64) -> DeviceResult<Arc<dyn Storage>> {
        let _visit = self.timeline.visit()?;
        let allocate = || self.heap.allocate(bytes, MemoryLocation::GpuOnly);
        let buffer = match allocate() {
            // Unfinished operations may be all that holds some buffers.
            Err(DeviceError::OutOfDeviceMemory(_)) => {
                self.flush()?;
                self.timeline.wait(self.timeline.submitted())?;
                allocate()
            }
            other => other,
        };
        Ok(Arc::new(buffer?))
    }

    fn adopt(&self, host: HostSpan) -> Option<Arc<dyn Storage>> {
        let _visit = self.timeline.visit().ok()?;
        Some(Arc::new(self.heap.import(host)?))
    }

    fn variant(&self, kernel: &KernelInfo, part: &RangePart, largest_buffer: u64) -> Variant {
        let adapter = &self.context.adapter;
        // Work-items that share an invocation would share its allowance of iterations.
        let is_safe = !(adapter.features.variant.cuts_loops && kernel.has_loops);
        let may_interleave =
            groups::interleaving(&adapter.info, kernel, part.extent()).filter(|_| is_safe);
        Variant::Vulkan(VulkanVariant {
            may_interleave,
            small_buffers: largest_buffer <= SMALL_BUFFER_BYTES,
            group_size: groups::is_worth_knowing(kernel).then_some(part.group_size),
            ..adapter.features.variant.clone()
        })
    }

    fn choose_group_size(&self, _kernel: &KernelInfo, global_size: [u64; 3]) -> [u32; 3] {
        groups::dividing(&self.context.adapter.info, global_size)
    }

    fn load(&self, kernel: &KernelInfo, code: &Code) -> DeviceResult<Arc<dyn Executable>> {
        let Code::Vulkan(code) = code else {
            unreachable!("the code is for this device's variant")
        };
        Ok(Arc::new(Shader::new(self.context.clone(), kernel, code)))
    }

    fn prepare(
        &self,
        code: &dyn Executable,
        part: &RangePart,
        local_bytes: u32,
    ) -> DeviceResult<()> {
        let _visit = self.timeline.visit()?;
        let shader = Shader::of(code);
        let cut = Cut::of(shader, part, &self.context.adapter.info);
        shader.pipeline(cut.group_size, local_bytes).map(drop)
    }

    fn specialization_delay(&self) -> Option<Duration> {
        let quirks = self.context.adapter.features.quirks;
        (!quirks.contains(Quirks::TIMES_COMPILATION)).then_some(Duration::ZERO)
    }

    fn submit(
        &self,
        operation: Operation,
        mut timing: Option<Arc<Timing>>,
    ) -> DeviceResult<Ticket> {
        let _visit = self.timeline.visit()?;
        let mut replay = None;
        if let Operation::Replay(sequence) = &operation {
            replay = Replay::of(sequence, &self.timeline, &self.heap)?;
            if replay.is_none() {
                return self.submit_each(sequence, timing);
            }
        }
        let plan = Plan::of(&operation, &self.context.adapter.info)?;
        plan.iter().for_each(|plan| plan.sample(&mut timing));
        let quirks = self.context.adapter.features.quirks;
        if quirks.contains(Quirks::COMPILES_LATE) {
            lifetime::wait_at_thread_end();
        }
        let mut recorder = self.recorder.lock();
        if self.context.adapter.features.import_alignment.is_some() {
            let mut imported =
                operation.storages().filter_map(|used| Buffer::of(&**used).host_addresses());
            imported.try_for_each(|addresses| recorder.will_use_import(addresses))?;
        }
        if let Some(plan) = &plan
            && timing.is_some()
            && quirks.contains(Quirks::TIMES_COMPILATION)
        {
            recorder.record(None, |recorder| recorder.launch_nothing(plan))?;
        }
        recorder.record(timing, |recorder| match replay {
            Some(replay) => recorder.replay(replay),
            None => recorder.add(&operation, plan.as_ref()),
        })?;
        keep_alive(operation, recorder.batch()?);
        recorder.commit()
    }

    fn flush(&self) -> DeviceResult<()> {
        let _visit = lifetime::visit();
        self.timeline.check()?;
        self.recorder.lock().flush()
    }

    fn poll(&self) -> DeviceResult<Ticket> {
        let _visit = lifetime::visit();
        // A program that polls without having flushed still gets its results.
        if let Some(mut recorder) = self.recorder.try_lock() {
            recorder.flush_if_overdue()?;
        }
        self.timeline.poll()
    }

    fn wait(&self, ticket: Ticket) -> DeviceResult<()> {
        let _visit = lifetime::visit();
        if ticket > self.timeline.submitted() {
            self.timeline.check()?;
            self.recorder.lock().flush_to_wait()?;
        } else if let Some(mut recorder) = self.recorder.try_lock() {
            // A thread that holds the lock may be waiting for the GPU itself.
            recorder.flush()?;
        }
        if ticket > self.timeline.complete() {
            self.timeline.check_driver()?;
            self.timeline.prepare();
        }
        self.timeline.wait_for_work(ticket)
    }
}

#[inline]
fn keep_alive(operation: Operation, batch: &mut Batch) {
    match operation {
        Operation::Copy { source, destination, .. } => {
            batch.memories.extend([source.memory, destination.memory]);
        }
        Operation::Fill { destination, .. } => batch.memories.push(destination.memory),
        Operation::Launch(mut launch) => {
            while let Some(used) = launch.uses.pop() {
                batch.memories.push(Memory::Device(used.storage));
            }
            batch.executables.push(launch.executable);
        }
        Operation::Replay(ref sequence) => {
            batch.memories.extend(operation.storages().cloned().map(Memory::Device));
            batch.executables.push(sequence.clone());
        }
        Operation::Native(_) | Operation::Marker => {}
    }
}
