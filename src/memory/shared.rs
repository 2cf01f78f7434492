//! Shared virtual memory. An allocation is a buffer, and its pointer is the host's replica.

use std::collections::HashMap;
use std::sync::Arc;

use scoria_interface::LARGEST_ALIGNMENT;

use super::{AddressSpace, Buffer};
use crate::context::Context;
use crate::process::sync::Mutex;
use crate::{Result, ensure, error};

/// Owns the allocations of a context until they are freed.
pub struct SharedMemory {
    context: Arc<Context>,
    allocations: Mutex<HashMap<u64, Arc<Buffer>>>,
}

impl SharedMemory {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, allocations: Mutex::default() }
    }

    /// An `alignment` of 0 stands for the largest.
    pub fn allocate(&self, bytes: u64, alignment: u32, is_fine_grained: bool) -> Result<u64> {
        ensure!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= LARGEST_ALIGNMENT,
            InvalidValue,
            "the alignment {alignment} is not a power of two up to {LARGEST_ALIGNMENT}"
        );
        ensure!(bytes > 0, InvalidBufferSize, "an allocation cannot be empty");
        // The spare byte keeps a pointer just behind it out of the next allocation.
        let mut room = bytes.saturating_add(1);
        for info in self.context.devices().iter().map(|device| device.info()) {
            let (name, largest) = (&info.name, info.largest_allocation);
            let is_able = info.shares_host_memory || !is_fine_grained;
            ensure!(is_able, InvalidValue, "{name} has no fine-grained shared memory");
            ensure!(
                bytes <= largest,
                InvalidBufferSize,
                "{name} allocates {largest} bytes at most"
            );
            room = room.min(largest);
        }
        let (buffer, start) = Buffer::shared(self.context.clone(), bytes, room)?;
        self.allocations.lock().insert(start, buffer);
        Ok(start)
    }

    /// Commands in flight keep the memory for as long as they need it.
    pub fn free(&self, start: u64) -> Result<()> {
        let buffer = self.allocations.lock().remove(&start);
        let unknown = || error!(InvalidValue, "{start:#x} is not an allocation of shared memory");
        let buffer = buffer.ok_or_else(unknown)?;
        self.context.addresses().remove(AddressSpace::Shared, start, Arc::as_ptr(&buffer));
        buffer.release();
        Ok(())
    }

    /// The allocation that holds `bytes` from `address`, and their offset. `None` for other memory.
    pub fn find(&self, address: u64, bytes: u64) -> Result<Option<(Arc<Buffer>, u64)>> {
        let found = self.context.addresses().find(AddressSpace::Shared, address);
        let found = found.filter(|(buffer, offset)| *offset < buffer.size());
        let fits = found.as_ref().is_none_or(|(buffer, offset)| bytes <= buffer.size() - offset);
        ensure!(fits, InvalidValue, "{bytes} bytes from {address:#x} leave their allocation");
        Ok(found)
    }
}
