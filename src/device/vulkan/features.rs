//! What Scoria needs from a GPU, what it uses where offered, and the switches that turn that off.

use ash::{ext, khr, vk};
use scoria_interface::{Arithmetic, Target, TargetKind, VulkanVariant};

use super::instance::Gpu;
use super::quirks::Quirks;
use super::{import, sparse};

bitflags::bitflags! {
    /// All that is used above the floor. `SCORIA_VULKAN_DISABLE` takes the names in lower case.
    #[derive(Clone, Copy)]
    pub struct Optional: u32 {
        const INT8 = 1 << 0;
        const INT16 = 1 << 1;
        const FLOAT16 = 1 << 2;
        const FLOAT64 = 1 << 3;
        const INT64_ATOMICS = 1 << 4;
        const FLOAT_ATOMICS = 1 << 5;
        const EXPLICIT_LAYOUT = 1 << 6;
        const MEMORY_MODEL = 1 << 7;
        const FLOAT_CONTROLS = 1 << 8;
        /// Push constants past the first 128 bytes.
        const PUSH_CONSTANTS = 1 << 9;
        /// Instructions that the quirk table holds to be more accurate than Vulkan promises.
        const EXACT_ARITHMETIC = 1 << 10;
        const COMPUTE_QUEUE = 1 << 11;
        const SUB_GROUPS = 1 << 12;
        /// Working in place on the host's memory, where that is the GPU's too.
        const HOST_IMPORT = 1 << 13;
        /// Buffers that are larger than one allocation.
        const SPARSE_BINDING = 1 << 14;
    }
}

impl Optional {
    /// What is left when the features named are turned off.
    pub fn without(names: &[String]) -> Result<Self, String> {
        names.iter().try_fold(Self::all(), |allowed, name| {
            if name == "all" {
                return Ok(Self::empty());
            }
            Self::from_name(&name.to_uppercase()).map(|named| allowed - named).ok_or_else(|| {
                let known: Vec<_> = Self::all().iter_names().map(|(name, _)| name).collect();
                let known = known.join(", ").to_lowercase();
                format!("SCORIA_VULKAN_DISABLE names `{name}`, which is not one of: all, {known}")
            })
        })
    }
}

/// Every driver has this many bytes of push constants.
const FEWEST_PUSH_BYTES: u32 = 128;

/// What a device is opened with.
#[derive(Clone)]
pub struct Features {
    pub variant: VulkanVariant,
    pub family: u32,
    pub quirks: Quirks,
    sub_group_size: Option<u32>,
    /// What imported host memory is aligned to, if any is imported.
    pub import_alignment: Option<u64>,
    pub largest_memory: u64,
    pub largest_sparse_buffer: Option<u64>,
}

impl Features {
    /// Fails with the reason if `gpu` is below the floor.
    pub fn choose(gpu: &Gpu, allowed: Optional) -> Result<Self, String> {
        let version = gpu.basics.api_version;
        if version < vk::API_VERSION_1_2 {
            let minor = vk::api_version_minor(version);
            return Err(format!("it has Vulkan 1.{minor}, and Scoria needs 1.2"));
        }
        if gpu.has(khr::portability_subset::NAME) {
            return Err("it has only a portability subset of Vulkan".into());
        }
        let modern: vk::PhysicalDeviceVulkan12Features = gpu.features();
        let floor = [
            (gpu.basic_features().shader_int64, "shaderInt64"),
            (modern.buffer_device_address, "bufferDeviceAddress"),
        ];
        if let Some((_, name)) = floor.iter().find(|(present, _)| *present == vk::FALSE) {
            return Err(format!("it lacks the Vulkan feature {name}"));
        }
        let family = choose_family(gpu, allowed).ok_or("it has no compute queue with a timer")?;
        let mut quirks = Quirks::of(gpu);
        if !allowed.contains(Optional::EXACT_ARITHMETIC) {
            quirks -= Quirks::FUSED_FMA | Quirks::ACCURATE_EXP2 | Quirks::EXACT_DOUBLE_DIVISION;
        }
        let has_sub_groups =
            allowed.contains(Optional::SUB_GROUPS) && quirks.contains(Quirks::PACKS_SUB_GROUPS);
        let sub_group_size = has_sub_groups
            .then(|| gpu.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size);
        let may_import = gpu.has_unified_memory() && allowed.contains(Optional::HOST_IMPORT);
        let import_alignment = may_import.then(|| import::alignment(gpu)).flatten();
        Ok(Self {
            variant: choose_variant(gpu, allowed, quirks),
            family,
            quirks,
            sub_group_size,
            import_alignment,
            largest_memory: gpu
                .properties::<vk::PhysicalDeviceVulkan11Properties>()
                .max_memory_allocation_size,
            largest_sparse_buffer: sparse::largest_buffer(gpu, family)
                .filter(|_| allowed.contains(Optional::SPARSE_BINDING)),
        })
    }

    pub fn target(&self) -> Target {
        let variant = &self.variant;
        let int64_atomics = variant.global_int64_atomics && variant.local_int64_atomics;
        let extensions = [
            (int64_atomics, "cl_khr_int64_base_atomics"),
            (int64_atomics, "cl_khr_int64_extended_atomics"),
            (variant.float16, "cl_khr_fp16"),
            (variant.float64, "cl_khr_fp64"),
            (variant.float64, "__opencl_c_fp64"),
        ];
        let present = extensions.into_iter().filter(|(present, _)| *present);
        let arithmetic = Arithmetic {
            fused_fma: self.quirks.contains(Quirks::FUSED_FMA),
            rounding: true,
            double_rounding: !self.quirks.contains(Quirks::MISROUNDS_DOUBLES),
            exact_float_division: false,
            exact_double_division: self.quirks.contains(Quirks::EXACT_DOUBLE_DIVISION),
            half_arithmetic: variant.round_to_even[0],
            half_conversion: variant.round_to_even[0] && variant.preserve_denormals[0],
            accurate_exp2: self.quirks.contains(Quirks::ACCURATE_EXP2),
            float_denormals: variant.preserve_denormals[1],
        };
        Target::new(
            TargetKind::Vulkan,
            arithmetic,
            self.sub_group_size,
            present.map(|(_, name)| name),
        )
    }
}

/// A family without graphics if there is one, as its submissions are quicker.
fn choose_family(gpu: &Gpu, allowed: Optional) -> Option<u32> {
    let compute_only = allowed.contains(Optional::COMPUTE_QUEUE);
    (0..)
        .zip(&gpu.families)
        .filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
        .filter(|(_, family)| family.timestamp_valid_bits > 0)
        .min_by_key(|(_, family)| {
            family.queue_flags.contains(vk::QueueFlags::GRAPHICS) == compute_only
        })
        .map(|(index, _)| index)
}

fn choose_variant(gpu: &Gpu, allowed: Optional, quirks: Quirks) -> VulkanVariant {
    let basic = gpu.basic_features();
    let storage: vk::PhysicalDeviceVulkan11Features = gpu.features();
    let modern: vk::PhysicalDeviceVulkan12Features = gpu.features();
    let floats: vk::PhysicalDeviceFloatControlsProperties = gpu.properties();
    let atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT =
        gpu.extension_features(ext::shader_atomic_float::NAME);
    let layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR =
        gpu.extension_features(khr::workgroup_memory_explicit_layout::NAME);
    let on = |option, needs: &[vk::Bool32]| allowed.contains(option) && !needs.contains(&vk::FALSE);

    let int16 = on(Optional::INT16, &[basic.shader_int16, storage.storage_buffer16_bit_access]);
    let float16 = int16 && on(Optional::FLOAT16, &[modern.shader_float16]);
    let float64 = on(Optional::FLOAT64, &[basic.shader_float64]);
    let explicit_local_layout = on(
        Optional::EXPLICIT_LAYOUT,
        &[
            layout.workgroup_memory_explicit_layout,
            layout.workgroup_memory_explicit_layout8_bit_access,
            layout.workgroup_memory_explicit_layout16_bit_access,
        ],
    );
    let control = |offered: [vk::Bool32; 3], independence| {
        let [half, float, double] = offered.map(|width| on(Optional::FLOAT_CONTROLS, &[width]));
        settable([half && float16, float, double && float64], independence)
    };
    VulkanVariant {
        int8: on(Optional::INT8, &[modern.shader_int8, modern.storage_buffer8_bit_access]),
        int16,
        float16,
        float64,
        global_int64_atomics: on(Optional::INT64_ATOMICS, &[modern.shader_buffer_int64_atomics]),
        local_int64_atomics: explicit_local_layout
            && on(Optional::INT64_ATOMICS, &[modern.shader_shared_int64_atomics]),
        global_float_atomic_add: on(
            Optional::FLOAT_ATOMICS,
            &[atomics.shader_buffer_float32_atomic_add],
        ),
        explicit_local_layout,
        memory_model: on(
            Optional::MEMORY_MODEL,
            &[modern.vulkan_memory_model, modern.vulkan_memory_model_device_scope],
        ) && !quirks.contains(Quirks::WAITS_AT_FENCES),
        // No code stands in for these, so they have no switch.
        preserve_specials: [
            float16 && floats.shader_signed_zero_inf_nan_preserve_float16 == vk::TRUE,
            floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
            float64 && floats.shader_signed_zero_inf_nan_preserve_float64 == vk::TRUE,
        ],
        preserve_denormals: control(
            [
                floats.shader_denorm_preserve_float16,
                floats.shader_denorm_preserve_float32,
                floats.shader_denorm_preserve_float64,
            ],
            floats.denorm_behavior_independence,
        ),
        round_to_even: control(
            [
                floats.shader_rounding_mode_rte_float16,
                floats.shader_rounding_mode_rte_float32
                    & vk::Bool32::from(!quirks.contains(Quirks::ROUNDS_UNASKED)),
                floats.shader_rounding_mode_rte_float64,
            ],
            floats.rounding_mode_independence,
        ),
        speculates_loads: quirks.contains(Quirks::SPECULATES_LOADS),
        folds_zeros: quirks.contains(Quirks::FOLDS_ZEROS),
        waits_at_fences: quirks.contains(Quirks::WAITS_AT_FENCES),
        suspends_at_barriers: quirks.contains(Quirks::SUSPENDS_AT_BARRIERS),
        has_spare_multiplier: quirks.contains(Quirks::SPARE_MULTIPLIER),
        may_interleave: None,
        small_buffers: false,
        group_size: None,
        cuts_loops: quirks.contains(Quirks::CUTS_LOOPS),
        push_constant_bytes: if allowed.contains(Optional::PUSH_CONSTANTS) {
            gpu.basics.limits.max_push_constants_size
        } else {
            FEWEST_PUSH_BYTES
        },
    }
}

/// Widths that the driver ties together get a float control only if all of them have it.
fn settable(offered: [bool; 3], independence: vk::ShaderFloatControlsIndependence) -> [bool; 3] {
    let [half, float, double] = offered;
    match independence {
        vk::ShaderFloatControlsIndependence::ALL => offered,
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => {
            [half && double, float, half && double]
        }
        _ => [half && float && double; 3],
    }
}
