//! A launch's printf buffer, and its way to the host's standard output.

mod format;

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use scoria_interface::Access;
use smallvec::SmallVec;

use crate::Result;
use crate::device::{Memory, Operation, Storage, Use};
use crate::platform::ComputeDevice;
use crate::program::{Executable, host_span, whole};
use crate::queue::Submission;

/// What one launch can print, counted in records. The rest is dropped.
pub const PRINTF_BUFFER_BYTES: u64 = 4 << 20;

/// The bytes claimed so far, and the room for them.
const HEADER_BYTES: u64 = 8;
const WHOLE_BYTES: u64 = HEADER_BYTES + PRINTF_BUFFER_BYTES;

/// With this many buffers in flight, the next launch that prints waits for them.
const MOST_IN_FLIGHT: u64 = 16;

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
    pub fn open(&self, submission: &mut Submission) -> Result<Use> {
        let storage = submission.timeline().device().allocate(WHOLE_BYTES)?;
        submission.timeline().note_release(WHOLE_BYTES);
        // No format has the index that the filler spells, so it marks the end of a full buffer.
        let header = (PRINTF_BUFFER_BYTES << 32).to_le_bytes();
        for (pattern, bytes) in [([0xFF; 8], WHOLE_BYTES), (header, HEADER_BYTES)] {
            submission.submit(Operation::Fill {
                destination: whole(Memory::Device(storage.clone())),
                extent: [bytes, 1, 1],
                pattern: SmallVec::from_slice(&pattern),
            })?;
        }
        Ok(Use { storage, bytes: 0..WHOLE_BYTES, access: Access { read: true, write: true } })
    }

    /// Has `buffer` printed when the command is complete.
    pub fn close(self, buffer: Arc<dyn Storage>, submission: &mut Submission) -> Result<()> {
        let copy = host_span(vec![0; WHOLE_BYTES as usize]);
        submission.submit(Operation::Copy {
            source: whole(Memory::Device(buffer)),
            destination: whole(Memory::Host(copy.clone())),
            extent: [WHOLE_BYTES, 1, 1],
        })?;
        submission.after_completion(move || {
            // SAFETY: the span owns its bytes, and the one operation that used it is complete.
            let bytes = unsafe { std::slice::from_raw_parts(copy.start().as_ptr(), copy.bytes()) };
            if let Err(error) = self.print(bytes) {
                tracing::warn!("a kernel's output is lost: {error}");
            }
        });
        Ok(())
    }

    fn print(&self, buffer: &[u8]) -> io::Result<()> {
        let (header, room) = buffer.split_at(HEADER_BYTES as usize);
        let claimed = u32::from_le_bytes(std::array::from_fn(|index| header[index]));
        let records = &room[..room.len().min(claimed as usize)];
        let mut out = BufWriter::new(HostStdout);
        format::print(self.executable.program(), self.data_address, records, &mut out)?;
        out.flush()
    }
}

/// The C library's `stdout`, so that a kernel's text keeps its place among the host's own.
struct HostStdout;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

impl Write for HostStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the bytes are readable, and the stream has a lock of its own.
        Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) })
    }

    fn flush(&mut self) -> io::Result<()> {
        // SAFETY: the stream has a lock of its own.
        match unsafe { libc::fflush(stdout) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
