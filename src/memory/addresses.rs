//! The buffers of a context that applications and kernels know by address.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::Buffer;
use crate::process::sync::RwLock;

/// Whose addresses they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressSpace {
    /// The host's, which shared virtual memory has on every device.
    Shared,
    /// Those of the context's device with this index.
    Device(usize),
}

#[derive(Default)]
pub struct Addresses(RwLock<BTreeMap<(AddressSpace, u64), Weak<Buffer>>>);

impl Addresses {
    pub(super) fn insert(&self, space: AddressSpace, start: u64, buffer: &Arc<Buffer>) {
        self.0.write().insert((space, start), Arc::downgrade(buffer));
    }

    /// Another buffer may have taken the address by now.
    pub(super) fn remove(&self, space: AddressSpace, start: u64, buffer: *const Buffer) {
        let map = &mut *self.0.write();
        if map.get(&(space, start)).is_some_and(|known| known.as_ptr() == buffer) {
            map.remove(&(space, start));
        }
    }

    /// The buffer that `address` lies in or just behind, and its offset there. A pointer to shared
    /// memory is an address on any device.
    pub fn find(&self, space: AddressSpace, address: u64) -> Option<(Arc<Buffer>, u64)> {
        self.find_in(space, address).or_else(|| self.find_in(AddressSpace::Shared, address))
    }

    fn find_in(&self, space: AddressSpace, address: u64) -> Option<(Arc<Buffer>, u64)> {
        let map = self.0.read();
        let (&(_, start), buffer) = map.range((space, 0)..=(space, address)).next_back()?;
        let buffer = buffer.upgrade();
        // The last reference may go below, and then it takes the lock.
        drop(map);
        buffer.filter(|buffer| address - start <= buffer.size()).zip(Some(address - start))
    }

    pub(crate) fn all(&self, space: AddressSpace) -> Vec<Arc<Buffer>> {
        self.0
            .read()
            .range((space, 0)..=(space, u64::MAX))
            .filter_map(|(_, it)| it.upgrade())
            .collect()
    }
}
