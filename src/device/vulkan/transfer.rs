//! Copies within the device, and between it and the host.
//!
//! A write copies the application's memory to staging memory as it is recorded, and a read copies
//! it back when its batch is retired. Large ones go in pieces, so that the host's copies overlap
//! the GPU's; one that is larger than the staging ring keeps its caller until the rest fits.

use std::ops::Range;

use ash::vk;
use scoria_interface::Access;

use super::batch::Download;
use super::boxes::{Piece, pieces, volume};
use super::hazards::{READ, Touch, WRITE};
use super::memory::Buffer;
use super::recorder::{Purpose, Recorder};
use super::ring::Slot;
use crate::device::host::{self, HostRows};
use crate::device::{DeviceResult, HostSpan, Memory, Region, Storage};

/// Writes up to this size ride in the command buffer.
const LARGEST_INLINE_BYTES: u64 = 4 << 10;

/// A transfer is cut into about this many pieces, within these sizes.
const PIECES: u64 = 4;
const SMALLEST_PIECE_BYTES: u64 = 512 << 10;
const LARGEST_PIECE_BYTES: u64 = 8 << 20;

/// The rows in one Vulkan copy command.
const MOST_ROWS: u64 = 4096;

const ANY_SIDES: [u64; 3] = [u64::MAX; 3];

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
    address: u64,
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

fn staged_pieces(extent: [u64; 3]) -> impl Iterator<Item = Piece> {
    let bytes = (volume(extent) / PIECES).next_power_of_two();
    pieces(extent, ANY_SIDES, bytes.clamp(SMALLEST_PIECE_BYTES, LARGEST_PIECE_BYTES))
}

impl Recorder {
    pub fn copy(&mut self, from: &Region, to: &Region, extent: [u64; 3]) -> DeviceResult<()> {
        let mut sides = [Rows::of(from), Rows::of(to)];
        let extent = join_rows(extent, &mut sides);
        let [source, destination] = sides;
        match (&from.memory, &to.memory) {
            (Memory::Device(from), Memory::Device(to)) => self.copy_on_device(
                source.in_storage(&**from),
                destination.in_storage(&**to),
                extent,
            ),
            (Memory::Host(from), Memory::Device(to)) => {
                self.await_delivery(source.host_span(from, extent))?;
                self.write(from, source, destination.in_storage(&**to), extent)
            }
            (Memory::Device(from), Memory::Host(to)) => {
                self.read(source.in_storage(&**from), to, destination, extent)?;
                self.will_deliver(destination.host_span(to, extent));
                Ok(())
            }
            (Memory::Host(from), Memory::Host(to)) => {
                self.await_delivery(source.host_span(from, extent))?;
                self.await_delivery(destination.host_span(to, extent))?;
                let (source, destination) = (source.in_host(from), destination.in_host(to));
                // SAFETY: the spans are valid, and no earlier operation will touch them again.
                unsafe { host::copy(&self.timeline.workers, source, destination, extent) };
                Ok(())
            }
        }
    }

    pub fn copy_on_device(
        &mut self,
        source: BufferRows,
        destination: BufferRows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        self.touch([source.touch(extent, READ), destination.touch(extent, WRITE)].into_iter())?;
        self.record_copy(source, destination, extent)
    }

    fn write(
        &mut self,
        host: &HostSpan,
        source: Rows,
        destination: BufferRows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        self.touch([destination.touch(extent, WRITE)].into_iter())?;
        if let [bytes @ ..=LARGEST_INLINE_BYTES, 1, 1] = extent
            && (bytes | destination.rows.offset).is_multiple_of(4)
        {
            let commands = self.batch()?.commands;
            let (buffer, offset) = (destination.buffer, destination.rows.offset);
            // SAFETY: the span is valid, and the range is aligned and within the buffer.
            unsafe {
                let data = std::slice::from_raw_parts(source.in_host(host).start, bytes as usize);
                self.timeline.context.raw.cmd_update_buffer(commands, buffer, offset, data);
            }
            return Ok(());
        }
        for Piece { origin, extent } in staged_pieces(extent) {
            self.split_between(origin)?;
            let slot = self.borrow(Purpose::Staging, volume(extent))?;
            let (source, staged) =
                (source.from(origin).in_host(host), HostRows::packed(slot.host, extent));
            // SAFETY: the span is valid, and the slot is ours and holds the piece.
            unsafe { host::copy(&self.timeline.workers, source, staged, extent) };
            self.record_copy(BufferRows::packed(&slot, extent), destination.from(origin), extent)?;
        }
        Ok(())
    }

    fn read(
        &mut self,
        source: BufferRows,
        host: &HostSpan,
        destination: Rows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        self.touch([source.touch(extent, READ)].into_iter())?;
        for Piece { origin, extent } in staged_pieces(extent) {
            self.split_between(origin)?;
            let slot = self.borrow(Purpose::Staging, volume(extent))?;
            self.record_copy(source.from(origin), BufferRows::packed(&slot, extent), extent)?;
            self.batch()?.downloads.push(Download {
                staged: HostRows::packed(slot.host, extent),
                destination: destination.from(origin).in_host(host),
                extent,
            });
        }
        Ok(())
    }

    /// Gives each piece a batch of its own, so that one is copied while the next is staged.
    fn split_between(&mut self, origin: [u64; 3]) -> DeviceResult<()> {
        if origin == [0; 3] { Ok(()) } else { self.split() }
    }

    /// Records a copy that needs no barrier, all in the open batch.
    pub fn record_copy(
        &mut self,
        source: BufferRows,
        destination: BufferRows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        self.pacing.add_bytes(volume(extent));
        let mut sides = [source.rows, destination.rows];
        let [size, rows, slices] = join_rows(extent, &mut sides);
        let commands = self.batch()?.commands;
        for Piece { origin, extent } in pieces([1, rows, slices], ANY_SIDES, MOST_ROWS) {
            let regions: Vec<_> = host::runs(extent, 0..volume(extent))
                .map(|(row, _)| sides.map(|side| side.from(origin).from(row).offset))
                .map(|[src_offset, dst_offset]| vk::BufferCopy { src_offset, dst_offset, size })
                .collect();
            regions.iter().skip(1).for_each(|_| self.pacing.add_command());
            let device = &self.timeline.context.raw;
            // SAFETY: the rows are within their buffers, and the two sides share no byte.
            unsafe {
                device.cmd_copy_buffer(commands, source.buffer, destination.buffer, &regions)
            };
        }
        Ok(())
    }
}
