//! SPIR-V programs, and what of SPIR-V a device takes.

use std::collections::BTreeMap;
use std::ffi::CStr;

use serde::{Deserialize, Serialize};
use spirv::Capability::{self, *};

use crate::{Bytes, Target};

pub const SPIRV_VERSIONS: [(u32, u32); 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

pub const SPIRV_INSTRUCTION_SETS: [&CStr; 2] = [c"OpenCL.std", c"OpenCL.DebugInfo.100"];

/// The size in bytes of each specialisation constant, by its `SpecId`.
pub type ConstantSizes = BTreeMap<u32, usize>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Il {
    pub module: Bytes,
    /// The bits of the specialisation constants that have been set.
    pub constants: BTreeMap<u32, u64>,
}

/// Stands for what every device has, in place of the name of an extension or a feature.
const ALWAYS: &str = "";

const CAPABILITIES: [(&str, &[Capability]); 22] = [
    (ALWAYS, &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16]),
    (ALWAYS, &[ExpectAssumeKHR]),
    ("__opencl_c_images", &[ImageBasic, Image1D, ImageBuffer]),
    ("__opencl_c_images", &[LiteralSampler, Sampled1D, SampledBuffer]),
    ("__opencl_c_read_write_images", &[ImageReadWrite]),
    ("__opencl_c_generic_address_space", &[GenericPointer]),
    ("__opencl_c_work_group_collective_functions", &[Groups]),
    ("__opencl_c_subgroups", &[SubgroupDispatch, GroupNonUniform]),
    ("__opencl_c_ext_fp32_global_atomic_add", &[AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT]),
    ("__opencl_c_ext_fp64_global_atomic_add", &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
    ("cl_khr_extended_bit_ops", &[BitInstructions]),
    ("cl_khr_fp16", &[Float16]),
    ("cl_khr_fp64", &[Float64]),
    ("cl_khr_int64_extended_atomics", &[Int64Atomics]),
    (
        "cl_khr_integer_dot_product",
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    ("cl_khr_subgroup_ballot", &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_non_uniform_vote", &[GroupNonUniformVote]),
    ("cl_khr_subgroup_rotate", &[GroupNonUniformRotateKHR]),
    ("cl_khr_subgroup_shuffle", &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[GroupNonUniformShuffleRelative]),
];

const EXTENSIONS: [(&str, &CStr); 9] = [
    (ALWAYS, c"SPV_KHR_expect_assume"),
    (ALWAYS, c"SPV_KHR_linkonce_odr"),
    (ALWAYS, c"SPV_KHR_no_integer_wrap_decoration"),
    (ALWAYS, c"SPV_KHR_non_semantic_info"),
    ("cl_ext_float_atomics", c"SPV_EXT_shader_atomic_float_add"),
    ("cl_ext_float_atomics", c"SPV_EXT_shader_atomic_float_min_max"),
    ("cl_khr_extended_bit_ops", c"SPV_KHR_bit_instructions"),
    ("cl_khr_integer_dot_product", c"SPV_KHR_integer_dot_product"),
    ("cl_khr_subgroup_rotate", c"SPV_KHR_subgroup_rotate"),
];

impl Target {
    pub fn spirv_capabilities(&self) -> impl Iterator<Item = u32> {
        let rows = CAPABILITIES.iter().filter(|(need, _)| self.meets(need));
        rows.flat_map(|(_, capabilities)| *capabilities).map(|&capability| capability as u32)
    }

    pub fn spirv_extensions(&self) -> impl Iterator<Item = &'static CStr> {
        EXTENSIONS.iter().filter(|(need, _)| self.meets(need)).map(|&(_, name)| name)
    }

    /// Whether some devices have the capability, and this one does not.
    pub fn lacks(&self, capability: Capability) -> bool {
        CAPABILITIES.iter().any(|(need, row)| row.contains(&capability) && !self.meets(need))
    }

    fn meets(&self, need: &str) -> bool {
        need == ALWAYS || self.has(need)
    }
}
