//! The description of a built program.

use serde::{Deserialize, Serialize};

/// Private and local pointers are 32-bit offsets. The first byte of either memory has this
/// address, so that null points at no object.
pub const FIRST_ADDRESS: u32 = 4096;

/// Kernels cast `local char *` to wider types, so each `local` argument starts at a multiple of this.
pub const LOCAL_ARGUMENT_ALIGNMENT: u32 = 16;

/// The alignment of the largest OpenCL type, `long16`.
pub const LARGEST_ALIGNMENT: u32 = 128;

/// The 32-bit words in the description of an image. The last two are its format.
pub const IMAGE_WORDS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub kernels: Vec<KernelInfo>,
    pub data: ProgramData,
    pub printf_formats: Vec<PrintfFormat>,
}

/// Program-scope variables and constants. The runtime keeps one copy on each device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramData {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Offsets of the 64-bit words to which the runtime adds the address of `bytes`.
    pub relocations: Vec<u64>,
    pub alignment: u32,
    /// How many of the bytes are variables in the global address space.
    pub variable_bytes: u64,
}

/// One `printf` call in the source.
///
/// The printf buffer opens with two 32-bit words: the bytes of records claimed so far, and the
/// room for them. A record is the 32-bit index of its format, then each argument, padded to four
/// bytes. A record that does not fit is dropped. A `%s` argument points into the program's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrintfFormat {
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    pub arguments: Vec<PrintfArgument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrintfArgument {
    pub element_bytes: u8,
    pub elements: u8,
}

/// A kernel takes all its inputs from one *argument block*, which the runtime fills in the same
/// way for every device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// Where the block holds the address of the program's data, if the kernel uses any.
    pub program_data_offset: Option<u32>,
    /// Where the block holds the address of the printf buffer, if the kernel prints.
    pub printf_offset: Option<u32>,
    /// Present if the kernel checks its accesses.
    pub bounds: Option<BoundsInputs>,
    /// The size of the block: a multiple of four.
    pub block_bytes: u32,
    /// Bytes of `local` variables, from [`FIRST_ADDRESS`]. `local` arguments follow them.
    pub local_bytes: u32,
    /// Bytes of private memory for each work-item, registers aside.
    pub private_bytes: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// How many sub-groups a group must have. Only SPIR-V can ask for that.
    pub required_sub_groups: Option<u32>,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// The global size must be a multiple of the group size.
    pub uniform_groups: bool,
    /// The kernel can tell how its range is cut into groups: it has barriers or local memory, or
    /// asks for a local or group id or size.
    pub observes_groups: bool,
    /// The kernel has a loop, so its length does not bound its running time.
    pub has_loops: bool,
    pub instruction_count: u32,
    /// The kernel reaches global memory through pointers that trace back to no argument.
    pub has_untraced_pointers: bool,
    /// What it does through pointers that it has made from integers or found in memory.
    pub untraced_access: Access,
    /// It can tell the device's addresses from the host's, and may need an [`AddressTable`].
    pub converts_pointers: bool,
    /// If the kernel gains from code for one global size, and for the values of these words of the
    /// block. That code gives the same results.
    pub telling_words: Option<Vec<u32>>,
    /// The kernel and its callees in kernel IR. Only the compiler reads it.
    #[serde(with = "serde_bytes")]
    pub ir: Vec<u8>,
}

/// Where shared virtual memory lies on a device, as the argument block holds it.
#[repr(C)]
pub struct AddressTable {
    /// The address of `count` ranges from the host to the device, then of as many the other way.
    /// Both lists rise in `start`.
    pub ranges: u64,
    /// Never 0.
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct AddressRange {
    pub start: u64,
    pub bytes: u64,
    pub other_start: u64,
}

/// Places in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundsInputs {
    /// The address of an [`Overrun`] that is all zeros.
    pub report_offset: u32,
    /// 64 bits for each argument: the size of its buffer or local memory.
    pub sizes_offset: u32,
}

/// The first access of a launch that was out of bounds.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Overrun {
    pub is_claimed: u64,
    /// 0 if it is not known.
    pub line: u64,
    pub writes: u64,
    pub bytes: u64,
    /// The index of the argument that the pointer came from, or [`VARIABLE`](Self::VARIABLE).
    pub argument: u64,
    pub offset: i64,
    pub size: u64,
    pub global_id: [u64; 3],
}

impl Overrun {
    pub const VARIABLE: u64 = u64::MAX;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// Its place in the argument block: a multiple of four, and of eight for an address.
    pub offset: u32,
    pub name: String,
    pub type_name: String,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct, copied into the block.
    Value { bytes: u32 },
    /// A 64-bit device address.
    Buffer { constant: bool, access: Access },
    /// A 32-bit local address, chosen by the runtime.
    Local { alignment: u32 },
    /// The 64-bit address of the texels, then [`IMAGE_WORDS`] that describe them. `access` is the
    /// declared one.
    Image { shape: ImageShape, access: Access },
    /// 32 bits, as in an OpenCL C sampler constant.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageShape {
    Line,
    LineBuffer,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

/// What the code does through a pointer, whatever its qualifiers say. A pointer that escapes
/// counts as read and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub read: bool,
    pub write: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Qualifiers {
    pub constant: bool,
    pub restrict: bool,
    pub volatile: bool,
}
