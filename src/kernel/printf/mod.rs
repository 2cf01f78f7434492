//! A launch's printf buffer, and its way to the host's standard output.

mod c_library;
mod format;

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

pub use format::print_records;

use super::mailbox::Mailbox;
use crate::Result;
use crate::platform::ComputeDevice;
use crate::program::Executable;
use crate::queue::Submission;

/// What one launch can print, counted in records. The rest is dropped.
pub const PRINTF_BUFFER_BYTES: u64 = 4 << 20;

/// The bytes claimed so far, and the room for them.
const HEADER_BYTES: u64 = 8;
const WHOLE_BYTES: u64 = HEADER_BYTES + PRINTF_BUFFER_BYTES;

/// With this many buffers in flight, the next launch that prints waits for them.
const MOST_IN_FLIGHT: u64 = 16;

#[derive(Clone)]
pub(super) struct Printer {
    executable: Arc<Executable>,
    data_address: u64,
    /// Where the argument block holds the buffer's address.
    pub offset: u32,
}

impl Printer {
    pub fn new(
        executable: &Arc<Executable>,
        data_address: u64,
        offset: u32,
        device: &ComputeDevice,
    ) -> Result<Self> {
        device.timeline()?.limit_released_bytes(MOST_IN_FLIGHT * WHOLE_BYTES)?;
        Ok(Self { executable: executable.clone(), data_address, offset })
    }

    /// An empty buffer, for the launch that is submitted next.
    pub fn open(&self, submission: &mut Submission) -> Result<Mailbox> {
        let mailbox = Mailbox::new(WHOLE_BYTES, submission)?;
        // No format has the index that the filler spells, so it marks the end of a full buffer.
        mailbox.fill(WHOLE_BYTES, [0xFF; 8], submission)?;
        mailbox.fill(HEADER_BYTES, (PRINTF_BUFFER_BYTES << 32).to_le_bytes(), submission)?;
        Ok(mailbox)
    }

    /// Has the buffer printed when the command is complete.
    pub fn close(self, mailbox: Mailbox, submission: &mut Submission) -> Result<()> {
        mailbox.deliver(submission, move |bytes| {
            if let Err(error) = self.print(bytes) {
                tracing::warn!("a kernel's output is lost: {error}");
            }
            Ok(())
        })
    }

    fn print(&self, buffer: &[u8]) -> io::Result<()> {
        let (header, room) = buffer.split_at(HEADER_BYTES as usize);
        let claimed = u32::from_le_bytes(std::array::from_fn(|index| header[index]));
        let records = &room[..room.len().min(claimed as usize)];
        let mut out = BufWriter::new(c_library::standard_output());
        print_records(self.executable.program(), self.data_address, records, &mut out)?;
        out.flush()
    }
}
