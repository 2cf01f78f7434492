//! The logical device.

use std::sync::Arc;

use ash::{ext, khr, vk};

use super::adapter::VulkanAdapter;
use crate::device::{DeviceError, DeviceResult};
use crate::process::sync::Mutex;

/// Every Vulkan object holds a reference to this, so the device is destroyed after them all.
///
/// NVIDIA's driver 580 can deadlock if that happens while other threads use other devices. The
/// platform keeps the devices that it opens until the process ends, or forks with none in use.
pub struct Context {
    pub raw: ash::Device,
    pub adapter: VulkanAdapter,
    pub queue: Mutex<vk::Queue>,
    /// The layout of every pipeline: push constants and nothing else.
    pub layout: vk::PipelineLayout,
}

impl Context {
    /// Takes over `raw`, which [`create_device`] made from `adapter`.
    pub fn new(adapter: VulkanAdapter, raw: ash::Device) -> DeviceResult<Arc<Self>> {
        // SAFETY: the device was created with this queue.
        let queue = Mutex::new(unsafe { raw.get_device_queue(adapter.features.family, 0) });
        let mut context = Self { raw, adapter, queue, layout: vk::PipelineLayout::null() };
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(context.adapter.features.variant.push_constant_bytes)];
        let create = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: the range is within the device's limit.
        context.layout = unsafe { context.raw.create_pipeline_layout(&create, None) }
            .map_err(failure("vkCreatePipelineLayout"))?;
        Ok(Arc::new(context))
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.adapter.gpu.basics.limits
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the device's other objects are gone, and the timeline has waited for the queue.
        unsafe {
            self.raw.destroy_pipeline_layout(self.layout, None);
            self.raw.destroy_device(None);
        }
    }
}

/// A device with one queue and the features that the adapter's shaders are compiled for.
pub fn create_device(adapter: &VulkanAdapter) -> DeviceResult<ash::Device> {
    let variant = &adapter.features.variant;
    let basic = vk::PhysicalDeviceFeatures::default()
        .shader_int64(true)
        .sparse_binding(adapter.features.largest_sparse_buffer.is_some())
        .shader_int16(variant.int16)
        .shader_float64(variant.float64);
    let mut storage =
        vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(variant.int16);
    let mut modern = vk::PhysicalDeviceVulkan12Features::default()
        .buffer_device_address(true)
        .host_query_reset(true)
        .shader_int8(variant.int8)
        .storage_buffer8_bit_access(variant.int8)
        .shader_float16(variant.float16)
        .shader_buffer_int64_atomics(variant.global_int64_atomics)
        .shader_shared_int64_atomics(variant.local_int64_atomics)
        .vulkan_memory_model(variant.memory_model)
        .vulkan_memory_model_device_scope(variant.memory_model);
    let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
        .shader_buffer_float32_atomic_add(true);
    let mut layout = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default()
        .workgroup_memory_explicit_layout(true)
        .workgroup_memory_explicit_layout8_bit_access(true)
        .workgroup_memory_explicit_layout16_bit_access(true);
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.features.family)
        .queue_priorities(&[1.0])];
    let mut create = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_features(&basic)
        .push_next(&mut storage)
        .push_next(&mut modern);
    let mut extensions = Vec::new();
    if variant.global_float_atomic_add {
        extensions.push(ext::shader_atomic_float::NAME.as_ptr());
        create = create.push_next(&mut atomics);
    }
    if variant.explicit_local_layout {
        extensions.push(khr::workgroup_memory_explicit_layout::NAME.as_ptr());
        create = create.push_next(&mut layout);
    }
    if adapter.features.import_alignment.is_some() {
        extensions.push(ext::external_memory_host::NAME.as_ptr());
    }
    let create = create.enabled_extension_names(&extensions);
    // SAFETY: the GPU reported each feature and extension that is asked for.
    unsafe { adapter.gpu.instance.raw.create_device(adapter.gpu.raw, &create, None) }
        .map_err(failure("vkCreateDevice"))
}

pub fn exiting() -> DeviceError {
    DeviceError::Lost("the process is exiting, and its driver has ended".into())
}

/// Turns the result of the Vulkan function `call` into an error.
pub fn failure(call: &'static str) -> impl Fn(vk::Result) -> DeviceError {
    move |result| {
        let message = format!("{call} failed with {result:?}");
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => DeviceError::OutOfHostMemory(message),
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => DeviceError::OutOfDeviceMemory(message),
            vk::Result::ERROR_DEVICE_LOST => DeviceError::Lost(message),
            _ => DeviceError::OutOfResources(message),
        }
    }
}
