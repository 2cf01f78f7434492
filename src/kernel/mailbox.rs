//! A buffer in which one launch leaves word for the runtime.

use std::sync::Arc;

use scoria_interface::Access;
use smallvec::SmallVec;

use crate::Result;
use crate::device::{Memory, Operation, Storage, Use};
use crate::program::{host_span, whole};
use crate::queue::Submission;

pub(super) struct Mailbox {
    storage: Arc<dyn Storage>,
    bytes: u64,
}

impl Mailbox {
    pub fn new(bytes: u64, submission: &mut Submission) -> Result<Self> {
        let storage = submission.timeline().device().allocate(bytes)?;
        submission.timeline().note_release(bytes);
        Ok(Self { storage, bytes })
    }

    /// Sets its first `bytes`.
    pub fn fill(&self, bytes: u64, pattern: [u8; 8], submission: &mut Submission) -> Result<()> {
        submission.submit(Operation::Fill {
            destination: whole(Memory::Device(self.storage.clone())),
            extent: [bytes, 1, 1],
            pattern: SmallVec::from(&pattern),
        })
    }

    pub fn as_use(&self) -> Use {
        let access = Access { read: true, write: true };
        Use { storage: self.storage.clone(), bytes: 0..self.bytes, access }
    }

    /// Gives `reader` the contents when the command is complete. Its error fails the command.
    pub fn deliver(
        self,
        submission: &mut Submission,
        reader: impl FnOnce(&[u8]) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let copy = host_span(vec![0; self.bytes as usize]);
        submission.submit(Operation::Copy {
            source: whole(Memory::Device(self.storage)),
            destination: whole(Memory::Host(copy.clone())),
            extent: [self.bytes, 1, 1],
        })?;
        submission.after_completion(move || {
            // SAFETY: the span owns its bytes, and the one operation that used it is complete.
            reader(unsafe { std::slice::from_raw_parts(copy.start().as_ptr(), copy.bytes()) })
        });
        Ok(())
    }
}
