//! The contract between the SPIR-V back end and the Vulkan device.

use serde::{Deserialize, Serialize};

/// What a module may use above the floor: Vulkan 1.2 with `bufferDeviceAddress` and
/// `shaderInt64`. The device enables each feature that it reports here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VulkanVariant {
    /// `shaderInt8` and `storageBuffer8BitAccess`.
    pub int8: bool,
    /// `shaderInt16` and `storageBuffer16BitAccess`.
    pub int16: bool,
    /// `shaderFloat16`; only with `int16`.
    pub float16: bool,
    pub float64: bool,
    /// `shaderBufferInt64Atomics`.
    pub global_int64_atomics: bool,
    /// `shaderSharedInt64Atomics`; only with `explicit_local_layout`.
    pub local_int64_atomics: bool,
    /// `shaderBufferFloat32AtomicAdd`.
    pub global_float_atomic_add: bool,
    /// `workgroupMemoryExplicitLayout`, with its 8-bit and 16-bit access.
    pub explicit_local_layout: bool,
    /// `vulkanMemoryModel` and `vulkanMemoryModelDeviceScope`.
    pub memory_model: bool,
    /// `shaderSignedZeroInfNanPreserveFloat{16,32,64}`.
    pub preserve_specials: [bool; 3],
    /// `shaderDenormPreserveFloat{16,32,64}`, where the widths may be set as given.
    pub preserve_denormals: [bool; 3],
    /// `shaderRoundingModeRTEFloat{16,32,64}`, where the widths may be set as given.
    pub round_to_even: [bool; 3],
    /// The driver is an old lavapipe, which ends loops that run for long and loses values that leave
    /// them. A shader with loops then reads `FaultAddress`, and works around the second fault.
    pub cuts_loops: bool,
    /// The driver folds float arithmetic with a constant zero as if no operand were special.
    pub folds_zeros: bool,
    /// The driver may run a global load that no work-item reaches, if it sees that all have the
    /// same address.
    pub speculates_loads: bool,
    /// The driver runs each fence as a barrier, which the whole group must reach.
    pub waits_at_fences: bool,
    /// The driver's time to compile grows much faster than the number of barriers.
    pub suspends_at_barriers: bool,
    /// The GPU multiplies integers in a unit of its own, as quickly as it adds them.
    pub has_spare_multiplier: bool,
    /// The launch is large, and its extent in this dimension a multiple of [`INTERLEAVED_ITEMS`]. So
    /// a shader may run that many work-items in each invocation, and then reads `ItemStride`.
    pub may_interleave: Option<u8>,
    /// No buffer that the launch can reach is above [`SMALL_BUFFER_BYTES`](crate::SMALL_BUFFER_BYTES).
    pub small_buffers: bool,
    /// The launch's groups have this size.
    pub group_size: Option<[u32; 3]>,
    /// `maxPushConstantsSize`.
    pub push_constant_bytes: u32,
}

pub const INTERLEAVED_ITEMS: u64 = 4;

/// The specialisation constants, all 32-bit, that hold the group size.
pub const SPEC_GROUP_SIZE: [u32; 3] = [0, 1, 2];

/// The specialisation constant that holds the bytes of local memory, variables and arguments
/// together: a multiple of 16, and never 0.
pub const SPEC_LOCAL_BYTES: u32 = 3;

/// A compute shader with the entry point `main` and no descriptors.
///
/// Its *inputs* are the kernel's argument block followed by `geometry`. They are the push
/// constants, unless they are `spilled`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VulkanCode {
    pub spirv: Vec<u32>,
    /// Each launch figure that the shader reads, and its offset in the inputs.
    pub geometry: Vec<(Geometry, u32)>,
    /// A multiple of four.
    pub input_bytes: u32,
    /// The inputs lie in device memory, aligned to 16, and the push constants hold their address.
    pub spilled: bool,
}

/// A figure of one dispatch, by dimension. A launch takes several dispatches when it is past
/// Vulkan's limit on groups, or when its last groups are smaller than the rest. A dispatch
/// has fewer than 2^31 work-items in each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Geometry {
    /// 64 bits: the global id of the dispatch's first work-item.
    FirstGlobalId(u8),
    /// 64 bits: the group id of the dispatch's first group.
    FirstGroupId(u8),
    /// 64 bits.
    GlobalOffset(u8),
    /// 64 bits.
    GlobalSize(u8),
    /// 64 bits: the groups in the whole launch.
    GroupCount(u8),
    /// 32 bits.
    EnqueuedGroupSize(u8),
    /// 32 bits.
    WorkDimensions,
    /// 32 bits: the work-items in the dispatch. A shader that reads it works with groups of any
    /// size, and the work-items beyond it do nothing.
    Extent(u8),
    /// 64 bits: the launch's extent over [`INTERLEAVED_ITEMS`]. Only that much of it is dispatched,
    /// and each invocation also runs the work-items at multiples of this distance.
    ItemStride(u8),
    /// 64 bits: the device address of a word, which the shader sets to 1 if the driver has ended
    /// one of its loops early.
    FaultAddress,
    /// 32 bits: a 1 that the driver cannot see.
    One,
}
