//! Host memory as the CPU device's storage.

use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, Ordering};

use scoria_interface::LARGEST_ALIGNMENT;

use crate::device::{DeviceError, DeviceResult, HostSpan, Storage};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// Allocators give blocks this large whole pages.
const SMALLEST_STAGGERED: usize = 128 << 10;

pub enum HostStorage {
    Allocated { block: NonNull<u8>, layout: Layout, offset: usize },
    Adopted(HostSpan),
}

// SAFETY: the block is owned, and the device orders all uses of its bytes.
unsafe impl Send for HostStorage {}
// SAFETY: as above; a shared reference gives out nothing but the address.
unsafe impl Sync for HostStorage {}

impl HostStorage {
    pub fn allocate(bytes: u64) -> DeviceResult<Self> {
        let refused =
            || DeviceError::OutOfDeviceMemory(format!("the system refused {bytes} bytes"));
        let bytes = usize::try_from(bytes.max(1)).map_err(|_| refused())?;
        let is_huge = bytes >= 2 * HUGE_PAGE;
        let (alignment, offset) = match bytes {
            _ if is_huge => (HUGE_PAGE, stagger()),
            SMALLEST_STAGGERED.. => (PAGE, stagger() % PAGE),
            _ => (LARGEST_ALIGNMENT as usize, 0),
        };
        let layout = Layout::from_size_align(bytes.saturating_add(offset), alignment)
            .map_err(|_| refused())?;
        // SAFETY: the size is not zero.
        let block = NonNull::new(unsafe { std::alloc::alloc(layout) }).ok_or_else(refused)?;
        #[cfg(target_os = "linux")]
        if is_huge {
            // SAFETY: the pages are ours, and the advice leaves their contents alone.
            unsafe { libc::madvise(block.as_ptr().cast(), layout.size(), libc::MADV_HUGEPAGE) };
        }
        Ok(Self::Allocated { block, layout, offset })
    }

    pub fn start(&self) -> NonNull<u8> {
        match self {
            // SAFETY: the block was made longer by the offset.
            Self::Allocated { block, offset, .. } => unsafe { block.add(*offset) },
            Self::Adopted(span) => span.start(),
        }
    }
}

/// Buffers that start alike compete for the same cache sets, and a load waits for a recent store to
/// the same place in another page. So neighbours in time start as far apart as can be.
fn stagger() -> usize {
    static COUNT: AtomicU8 = AtomicU8::new(0);
    usize::from(COUNT.fetch_add(1, Ordering::Relaxed).reverse_bits() >> 4) * (PAGE + PAGE / 16)
}

impl Storage for HostStorage {
    fn address(&self) -> u64 {
        self.start().as_ptr().expose_provenance() as u64
    }

    fn host_pointer(&self) -> Option<NonNull<u8>> {
        Some(self.start())
    }
}

impl Drop for HostStorage {
    fn drop(&mut self) {
        if let Self::Allocated { block, layout, .. } = self {
            // SAFETY: `allocate` got the block with this layout.
            unsafe { std::alloc::dealloc(block.as_ptr(), *layout) };
        }
    }
}
