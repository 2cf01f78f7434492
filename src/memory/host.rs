//! Host memory that the runtime owns.

use std::ptr::NonNull;
use std::sync::Arc;

use crate::device::{HostSpan, Storage};
use crate::{Result, error};

/// Fresh pages, which take up no memory until they are used.
pub(super) fn allocate(bytes: u64) -> Result<HostSpan> {
    let mut pages = memmap2::MmapMut::map_anon(bytes as usize)
        .map_err(|cause| error!(OutOfHostMemory, "cannot allocate {bytes} bytes: {cause}"))?;
    let start = NonNull::from(&mut pages[..]).cast();
    // SAFETY: the span owns the pages, and commands order their use.
    Ok(unsafe { HostSpan::new(start, bytes as usize, Some(Arc::new(pages))) })
}

/// The host's view of storage from a device that shares host memory.
pub(super) fn view(storage: &Arc<dyn Storage>, bytes: u64) -> HostSpan {
    let start = storage.host_pointer().expect("the device shares host memory");
    // SAFETY: the span keeps the storage alive, and commands order its use.
    unsafe { HostSpan::new(start, bytes as usize, Some(storage.clone())) }
}

/// What `source` holds now, in memory of its own.
pub(crate) fn snapshot(source: &HostSpan) -> HostSpan {
    let mut bytes = Box::<[u8]>::new_uninit_slice(source.bytes()).into_vec();
    let start = NonNull::from(&mut bytes[..]).cast();
    // SAFETY: the span owns the vector, whose contents stay in place when it moves.
    let copy = unsafe { HostSpan::new(start, source.bytes(), Some(Arc::new(bytes))) };
    initialise(&copy, source);
    copy
}

/// Copies `source` to new memory of the same size.
pub(super) fn initialise(fresh: &HostSpan, source: &HostSpan) {
    assert_eq!(fresh.bytes(), source.bytes());
    // SAFETY: both spans are valid for their size, and nothing else knows of the new one.
    unsafe { fresh.start().copy_from_nonoverlapping(source.start(), source.bytes()) }
}
