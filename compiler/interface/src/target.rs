//! What a device offers, as far as it changes the result of a build.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub kind: TargetKind,
    /// OpenCL C extensions and optional features, named as their macros are.
    pub extensions: Vec<String>,
    pub arithmetic: Arithmetic,
    /// A power of two up to 64, if the device has sub-groups.
    pub sub_group_size: Option<u32>,
    /// Kernels test each access, and report an [`Overrun`](crate::Overrun).
    pub checks_bounds: bool,
}

/// The extensions and features that need nothing of a device, as the compiler and its library
/// supply them.
const COMMON_EXTENSIONS: [&str; 22] = [
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_extended_bit_ops",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// Those that a device has if it has sub-groups.
const SUB_GROUP_EXTENSIONS: &[&str] = &[
    "__opencl_c_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

impl Target {
    /// `optional` names what the device has beyond the extensions that the rest implies.
    pub fn new<'a>(
        kind: TargetKind,
        arithmetic: Arithmetic,
        sub_group_size: Option<u32>,
        optional: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let with_sub_groups = sub_group_size.iter().flat_map(|_| SUB_GROUP_EXTENSIONS).copied();
        let names = optional.into_iter().chain(COMMON_EXTENSIONS).chain(with_sub_groups);
        let extensions = names.map(String::from).collect();
        let mut target =
            Self { kind, extensions, arithmetic, sub_group_size, checks_bounds: false };
        target.extensions.extend(target.float_atomic_features());
        target.extensions.sort();
        target
    }

    /// The features of `cl_ext_float_atomics`. Halves have none, as no device has 16-bit atomics.
    fn float_atomic_features(&self) -> Vec<String> {
        let has_doubles = self.has("cl_khr_fp64") && self.has("cl_khr_int64_extended_atomics");
        let types = std::iter::once("fp32").chain(has_doubles.then_some("fp64"));
        let kinds = [
            "global_atomic_add",
            "global_atomic_min_max",
            "local_atomic_add",
            "local_atomic_min_max",
        ];
        types.flat_map(|ty| kinds.map(|kind| format!("__opencl_c_ext_{ty}_{kind}"))).collect()
    }

    /// The version of OpenCL, as in `__OPENCL_VERSION__`. Of all that 3.1 demands, only sub-groups
    /// depend on the device.
    pub fn version(&self) -> u32 {
        if self.sub_group_size.is_some() { 310 } else { 300 }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TargetKind {
    Cpu,
    Vulkan,
}

/// The operations that the device does as well as OpenCL asks. For each one that is `false`, the
/// build calls code from `shaders/` in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arithmetic {
    /// `fma` rounds once, for floats and doubles.
    pub fused_fma: bool,
    /// `floor`, `ceil`, `trunc` and `rint`, for halves and floats.
    pub rounding: bool,
    /// The same for doubles.
    pub double_rounding: bool,
    /// Float division and square root are correctly rounded. If not, they are only as good as
    /// Vulkan promises: 2.5 ULP, for divisors from 2^-126 to 2^126.
    pub exact_float_division: bool,
    /// Double division and square root are correctly rounded.
    pub exact_double_division: bool,
    /// Conversions between half and float round to nearest even and keep denormals, and so does
    /// arithmetic on halves.
    pub half_conversion: bool,
    /// Sums and products of halves round to nearest even. They may flush denormals.
    pub half_arithmetic: bool,
    /// `NativeExp2` is within 2 ULP. Vulkan promises 3 and more, which is too little for `exp`.
    pub accurate_exp2: bool,
    /// Float denormals are kept. If not, they may or may not be flushed.
    pub float_denormals: bool,
}
