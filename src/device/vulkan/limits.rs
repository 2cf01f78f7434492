//! A GPU's name and limits, as OpenCL wants them.

use ash::{amd, arm, ext, khr, nv, vk};
use scoria_interface::LARGEST_ALIGNMENT;
use scoria_interface::Target;

use super::features::Features;
use super::instance::{Gpu, text};
use super::quirks::Quirks;
use crate::device::{DeviceInfo, DeviceKind, PciAddress};
use crate::process::usual_stack_bytes;
use crate::settings::settings;

/// Vulkan has no query for these. Applications multiply and divide by them, so they are not 0.
const NOMINAL_CLOCK_MHZ: u32 = 1000;
const NOMINAL_CACHE_LINE_BYTES: u32 = 64;

/// Vulkan states no limit on private memory, and drivers reserve it for every resident work-item.
const LARGEST_PRIVATE_BYTES: u32 = 256 << 10;

/// Some programs keep a device's name in 64 bytes.
const LONGEST_NAME: usize = 63;

pub fn describe(gpu: &Gpu, features: &Features) -> DeviceInfo {
    let limits = &gpu.basics.limits;
    let common: vk::PhysicalDeviceVulkan11Properties = gpu.properties();
    let driver: vk::PhysicalDeviceDriverProperties = gpu.properties();
    let heaps = gpu.memory.memory_heaps_as_slice().iter();
    let local_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let memory_bytes = local_heaps.map(|heap| heap.size).max().unwrap_or(0);
    let largest_buffer = gpu
        .extension_properties::<vk::PhysicalDeviceMaintenance4Properties>(khr::maintenance4::NAME)
        .map_or(u64::MAX, |properties| properties.max_buffer_size);
    let in_pieces = features.largest_sparse_buffer.map_or(0, |bytes| bytes.min(memory_bytes / 2));
    let largest_allocation =
        features.largest_memory.max(in_pieces).min(largest_buffer).min(memory_bytes);
    let largest_group = limits.max_compute_work_group_invocations;
    DeviceInfo {
        kind: DeviceKind::Gpu,
        name: device_name(&gpu.name()),
        driver: format!(
            "{} {}",
            text(driver.driver_name_as_c_str().ok()),
            text(driver.driver_info_as_c_str().ok())
        ),
        vendor_id: gpu.basics.vendor_id,
        uuid: common.device_uuid,
        driver_uuid: common.driver_uuid,
        pci: gpu.extension_properties(ext::pci_bus_info::NAME).map(
            |bus: vk::PhysicalDevicePCIBusInfoPropertiesEXT| PciAddress {
                domain: bus.pci_domain,
                bus: bus.pci_bus,
                device: bus.pci_device,
                function: bus.pci_function,
            },
        ),
        target: Target { checks_bounds: settings().checks_bounds, ..features.target() },
        compute_units: compute_units(gpu).unwrap_or(1).max(1),
        clock_mhz: NOMINAL_CLOCK_MHZ,
        memory_bytes,
        // A whole number of MiB, so that padding never takes a buffer past the driver's limit.
        largest_allocation: largest_allocation >> 20 << 20,
        base_alignment: LARGEST_ALIGNMENT,
        cache_bytes: 0,
        cache_line_bytes: NOMINAL_CACHE_LINE_BYTES,
        // A pipeline takes it in steps of 16.
        local_bytes: limits.max_compute_shared_memory_size & !15,
        largest_private_bytes: largest_private_bytes(features, common.subgroup_size),
        largest_group,
        largest_group_sizes: limits.max_compute_work_group_size.map(|size| size.min(largest_group)),
        preferred_group_multiple: common.subgroup_size,
        timer_resolution_ns: limits.timestamp_period.ceil().max(1.0) as u32,
        unified_memory: gpu.has_unified_memory(),
        shares_host_memory: false,
        native_kernels: false,
    }
}

fn largest_private_bytes(features: &Features, lanes: u32) -> u32 {
    if !features.quirks.contains(Quirks::STACKS_PRIVATE_MEMORY) {
        return LARGEST_PRIVATE_BYTES;
    }
    // Half the stack is left for spills. An array of 65,536 words crashes the driver's compiler.
    let share = usual_stack_bytes() / 2 / u64::from(lanes.max(1));
    share.min((LARGEST_PRIVATE_BYTES - 1024).into()) as u32
}

/// Programs that see "NVIDIA" in a name emit inline PTX, and they key their caches on names.
fn device_name(vulkan_name: &str) -> String {
    const SUFFIX: &str = " (Scoria Vulkan)";
    let words = vulkan_name.split_whitespace();
    let model: Vec<_> = words.filter(|word| !word.to_lowercase().contains("nvidia")).collect();
    let model = model.join(" ");
    format!("{}{SUFFIX}", &model[..model.floor_char_boundary(LONGEST_NAME - SUFFIX.len())])
}

fn compute_units(gpu: &Gpu) -> Option<u32> {
    if gpu.is_software() {
        return std::thread::available_parallelism().ok().map(|threads| threads.get() as u32);
    }
    let nvidia = gpu
        .extension_properties(nv::shader_sm_builtins::NAME)
        .map(|found: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV| found.shader_sm_count);
    let amd = gpu
        .extension_properties(amd::shader_core_properties2::NAME)
        .map(|found: vk::PhysicalDeviceShaderCoreProperties2AMD| found.active_compute_unit_count);
    let arm = gpu
        .extension_properties(arm::shader_core_builtins::NAME)
        .map(|found: vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM| found.shader_core_count);
    nvidia.or(amd).or(arm)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_short_and_do_not_say_nvidia() {
        assert_eq!(device_name("NVIDIA H100 80GB HBM3"), "H100 80GB HBM3 (Scoria Vulkan)");
        assert_eq!(device_name(&"é".repeat(100)).len(), LONGEST_NAME - 1);
    }
}
