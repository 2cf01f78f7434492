//! What a command does with a buffer, and what that asks of the buffer's replicas.

use std::ops::Range;
use std::sync::Arc;

use scoria_interface::Access;

use super::Buffer;
use super::replicas::{HOST, Replicas};
use crate::device::{Use, overlap};
use crate::queue::{Event, Submission};
use crate::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intent {
    /// The device works on the bytes. Those that it does not write keep their values.
    Access(Access),
    /// The device writes every byte.
    Overwrite,
    /// The host will read the bytes.
    ReadOnHost,
    /// The host will write every byte.
    ReserveOnHost,
    /// The host has written the bytes. They go to the device now, or when they are next needed.
    WrittenOnHost { upload: bool },
    /// The buffer only has to outlast the command.
    Hold,
}

impl Intent {
    pub const READ: Self = Self::Access(Access { read: true, write: false });
    pub const WRITE: Self = Self::Access(Access { read: false, write: true });
    pub const READ_WRITE: Self = Self::Access(Access { read: true, write: true });

    /// What the device does, if anything.
    fn device_access(self) -> Option<Access> {
        match self {
            Self::Access(access) => Some(access),
            Self::Overwrite => Some(Access { read: false, write: true }),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct BufferUse {
    pub(crate) buffer: Arc<Buffer>,
    /// Counted from the start of the allocation, which for a sub-buffer is its parent's.
    bytes: Range<u64>,
    intent: Intent,
}

impl BufferUse {
    pub fn whole(buffer: Arc<Buffer>, intent: Intent) -> Self {
        Self { bytes: buffer.origin()..buffer.origin() + buffer.size(), buffer, intent }
    }

    pub fn of_bytes(buffer: &Arc<Buffer>, bytes: Range<u64>, intent: Intent) -> Result<Self> {
        let (origin, size) = (buffer.origin(), buffer.size());
        ensure!(bytes.end <= size, InvalidValue, "bytes {bytes:?} lie outside the object's {size}");
        Ok(Self { buffer: buffer.clone(), bytes: origin + bytes.start..origin + bytes.end, intent })
    }

    /// No bytes that are written are part of another use.
    pub fn are_separate(uses: &[Self]) -> bool {
        let writes = |used: &Self| used.intent.device_access().is_some_and(|access| access.write);
        let mut written = uses.iter().filter(|used| writes(used));
        written.all(|one| uses.iter().all(|other| std::ptr::eq(one, other) || !one.overlaps(other)))
    }

    /// Two buffers can also lie in the same memory of the application's.
    fn overlaps(&self, other: &Self) -> bool {
        let on_host = |used: &Self| {
            let start = used.buffer.host_address()? as u64;
            Some(start..start + used.buffer.size())
        };
        match on_host(self).zip(on_host(other)) {
            Some((a, b)) => overlap(&a, &b),
            None => {
                self.buffer.shares_memory_with(&other.buffer) && overlap(&self.bytes, &other.bytes)
            }
        }
    }

    /// Equal for uses that ask the same of the same buffer.
    pub(crate) fn identity(&self) -> (*const Buffer, Range<u64>, Intent) {
        (Arc::as_ptr(&self.buffer), self.bytes.clone(), self.intent)
    }

    /// Where [`prepare`](Self::prepare) will always say that a device finds the bytes.
    pub(crate) fn place_on(&self, device_index: usize) -> Result<Use> {
        let context = self.buffer.context();
        self.buffer.check_alignment(&context.devices()[device_index])?;
        let mut replicas = self.buffer.replicas().lock();
        replicas.place_on(context, device_index)?;
        Ok(self.on_device(&replicas, device_index, self.intent.device_access().unwrap_or_default()))
    }

    fn on_device(&self, replicas: &Replicas, device_index: usize, access: Access) -> Use {
        Use {
            storage: replicas.storage_on(device_index).clone(),
            bytes: self.bytes.clone(),
            access,
        }
    }

    /// Starts the copies that the command needs, and tells where its device finds the bytes. The
    /// command cannot be submitted until the events added to `unmet` are complete.
    pub(crate) fn prepare(
        &self,
        device_index: usize,
        submission: &mut Submission,
        unmet: &mut Vec<Arc<Event>>,
    ) -> Result<Option<Use>> {
        let (context, bytes) = (&**self.buffer.context(), &self.bytes);
        self.buffer.check_alignment(&context.devices()[device_index])?;
        let mut replicas = self.buffer.replicas().lock();
        let place = match self.intent {
            Intent::Access(_) | Intent::Overwrite | Intent::WrittenOnHost { upload: true } => {
                replicas.place_on(context, device_index)?
            }
            _ => HOST,
        };
        match self.intent {
            _ if bytes.is_empty() => {}
            // A kernel's pointer that is neither read nor written needs only an address.
            Intent::Hold | Intent::Access(Access { read: false, write: false }) => {}
            Intent::Overwrite if place != HOST => {}
            Intent::Overwrite | Intent::ReserveOnHost => {
                replicas.await_downloads(bytes, submission, unmet)
            }
            Intent::Access(_) | Intent::ReadOnHost => {
                replicas.make_current(context, place, bytes, submission, unmet)?;
            }
            Intent::WrittenOnHost { .. } => {
                replicas.record_write(HOST, bytes.clone());
                replicas.make_current(context, place, bytes, submission, unmet)?;
            }
        }
        Ok(self
            .intent
            .device_access()
            .map(|access| self.on_device(&replicas, device_index, access)))
    }

    /// Makes other replicas stale, if the command that has now been submitted writes.
    pub(crate) fn record_write(&self, device_index: usize) {
        if self.intent.device_access().is_some_and(|access| access.write) && !self.bytes.is_empty()
        {
            let mut replicas = self.buffer.replicas().lock();
            let place = replicas.existing_place_on(self.buffer.context(), device_index);
            replicas.record_write(place, self.bytes.clone());
        }
    }
}
