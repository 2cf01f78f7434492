//! Fills. Vulkan can repeat only an aligned word, so other patterns are spread by copies.

use super::boxes::{ANY_SIDES, Piece, pieces};
use super::hazards::WRITE;
use super::recorder::{Purpose, Recorder};
use super::rows::{BufferRows, Rows, join_rows};
use crate::device::host::{self, HostRows};
use crate::device::{DeviceResult, Memory, Region};

/// The host writes this much of a pattern, and the GPU doubles it from there.
const SEED_BYTES: u64 = 64 << 10;

/// For one command, so that no driver meets a size past 32 bits.
const LONGEST_FILL: u64 = 1 << 30;

impl Recorder {
    pub fn fill(&mut self, region: &Region, extent: [u64; 3], pattern: &[u8]) -> DeviceResult<()> {
        let mut sides = [Rows::of(region)];
        let extent = join_rows(extent, &mut sides);
        let [rows] = sides;
        match &region.memory {
            Memory::Device(storage) => {
                let destination = rows.in_storage(&**storage);
                self.fill_row(destination, extent[0], pattern)?;
                self.repeat_row(destination, extent)
            }
            Memory::Host(span) => {
                self.await_host(rows.host_span(span, extent))?;
                // SAFETY: the span is valid, and no earlier operation will touch it again.
                unsafe { host::fill(&self.timeline.workers, rows.in_host(span), extent, pattern) };
                Ok(())
            }
        }
    }

    fn fill_row(&mut self, row: BufferRows, bytes: u64, pattern: &[u8]) -> DeviceResult<()> {
        self.touch([row.touch([bytes, 1, 1], WRITE)].into_iter())?;
        let at = |index: u64| pattern[index as usize % pattern.len()];
        if (4..pattern.len() as u64).all(|index| at(index) == at(index - 4)) {
            let head = (row.rows.offset.wrapping_neg() % 4).min(bytes);
            let words = (bytes - head) & !3;
            let word = [0, 1, 2, 3].map(|index| at(head + index));
            self.seed(row, head, pattern)?;
            self.fill_words(row.from([head, 0, 0]), words, u32::from_ne_bytes(word))?;
            return self.seed(row.from([head + words, 0, 0]), bytes - head - words, &word);
        }
        let mut filled = bytes.min(SEED_BYTES);
        self.seed(row, filled, pattern)?;
        while filled < bytes {
            let more = filled.min(bytes - filled);
            self.copy_on_device(row, row.from([filled, 0, 0]), [more, 1, 1])?;
            filled += more;
        }
        Ok(())
    }

    fn fill_words(&mut self, row: BufferRows, bytes: u64, word: u32) -> DeviceResult<()> {
        for Piece { origin, extent: [bytes, ..] } in pieces([bytes, 1, 1], ANY_SIDES, LONGEST_FILL)
        {
            let row = row.from(origin);
            self.pacing.add_bytes(bytes);
            let commands = self.batch()?.commands;
            let device = &self.timeline.context.raw;
            // SAFETY: the range is aligned and within the buffer.
            unsafe { device.cmd_fill_buffer(commands, row.buffer, row.rows.offset, bytes, word) };
        }
        Ok(())
    }

    /// Writes the first `bytes` of the repeated pattern through staging memory.
    fn seed(&mut self, row: BufferRows, bytes: u64, pattern: &[u8]) -> DeviceResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        let whole = [bytes.next_multiple_of(pattern.len() as u64), 1, 1];
        let slot = self.borrow(Purpose::Staging, whole[0])?;
        // SAFETY: the slot is ours and is large enough.
        unsafe {
            host::fill(&self.timeline.workers, HostRows::packed(slot.host, whole), whole, pattern)
        };
        self.record_copy(BufferRows::packed(&slot, whole), row, [bytes, 1, 1])
    }

    /// Copies the first row of `extent` to the others.
    fn repeat_row(&mut self, first: BufferRows, extent: [u64; 3]) -> DeviceResult<()> {
        let [bytes, rows, slices] = extent;
        let mut source = first;
        source.rows.row_pitch = 0;
        source.rows.slice_pitch = 0;
        if rows > 1 {
            self.copy_on_device(source, first.from([0, 1, 0]), [bytes, rows - 1, 1])?;
        }
        if slices > 1 {
            self.copy_on_device(source, first.from([0, 0, 1]), [bytes, rows, slices - 1])?;
        }
        Ok(())
    }
}
