//! Which commands must wait for earlier ones.
//!
//! Vulkan lets the commands between two barriers overlap. A command needs a barrier before it if
//! it writes what one of those reads or writes, or reads what one of them writes. Memory is named
//! by device address, which tells buffers apart and lets parts of one buffer overlap in time.

use std::ops::Range;

use scoria_interface::Access;

use crate::device::overlap;

pub const READ: Access = Access { read: true, write: false };
pub const WRITE: Access = Access { read: false, write: true };

/// Past this many ranges a barrier is cheaper than the search.
const MOST_RANGES: usize = 128;

#[derive(Clone, Debug)]
pub struct Touch {
    addresses: Range<u64>,
    access: Access,
}

impl Touch {
    pub const EVERYTHING: Self = Self { addresses: 0..u64::MAX, access: WRITE };

    /// Widens to whole words, as a shader may store a byte by updating its word.
    pub fn new(addresses: Range<u64>, access: Access) -> Self {
        Self { addresses: addresses.start & !3..addresses.end.next_multiple_of(4), access }
    }
}

/// What the commands since the last barrier touch.
#[derive(Default)]
pub struct Hazards {
    reads: Vec<Range<u64>>,
    writes: Vec<Range<u64>>,
}

impl Hazards {
    /// Adds a command. True if it needs a barrier before it.
    pub fn add(&mut self, touches: impl Iterator<Item = Touch> + Clone) -> bool {
        let barrier = self.reads.len() + self.writes.len() > MOST_RANGES
            || touches.clone().any(|touch| self.conflicts(&touch));
        if barrier {
            self.clear();
        }
        for Touch { addresses, access } in touches {
            if access.write {
                self.writes.push(addresses);
            } else if access.read && !self.reads.contains(&addresses) {
                self.reads.push(addresses);
            }
        }
        barrier
    }

    /// Forgets all commands, after a barrier or when they have run.
    pub fn clear(&mut self) {
        self.reads.clear();
        self.writes.clear();
    }

    fn conflicts(&self, Touch { addresses, access }: &Touch) -> bool {
        let meets = |earlier: &[Range<u64>]| earlier.iter().any(|range| overlap(range, addresses));
        (access.read || access.write) && meets(&self.writes) || access.write && meets(&self.reads)
    }
}
