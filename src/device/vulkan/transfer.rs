//! Copies between the device and the host.
//!
//! A write copies the application's memory to staging memory as it is recorded, and a read copies
//! it back when its batch is retired. Large ones go in pieces, so that the host's copies overlap
//! the GPU's; one that is larger than the staging ring keeps its caller until the rest fits.

use super::batch::Download;
use super::boxes::{ANY_SIDES, Piece, pieces, volume};
use super::hazards::{READ, WRITE};
use super::recorder::{Purpose, Recorder};
use super::rows::{BufferRows, Rows, join_rows};
use crate::device::host::{self, HostRows};
use crate::device::{DeviceResult, HostSpan, Memory, Region};

/// Writes up to this size ride in the command buffer.
const LARGEST_INLINE_BYTES: u64 = 4 << 10;

/// A transfer is cut into about this many pieces, within these sizes.
const PIECES: u64 = 8;
const SMALLEST_PIECE_BYTES: u64 = 512 << 10;
const LARGEST_PIECE_BYTES: u64 = 8 << 20;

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
                self.await_host(source.host_span(from, extent))?;
                self.write(from, source, destination.in_storage(&**to), extent)
            }
            (Memory::Device(from), Memory::Host(to)) => {
                self.read(source.in_storage(&**from), to, destination, extent)?;
                self.will_deliver(destination.host_span(to, extent));
                Ok(())
            }
            (Memory::Host(from), Memory::Host(to)) => {
                self.await_host(source.host_span(from, extent))?;
                self.await_host(destination.host_span(to, extent))?;
                let (source, destination) = (source.in_host(from), destination.in_host(to));
                // SAFETY: the spans are valid, and no earlier operation will touch them again.
                unsafe { host::copy(&self.timeline.workers, source, destination, extent) };
                Ok(())
            }
        }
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
}
