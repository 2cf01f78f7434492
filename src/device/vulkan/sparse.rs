//! A buffer that is larger than one allocation, made of several by sparse binding.

use ash::vk;
use gpu_allocator::vulkan::Allocation;

use super::context::{Context, failure};
use super::fence::Fence;
use super::instance::Gpu;
use crate::device::DeviceResult;
use std::sync::Arc;
use std::time::Duration;

/// The largest sparse buffer, if a queue of this family can bind one.
pub fn largest_buffer(gpu: &Gpu, family: u32) -> Option<u64> {
    let flags = gpu.families[family as usize].queue_flags;
    let can_bind = gpu.basic_features().sparse_binding == vk::TRUE
        && flags.contains(vk::QueueFlags::SPARSE_BINDING);
    can_bind.then_some(gpu.basics.limits.sparse_address_space_size / 2)
}

/// Lays `pieces` end to end in `buffer`, and waits for that.
pub fn bind(context: &Arc<Context>, buffer: vk::Buffer, pieces: &[Allocation]) -> DeviceResult<()> {
    let mut end = 0;
    let bind = |piece: &Allocation| {
        end += piece.size();
        vk::SparseMemoryBind::default()
            .resource_offset(end - piece.size())
            .size(piece.size())
            // SAFETY: the memory is only bound, and is freed through the allocator.
            .memory(unsafe { piece.memory() })
            .memory_offset(piece.offset())
    };
    let binds: Vec<_> = pieces.iter().map(bind).collect();
    let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(&binds)];
    let (request, fence) =
        (vk::BindSparseInfo::default().buffer_binds(&buffers), Fence::new(context.clone())?);
    // SAFETY: the queue is locked, and the pieces meet the buffer's requirements.
    unsafe { context.raw.queue_bind_sparse(*context.queue.lock(), &[request], fence.raw) }
        .map_err(failure("vkQueueBindSparse"))?;
    while !fence.is_signalled()? {
        fence.block(Duration::from_secs(1))?;
    }
    Ok(())
}
