//! The devices that `--target` stands for, as the driver would describe them.

use clap::ValueEnum;
use scoria_interface::{
    Arithmetic, CpuVariant, Isa, KernelInfo, LARGEST_GROUP, Layout, MOST_ROWS, Target, TargetKind,
    Variant, VulkanVariant, Workload,
};

/// What the targets have beyond the extensions that every [`Target`] has.
const OPTIONAL_EXTENSIONS: [&str; 7] = [
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    Sse2,
    Avx2,
    Avx512,
    /// A GPU with every optional feature.
    Vulkan,
    /// A GPU with no optional Vulkan feature but doubles.
    VulkanBare,
}

impl Device {
    fn isa(self) -> Option<Isa> {
        match self {
            Self::Sse2 => Some(Isa::Sse2),
            Self::Avx2 => Some(Isa::Avx2),
            Self::Avx512 => Some(Isa::Avx512),
            Self::Vulkan | Self::VulkanBare => None,
        }
    }

    pub fn target(self) -> Target {
        if let Some(isa) = self.isa() {
            return Target::new(
                TargetKind::Cpu,
                isa.arithmetic(),
                Some(isa.lanes()),
                OPTIONAL_EXTENSIONS,
            );
        }
        let full = self == Self::Vulkan;
        let arithmetic = Arithmetic {
            fused_fma: full,
            exact_float_division: false,
            exact_double_division: full,
            half_conversion: full,
            half_arithmetic: full,
            accurate_exp2: full,
            float_denormals: false,
            ..Isa::Avx2.arithmetic()
        };
        Target::new(TargetKind::Vulkan, arithmetic, full.then_some(32), OPTIONAL_EXTENSIONS)
    }

    /// The code that a launch in groups of this size would ask for.
    pub fn variant(self, kernel: &KernelInfo, group: [u32; 3]) -> Result<Variant, String> {
        let group = kernel.required_group_size.unwrap_or(group);
        if !(1..=LARGEST_GROUP).contains(&group.into_iter().fold(1, u32::saturating_mul)) {
            let name = &kernel.name;
            return Err(format!(
                "error: '{name}' cannot run in groups of {group:?}: a group has 1 to \
                 {LARGEST_GROUP} work-items"
            ));
        }
        if let Some(isa) = self.isa() {
            let flat = Layout::Flat { most_rows: MOST_ROWS, stacked: group[1] > 1, whole: true };
            let layout = if kernel.observes_groups { Layout::Groups(group) } else { flat };
            return Ok(Variant::Cpu(CpuVariant {
                isa,
                layout,
                small_buffers: true,
                aligned: true,
                workload: Workload::Heavy,
            }));
        }
        let full = self == Device::Vulkan;
        let mut variant =
            VulkanVariant { float64: true, push_constant_bytes: 128, ..Default::default() };
        let v = &mut variant;
        (v.small_buffers, v.group_size) = (true, kernel.observes_groups.then_some(group));
        [v.int8, v.int16, v.float16, v.explicit_local_layout, v.memory_model] = [full; 5];
        [v.global_int64_atomics, v.local_int64_atomics, v.global_float_atomic_add] = [full; 3];
        v.has_spare_multiplier = full;
        [v.preserve_specials, v.round_to_even] = [[full; 3]; 2];
        Ok(Variant::Vulkan(variant))
    }
}
