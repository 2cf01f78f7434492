//! The work that a device is given.

use std::any::Any;
use std::collections::HashSet;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Instant;

use scoria_interface::Access;
use smallvec::SmallVec;

use super::{Executable, Storage};

#[expect(clippy::large_enum_variant, reason = "a box would cost each launch an allocation")]
#[derive(Clone)]
pub enum Operation {
    /// Copies `extent`: bytes in a row, rows and slices. The two sides share no byte.
    Copy {
        source: Region,
        destination: Region,
        extent: [u64; 3],
    },
    /// Repeats `pattern`, whose length is a power of two up to 128 and divides the row's.
    Fill {
        destination: Region,
        extent: [u64; 3],
        pattern: SmallVec<u8, 16>,
    },
    Launch(Launch),
    /// Host code, for a device that [runs native kernels](super::DeviceInfo::native_kernels).
    Native(Arc<dyn Fn() + Send + Sync>),
    Replay(Arc<Sequence>),
    /// Does nothing, but has a place on the timeline and a timing.
    Marker,
}

impl Operation {
    /// The device's memory that it uses.
    pub fn storages(&self) -> impl Iterator<Item = &Arc<dyn Storage>> {
        let (uses, listed) = match self {
            Self::Launch(launch) => (&launch.uses[..], &[][..]),
            Self::Replay(sequence) => (&[][..], &sequence.storages[..]),
            _ => (&[][..], &[][..]),
        };
        let of_regions = self.memories().filter_map(|memory| match memory {
            Memory::Device(storage) => Some(storage),
            Memory::Host(_) => None,
        });
        of_regions.chain(uses.iter().map(|used| &used.storage)).chain(listed)
    }

    /// What a copy or a fill works on.
    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        let regions = match self {
            Self::Copy { source, destination, .. } => [Some(source), Some(destination)],
            Self::Fill { destination, .. } => [Some(destination), None],
            _ => [None; 2],
        };
        regions.into_iter().flatten().map(|region| &region.memory)
    }
}

/// Copies, fills and launches on one device's own memory, which are run many times.
pub struct Sequence {
    /// What the device has made of them.
    pub prepared: OnceLock<Box<dyn Any + Send + Sync>>,
    pub operations: Vec<Operation>,
    /// Each once.
    storages: Vec<Arc<dyn Storage>>,
}

impl Executable for Sequence {}

impl Sequence {
    pub fn new(operations: Vec<Operation>) -> Self {
        let (all, mut seen) = (operations.iter().flat_map(Operation::storages), HashSet::new());
        let storages = all.filter(|it| seen.insert(Arc::as_ptr(it).addr())).cloned().collect();
        Self { prepared: OnceLock::new(), operations, storages }
    }
}

/// Rows and slices in some memory. The pitches count only where there are several.
#[derive(Clone)]
pub struct Region {
    pub memory: Memory,
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

#[derive(Clone)]
pub enum Memory {
    Device(Arc<dyn Storage>),
    Host(HostSpan),
}

/// Host memory that stays valid while operations use it.
#[derive(Clone)]
pub struct HostSpan {
    start: NonNull<u8>,
    bytes: usize,
    _owner: Option<Arc<dyn Send + Sync>>,
}

// SAFETY: `HostSpan::new` has the caller promise that any thread may use the memory.
unsafe impl Send for HostSpan {}
// SAFETY: as above; a shared span gives out nothing but the raw pointer.
unsafe impl Sync for HostSpan {}

impl Default for HostSpan {
    /// No bytes.
    fn default() -> Self {
        Self { start: NonNull::<u128>::dangling().cast(), bytes: 0, _owner: None }
    }
}

impl HostSpan {
    /// `owner`, if any, is dropped with the last copy of the span.
    ///
    /// # Safety
    /// Until each operation given the span is complete, the bytes must be valid on every thread for
    /// what the operation does with them, and nothing but the device may race with it.
    pub unsafe fn new(
        start: NonNull<u8>,
        bytes: usize,
        owner: Option<Arc<dyn Send + Sync>>,
    ) -> Self {
        Self { start, bytes, _owner: owner }
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// A kernel's argument block.
pub type Block = SmallVec<u8, 128>;

/// Runs one part of a range.
#[derive(Clone)]
pub struct Launch {
    pub executable: Arc<dyn Executable>,
    pub range: NdRange,
    pub part: RangePart,
    pub block: Block,
    /// Local variables and local arguments together.
    pub local_bytes: u32,
    /// All the memory that the block points at.
    pub uses: SmallVec<Use, 4>,
    /// The kernel may also touch memory that is not in `uses`.
    pub touches_anything: bool,
}

#[derive(Clone)]
pub struct Use {
    pub storage: Arc<dyn Storage>,
    pub bytes: Range<u64>,
    pub access: Access,
}

impl Use {
    /// Of its first byte, for kernels.
    pub fn address(&self) -> u64 {
        self.storage.address() + self.bytes.start
    }
}

pub fn volume(extent: [u64; 3]) -> u64 {
    extent.into_iter().fold(1, u64::saturating_mul)
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// No size is 0, and unused dimensions have size 1 and offset 0. Where `group_size` does not
/// divide `global_size`, the last groups are smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    pub group_size: [u32; 3],
}

/// A box of equal groups within a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RangePart {
    pub first_global_id: [u64; 3],
    pub first_group: [u64; 3],
    pub groups: [u64; 3],
    pub group_size: [u32; 3],
}

impl RangePart {
    /// The work-items in each dimension.
    pub fn extent(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.groups[d] * u64::from(self.group_size[d]))
    }
}

impl NdRange {
    pub fn group_count(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.global_size[d].div_ceil(self.group_size[d].into()))
    }

    /// The global id of the first work-item of `group`.
    pub fn first_global_id(&self, group: [u64; 3]) -> [u64; 3] {
        std::array::from_fn(|d| self.offset[d] + group[d] * u64::from(self.group_size[d]))
    }

    /// One part if the groups are uniform, and up to eight if not.
    pub fn parts(&self) -> impl Iterator<Item = RangePart> + use<> {
        let Self { offset, global_size, group_size, .. } = *self;
        let groups: [_; 3] = std::array::from_fn(|d| global_size[d] / u64::from(group_size[d]));
        let rest: [_; 3] = std::array::from_fn(|d| global_size[d] % u64::from(group_size[d]));
        // A bit of `corner` picks the last, smaller groups of its dimension.
        let corners = if rest == [0; 3] { 0..1 } else { 0..8 };
        corners.filter_map(move |corner| {
            let mut part =
                RangePart { first_global_id: offset, first_group: [0; 3], groups, group_size };
            for d in (0..3).filter(|d| corner >> d & 1 == 1) {
                part.first_global_id[d] += global_size[d] - rest[d];
                (part.first_group[d], part.groups[d]) = (groups[d], 1);
                part.group_size[d] = rest[d] as u32;
            }
            (!part.extent().contains(&0)).then_some(part)
        })
    }
}

/// When an operation ran, on the clock of [`now`].
#[derive(Debug, Default)]
pub struct Timing {
    pub start: AtomicU64,
    pub end: AtomicU64,
}

/// Nanoseconds on the one clock that all timings use. Never 0.
pub fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64 + 1
}
