//! Buffers that applications and kernels know by address: shared virtual memory, and pinned ones.

use std::sync::Arc;

use super::{Backing, Buffer};
use crate::context::Context;
use crate::device::HostSpan;
use crate::memory::{AddressSpace, MemoryFlags};
use crate::{Result, ensure};

impl Buffer {
    /// `None` if `span` is other memory.
    pub(super) fn over_shared_memory(
        context: &Arc<Context>,
        flags: MemoryFlags,
        span: &HostSpan,
    ) -> Result<Option<Arc<Self>>> {
        let address = span.start().as_ptr().expose_provenance();
        let found = context.addresses().find(AddressSpace::Shared, address as u64);
        let Some((shared, offset)) = found.filter(|(shared, offset)| *offset < shared.size) else {
            return Ok(None);
        };
        let bytes = offset..offset + span.bytes() as u64;
        ensure!(bytes.end <= shared.size, InvalidBufferSize, "the buffer leaves its shared memory");
        Ok(Some(Self::with(Backing::Parent(shared), context.clone(), flags, bytes, Some(address))))
    }

    /// An allocation of shared virtual memory, and its pointer. `room` is at least `size`.
    pub(in crate::memory) fn shared(
        context: Arc<Context>,
        size: u64,
        room: u64,
    ) -> Result<(Arc<Self>, u64)> {
        // A device that can work in place then does.
        let mut buffer = Self::new(context, MemoryFlags::ALLOC_HOST_PTR, room, None)?;
        Arc::get_mut(&mut buffer).expect("the buffer is new").size = size;
        let start = buffer.replicas().lock().host_span(&buffer.context)?.start();
        let start = start.as_ptr().expose_provenance() as u64;
        buffer.publish(vec![(AddressSpace::Shared, start)]);
        Ok((buffer, start))
    }

    /// Gives it its place on each device, where kernels can then reach it by address.
    pub fn pin(self: &Arc<Self>) -> Result<()> {
        if self.root().is_known_by_address() {
            return Ok(());
        }
        let address = |index| Ok((AddressSpace::Device(index), self.address_on(index)?));
        self.publish((0..self.context.devices().len()).map(address).collect::<Result<_>>()?);
        Ok(())
    }

    fn publish(self: &Arc<Self>, addresses: Vec<(AddressSpace, u64)>) {
        for &(space, start) in self.addresses.get_or_init(|| addresses) {
            self.context.addresses().insert(space, start, self);
        }
    }

    pub(crate) fn is_known_by_address(&self) -> bool {
        self.addresses.get().is_some()
    }

    /// Its pointer, if it is an allocation of shared virtual memory.
    pub fn shared_address(&self) -> Option<u64> {
        let &(space, start) = self.addresses.get()?.first()?;
        (space == AddressSpace::Shared).then_some(start)
    }

    /// The address by which the application knows a pinned buffer on a device.
    pub fn pointer_on(self: &Arc<Self>, device_index: usize) -> Result<u64> {
        let shared = self.root().shared_address();
        shared.map_or_else(|| self.address_on(device_index), |start| Ok(start + self.origin))
    }

    /// Where its first byte lies on a device, for good.
    pub(crate) fn address_on(&self, device_index: usize) -> Result<u64> {
        let mut replicas = self.replicas().lock();
        replicas.place_on(&self.context, device_index)?;
        Ok(replicas.storage_on(device_index).address() + self.origin)
    }
}
