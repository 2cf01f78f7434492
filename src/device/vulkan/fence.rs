//! The signal that a batch has run.
//!
//! One timeline semaphore could serve all batches, but NVIDIA's driver takes an interrupt each time
//! that one is signalled. In a virtual machine that stalls a core for 30 µs.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::context::{Context, failure};
use crate::device::DeviceResult;

pub struct Fence {
    context: Arc<Context>,
    pub raw: vk::Fence,
    /// A batch may set this as its last command, which the host sees a microsecond sooner. It says
    /// that the work is done, but not that its writes are visible or its objects free.
    pub herald: vk::Event,
}

impl Fence {
    pub fn new(context: Arc<Context>) -> DeviceResult<Arc<Self>> {
        let mut fence = Self { context, raw: vk::Fence::null(), herald: vk::Event::null() };
        let device = &fence.context.raw;
        // SAFETY: the device is alive.
        unsafe {
            fence.raw =
                device.create_fence(&Default::default(), None).map_err(failure("vkCreateFence"))?;
            fence.herald =
                device.create_event(&Default::default(), None).map_err(failure("vkCreateEvent"))?;
        }
        Ok(Arc::new(fence))
    }

    /// Makes it ready for another submission. A thread that still waits keeps the old one.
    pub fn renew(self: &mut Arc<Self>) -> DeviceResult<()> {
        let Some(Self { context, raw, herald }) = Arc::get_mut(self) else {
            return Self::new(self.context.clone()).map(|new| *self = new);
        };
        // SAFETY: its batch has run, and no other thread has it.
        unsafe {
            context.raw.reset_event(*herald).map_err(failure("vkResetEvent"))?;
            context.raw.reset_fences(&[*raw]).map_err(failure("vkResetFences"))
        }
    }

    pub fn is_heralded(&self) -> DeviceResult<bool> {
        // SAFETY: the event is this device's.
        unsafe { self.context.raw.get_event_status(self.herald) }
            .map_err(failure("vkGetEventStatus"))
    }

    pub fn is_signalled(&self) -> DeviceResult<bool> {
        // SAFETY: the fence is this device's.
        unsafe { self.context.raw.get_fence_status(self.raw) }.map_err(failure("vkGetFenceStatus"))
    }

    /// Sleeps until it is signalled or `timeout` passes.
    pub fn block(&self, timeout: Duration) -> DeviceResult<()> {
        // SAFETY: the fence is this device's.
        match unsafe {
            self.context.raw.wait_for_fences(&[self.raw], true, timeout.as_nanos() as u64)
        } {
            Ok(()) | Err(vk::Result::TIMEOUT) => Ok(()),
            Err(result) => Err(failure("vkWaitForFences")(result)),
        }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: a batch keeps its fence for as long as the GPU may be running it.
        unsafe {
            self.context.raw.destroy_fence(self.raw, None);
            self.context.raw.destroy_event(self.herald, None);
        }
    }
}
