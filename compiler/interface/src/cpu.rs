//! The contract between the CPU back end and the CPU device.

use serde::{Deserialize, Serialize};

use crate::Arithmetic;

/// The vector unit to generate code for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Isa {
    Sse2,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

impl Isa {
    /// How many 32-bit lanes a register holds.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Sse2 => 4,
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }

    pub fn arithmetic(self) -> Arithmetic {
        let modern = self != Self::Sse2;
        Arithmetic {
            fused_fma: modern,
            rounding: modern,
            double_rounding: modern,
            exact_float_division: true,
            exact_double_division: true,
            half_conversion: modern,
            half_arithmetic: modern,
            accurate_exp2: false,
            float_denormals: true,
        }
    }
}

/// The most vectors that the code keeps in flight.
pub const MOST_ROWS: u32 = 8;

/// In work-items. No other device takes larger groups.
pub const LARGEST_GROUP: u32 = 4096;

/// Buffers up to this size can be addressed with 32-bit offsets. The slack below 2 GiB covers
/// idle lanes and constant displacements.
pub const SMALL_BUFFER_BYTES: u64 = (1 << 31) - (1 << 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CpuVariant {
    pub isa: Isa,
    pub layout: Layout,
    /// No buffer that the launch can reach is above [`SMALL_BUFFER_BYTES`].
    pub small_buffers: bool,
    /// The first global id along x is a multiple of the vector unit's lanes.
    pub aligned: bool,
    pub workload: Workload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Workload {
    /// The kernel has loops, and there are hardly more work-items than threads.
    Serial,
    /// The launch is over far sooner than the compilation of a long kernel.
    Light,
    Heavy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    /// For a kernel that observes its groups: they all have this size.
    Groups([u32; 3]),
    /// For a kernel that does not: the range is cut as suits the vector unit.
    Flat {
        /// A power of two: larger tiles would be too few to keep the threads busy.
        most_rows: u32,
        /// The range is that high, so vectors may be stacked along y.
        stacked: bool,
        /// The range is a whole number of tiles, however many rows they have.
        whole: bool,
    },
}

/// Position-independent code with no undefined symbol. Its entry point is an [`Entry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CpuCode {
    /// To be mapped at a page boundary, readable and executable.
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    pub entry: u32,
    /// The work-items in one *unit*: a group or a tile, which one thread runs whole.
    pub unit: [u32; 3],
    /// The memory that a thread needs for private data and for values kept across barriers.
    pub scratch_bytes: u64,
    pub stack_bytes: u64,
}

/// The figures of a launch, or of a part of it whose groups have one size.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Grid {
    /// The global id of the part's first work-item.
    pub first_global_id: [u64; 3],
    pub first_group_id: [u64; 3],
    /// The work-items in the part.
    pub extent: [u64; 3],
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub group_count: [u64; 3],
    pub enqueued_group_size: [u64; 3],
    pub work_dimensions: u64,
}

/// The arguments of the entry point, which runs units `first_x..end_x` of one line of the part.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Call {
    pub block: *const u8,
    pub grid: *const Grid,
    /// The byte at local address [`FIRST_ADDRESS`](crate::FIRST_ADDRESS).
    pub local: *mut u8,
    pub scratch: *mut u8,
    pub first_x: u64,
    pub end_x: u64,
    pub y: u64,
    pub z: u64,
}

/// The calling convention is the same on every system, so that code can move between them.
pub type Entry = unsafe extern "sysv64" fn(*const Call);
