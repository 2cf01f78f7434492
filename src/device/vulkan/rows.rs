//! Rows and slices in the host's memory and in buffers.

use std::ops::Range;

use ash::vk;
use scoria_interface::Access;

use super::hazards::Touch;
use super::memory::Buffer;
use super::ring::Slot;
use crate::device::host::HostRows;
use crate::device::{HostSpan, Region, Storage};

/// Rows and slices from an offset.
#[derive(Clone, Copy)]
pub struct Rows {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// Rows and slices in a Vulkan buffer.
#[derive(Clone, Copy)]
pub struct BufferRows {
    pub buffer: vk::Buffer,
    /// Of the buffer's first byte.
    pub address: u64,
    pub rows: Rows,
}

impl Rows {
    pub fn of(region: &Region) -> Self {
        Self { offset: region.offset, row_pitch: region.row_pitch, slice_pitch: region.slice_pitch }
    }

    pub fn from(self, [x, y, z]: [u64; 3]) -> Self {
        Self { offset: self.offset + x + y * self.row_pitch + z * self.slice_pitch, ..self }
    }

    /// From the first byte of `extent` to its last, in memory that starts at `base`.
    pub fn span(self, base: u64, [bytes, rows, slices]: [u64; 3]) -> Range<u64> {
        base + self.offset..base + self.from([bytes, rows - 1, slices - 1]).offset
    }

    pub fn in_host(self, span: &HostSpan) -> HostRows {
        let start = span.start().as_ptr().wrapping_add(self.offset as usize);
        HostRows { start, row_pitch: self.row_pitch, slice_pitch: self.slice_pitch }
    }

    pub fn host_span(self, span: &HostSpan, extent: [u64; 3]) -> Range<u64> {
        self.span(span.start().addr().get() as u64, extent)
    }

    pub fn in_storage(self, storage: &dyn Storage) -> BufferRows {
        BufferRows { buffer: Buffer::of(storage).raw(), address: storage.address(), rows: self }
    }
}

impl BufferRows {
    pub fn packed(slot: &Slot, [bytes, rows, _]: [u64; 3]) -> Self {
        let rows = Rows { offset: slot.offset, row_pitch: bytes, slice_pitch: bytes * rows };
        Self { buffer: slot.buffer, address: slot.address - slot.offset, rows }
    }

    pub fn from(self, origin: [u64; 3]) -> Self {
        Self { rows: self.rows.from(origin), ..self }
    }

    pub fn touch(self, extent: [u64; 3], access: Access) -> Touch {
        Touch::new(self.rows.span(self.address, extent), access)
    }
}

/// Joins the rows and slices that follow each other without a gap on all `sides`.
pub fn join_rows(mut extent: [u64; 3], sides: &mut [Rows]) -> [u64; 3] {
    for _ in 0..2 {
        let [bytes, rows, slices] = extent;
        if rows == 1 || sides.iter().all(|side| side.row_pitch == bytes) {
            extent = [bytes * rows, slices, 1];
            sides.iter_mut().for_each(|side| side.row_pitch = side.slice_pitch);
        }
    }
    extent
}
