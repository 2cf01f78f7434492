//! A command buffer, and all that must happen on the host when it has run.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;

use super::clock::Clock;
use super::context::{Context, failure};
use super::fence::Fence;
use super::memory::Buffer;
use super::quirks::Quirks;
use crate::device::host::{self, HostRows};
use crate::device::workers::Workers;
use crate::device::{DeviceError, DeviceResult, Executable, Memory, Ticket, Timing, now};

/// The timestamps that one batch has room for.
const MOST_STAMPS: usize = 512;

const LITTLE_BYTES: u64 = 32 << 20;

/// Where and how any command may write.
const STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::from_raw(
    vk::PipelineStageFlags::COMPUTE_SHADER.as_raw() | vk::PipelineStageFlags::TRANSFER.as_raw(),
);
const WRITES: vk::AccessFlags = vk::AccessFlags::from_raw(
    vk::AccessFlags::SHADER_WRITE.as_raw() | vk::AccessFlags::TRANSFER_WRITE.as_raw(),
);

pub struct Batch {
    context: Arc<Context>,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub fence: Arc<Fence>,
    /// Null until the batch is first timed.
    queries: vk::QueryPool,
    stamps: Vec<(Arc<Timing>, Edge)>,
    pub downloads: Vec<Download>,
    pub memories: Vec<Memory>,
    pub executables: Vec<Arc<dyn Executable>>,
    /// That of its last operation.
    pub ticket: Ticket,
    /// It sets its fence's herald, and has nothing to deliver.
    pub has_herald: bool,
    submitted_at: u64,
}

#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

/// A copy from staging memory to the application's. Both stay valid until the batch is retired.
pub struct Download {
    pub staged: HostRows,
    pub destination: HostRows,
    pub extent: [u64; 3],
}

impl Batch {
    /// A secondary one is recorded once, and is then run by any number of primary ones.
    pub fn new(context: Arc<Context>, level: vk::CommandBufferLevel) -> DeviceResult<Box<Self>> {
        let fence = Fence::new(context.clone())?;
        let create = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(context.adapter.features.family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { context.raw.create_command_pool(&create, None) }
            .map_err(failure("vkCreateCommandPool"))?;
        let mut batch = Box::new(Self {
            context,
            pool,
            commands: vk::CommandBuffer::null(),
            fence,
            queries: vk::QueryPool::null(),
            stamps: Vec::new(),
            downloads: Vec::new(),
            memories: Vec::new(),
            executables: Vec::new(),
            ticket: 0,
            has_herald: false,
            submitted_at: 0,
        });
        let allocate = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: the pool is this batch's alone.
        batch.commands = unsafe { batch.context.raw.allocate_command_buffers(&allocate) }
            .map_err(failure("vkAllocateCommandBuffers"))?[0];
        Ok(batch)
    }

    /// Starts recording a batch that is new or retired.
    pub fn begin(&mut self) -> DeviceResult<()> {
        self.fence.renew()?;
        let device = &self.context.raw;
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the GPU is done with the pool's one command buffer.
        unsafe {
            device
                .reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
                .map_err(failure("vkResetCommandPool"))?;
            device.begin_command_buffer(self.commands, &begin)
        }
        .map_err(failure("vkBeginCommandBuffer"))
    }

    pub fn begin_reusable(context: Arc<Context>) -> DeviceResult<Box<Self>> {
        let batch = Self::new(context, vk::CommandBufferLevel::SECONDARY)?;
        let nothing = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&nothing);
        // SAFETY: the command buffer is new.
        unsafe { batch.context.raw.begin_command_buffer(batch.commands, &begin) }
            .map_err(failure("vkBeginCommandBuffer"))?;
        Ok(batch)
    }

    /// Makes all later commands, in later batches too, wait for all earlier ones.
    pub fn barrier(&mut self) {
        let reads = vk::AccessFlags::SHADER_READ | vk::AccessFlags::TRANSFER_READ;
        self.order_before(STAGES, reads | WRITES);
    }

    fn order_before(&mut self, stages: vk::PipelineStageFlags, access: vk::AccessFlags) {
        let memory = [vk::MemoryBarrier::default().src_access_mask(WRITES).dst_access_mask(access)];
        let (device, flags) = (&self.context.raw, vk::DependencyFlags::empty());
        // SAFETY: the batch is being recorded.
        unsafe {
            device.cmd_pipeline_barrier(self.commands, STAGES, stages, flags, &memory, &[], &[])
        };
    }

    pub fn has_room_to_time(&self, edge: Edge) -> bool {
        self.stamps.len() + usize::from(matches!(edge, Edge::Start)) < MOST_STAMPS
    }

    /// Takes the time at which all earlier commands are done.
    pub fn stamp(&mut self, timing: Arc<Timing>, edge: Edge) -> DeviceResult<()> {
        let device = &self.context.raw;
        if self.queries == vk::QueryPool::null() {
            let create = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(MOST_STAMPS as u32);
            // SAFETY: the pool is new, and `hostQueryReset` is on.
            unsafe {
                self.queries = device
                    .create_query_pool(&create, None)
                    .map_err(failure("vkCreateQueryPool"))?;
                device.reset_query_pool(self.queries, 0, MOST_STAMPS as u32);
            }
        }
        let (stage, query) = (vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.stamps.len() as u32);
        // SAFETY: the batch is being recorded, and the query is in the pool and has been reset.
        unsafe { device.cmd_write_timestamp(self.commands, stage, self.queries, query) };
        self.stamps.push((timing, edge));
        Ok(())
    }

    pub fn end(&mut self, ticket: Ticket, is_awaited: bool) -> DeviceResult<()> {
        // The host reads downloads, imported memory and the fault word.
        let features = &self.context.adapter.features;
        let is_read = !self.downloads.is_empty()
            || features.import_alignment.is_some()
            || features.variant.cuts_loops;
        if is_read {
            self.order_before(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
        }
        self.has_herald = is_awaited && !is_read && self.stamps.is_empty() && self.holds_little();
        if self.has_herald || self.needs_proof() {
            // SAFETY: the batch is being recorded.
            unsafe { self.context.raw.cmd_set_event(self.commands, self.fence.herald, STAGES) };
        }
        self.ticket = ticket;
        if !self.stamps.is_empty() {
            self.submitted_at = now();
        }
        self.end_recording()
    }

    pub fn end_recording(&mut self) -> DeviceResult<()> {
        // SAFETY: the batch is being recorded.
        unsafe { self.context.raw.end_command_buffer(self.commands) }
            .map_err(failure("vkEndCommandBuffer"))
    }

    /// Vulkan lets a lost device signal the fences of batches that never ran.
    fn needs_proof(&self) -> bool {
        !self.context.adapter.features.quirks.contains(Quirks::REPORTS_LOSS)
    }

    /// Its memory may stay held until the application's next command, whenever that is.
    fn holds_little(&self) -> bool {
        let bytes = |memory: &Memory| match memory {
            Memory::Device(storage) => Buffer::of(&**storage).bytes(),
            Memory::Host(span) => span.bytes() as u64,
        };
        self.memories
            .iter()
            .try_fold(LITTLE_BYTES, |left, each| left.checked_sub(bytes(each)))
            .is_some()
    }

    /// Delivers the results of a batch that has run, and lets go of what it used.
    pub fn retire(&mut self, workers: &Workers, clock: &mut Clock) -> DeviceResult<()> {
        if self.needs_proof() && !self.fence.is_heralded()? {
            return Err(DeviceError::Lost("the driver gave up commands that had not run".into()));
        }
        self.deliver_timings(clock)?;
        for Download { staged, destination, extent } in self.downloads.drain(..) {
            // SAFETY: the GPU has filled the staging memory, and the read is not yet complete.
            unsafe { host::copy(workers, staged, destination, extent) };
        }
        self.memories.clear();
        self.executables.clear();
        Ok(())
    }

    fn deliver_timings(&mut self, clock: &mut Clock) -> DeviceResult<()> {
        if self.stamps.is_empty() {
            return Ok(());
        }
        let device = &self.context.raw;
        let mut times = vec![0u64; self.stamps.len()];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the batch has written these queries, and nothing uses them any more.
        unsafe {
            device
                .get_query_pool_results(self.queries, 0, &mut times, flags)
                .map_err(failure("vkGetQueryPoolResults"))?;
            device.reset_query_pool(self.queries, 0, times.len() as u32);
        }
        clock.convert(&mut times, self.submitted_at..=now());
        for ((timing, edge), time) in self.stamps.drain(..).zip(times) {
            match edge {
                Edge::Start => timing.start.store(time, Ordering::Relaxed),
                Edge::End => timing.end.store(time, Ordering::Release),
            }
        }
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: the timeline keeps a batch for as long as the GPU may be running it.
        unsafe {
            self.context.raw.destroy_command_pool(self.pool, None);
            self.context.raw.destroy_query_pool(self.queries, None);
        }
    }
}
