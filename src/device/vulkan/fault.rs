//! The word that a shader sets when the driver has cut one of its loops short.

use std::sync::Arc;

use gpu_allocator::MemoryLocation;

use super::memory::{Buffer, Heap};
use crate::device::{DeviceError, DeviceResult, Storage};

pub struct FaultWord(Buffer);

impl FaultWord {
    pub fn new(heap: &Arc<Heap>) -> DeviceResult<Self> {
        let buffer = heap.allocate(4, MemoryLocation::GpuToCpu)?;
        // SAFETY: the buffer is new and holds an aligned word.
        unsafe { buffer.mapping().cast::<u32>().write(0) };
        Ok(Self(buffer))
    }

    pub fn address(&self) -> u64 {
        self.0.address()
    }

    /// A fault loses the device, as later commands may already have used the wrong results.
    pub fn check(&self) -> DeviceResult<()> {
        // SAFETY: the word is mapped and aligned. A later shader may be setting it.
        match unsafe { self.0.mapping().cast::<u32>().read_volatile() } {
            0 => Ok(()),
            _ => Err(DeviceError::Lost(
                "the Vulkan driver cut a kernel's loops short after 65,535 iterations; \
                 use the CPU device or lavapipe 26.2"
                    .into(),
            )),
        }
    }
}
