//! Memory that both the host and the GPU see, lent out until a ticket is complete.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::memory::{Buffer, Heap};
use crate::device::{DeviceResult, Storage, Ticket};

/// Slots start on cache lines of their own.
const SLOT_ALIGNMENT: u64 = 256;

/// Small transfers never pay for pinning a large chunk.
const SMALLEST_CHUNK_BYTES: u64 = 256 << 10;

/// A ring of chunks, which grows when its oldest chunk is still in use.
pub struct Ring {
    heap: Arc<Heap>,
    location: MemoryLocation,
    /// The ring stops growing at this size.
    capacity: u64,
    /// The oldest first. Slots are cut from the last.
    chunks: VecDeque<Chunk>,
}

struct Chunk {
    buffer: Buffer,
    used: u64,
    busy_until: Ticket,
}

pub struct Slot {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
    pub host: *mut u8,
}

pub enum Loan {
    Granted(Slot),
    /// The ring is full until this ticket is complete.
    After(Ticket),
}

impl Ring {
    pub fn new(heap: Arc<Heap>, location: MemoryLocation, capacity: u64) -> Self {
        Self { heap, location, capacity, chunks: VecDeque::new() }
    }

    pub fn lift_capacity(&mut self) {
        self.capacity = u64::MAX;
    }

    /// Lends `bytes` until `ticket` is complete. `complete` is the latest ticket that is.
    pub fn lend(&mut self, bytes: u64, ticket: Ticket, complete: Ticket) -> DeviceResult<Loan> {
        let bytes = bytes.next_multiple_of(SLOT_ALIGNMENT);
        loop {
            if let Some(chunk) = self.chunks.back_mut() {
                if chunk.busy_until <= complete {
                    chunk.used = 0;
                }
                if chunk.used + bytes <= chunk.buffer.bytes() {
                    return Ok(Loan::Granted(chunk.cut(bytes, ticket)));
                }
            }
            let size: u64 = self.chunks.iter().map(|chunk| chunk.buffer.bytes()).sum();
            match self.chunks.pop_front_if(|oldest| oldest.busy_until <= complete) {
                Some(free) if free.buffer.bytes() >= bytes => self.chunks.push_back(free),
                Some(_too_small) => {}
                None if size >= self.capacity => return Ok(Loan::After(self.chunks[0].busy_until)),
                None => {
                    let bytes = bytes.next_power_of_two().max(SMALLEST_CHUNK_BYTES);
                    let buffer = self.heap.allocate(bytes, self.location)?;
                    self.chunks.push_back(Chunk { buffer, used: 0, busy_until: 0 });
                }
            }
        }
    }
}

impl Chunk {
    fn cut(&mut self, bytes: u64, ticket: Ticket) -> Slot {
        let offset = self.used;
        self.used += bytes;
        self.busy_until = ticket;
        Slot {
            buffer: self.buffer.raw(),
            offset,
            address: self.buffer.address() + offset,
            host: self.buffer.mapping().wrapping_add(offset as usize),
        }
    }
}
