//! A kernel's SPIR-V, and its pipelines.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use scoria_interface::{Geometry, KernelInfo, SPEC_GROUP_SIZE, SPEC_LOCAL_BYTES, VulkanCode};

use super::context::{Context, failure};
use super::lifetime;
use super::stopwatch::Stopwatch;
use crate::cache::{self, Key};
use crate::device::{DeviceError, DeviceResult, Executable};
use crate::process::spawn;
use crate::process::sync::Mutex;

pub struct Shader {
    context: Arc<Context>,
    pub code: VulkanCode,
    /// It stops at the edge of the range by itself, so any group size will do.
    pub guarded: bool,
    /// The dimension in which each invocation runs several work-items.
    pub interleaved: Option<u8>,
    pub instruction_count: u32,
    private_bytes: u32,
    /// Only for a kernel with loops.
    pub stopwatch: Option<Mutex<Stopwatch>>,
    pipelines: Mutex<BTreeMap<Constants, vk::Pipeline>>,
}

/// The values of [`CONSTANT_IDS`].
type Constants = [u32; 4];

const CONSTANT_IDS: [u32; 4] =
    [SPEC_GROUP_SIZE[0], SPEC_GROUP_SIZE[1], SPEC_GROUP_SIZE[2], SPEC_LOCAL_BYTES];

impl Executable for Shader {}

impl Shader {
    pub fn new(context: Arc<Context>, kernel: &KernelInfo, code: &VulkanCode) -> Self {
        Self {
            context,
            code: code.clone(),
            guarded: code.geometry.iter().any(|(figure, _)| matches!(figure, Geometry::Extent(_))),
            interleaved: code.geometry.iter().find_map(|(figure, _)| match figure {
                Geometry::ItemStride(dimension) => Some(*dimension),
                _ => None,
            }),
            instruction_count: kernel.instruction_count,
            private_bytes: kernel.private_bytes,
            stopwatch: kernel.has_loops.then(Mutex::default),
            pipelines: Mutex::default(),
        }
    }

    pub fn of(executable: &dyn Executable) -> &Self {
        (executable as &dyn Any).downcast_ref().expect("the executable is a Vulkan device's")
    }

    /// Compiles the pipeline at its first use. It lives as long as the shader.
    pub fn pipeline(&self, [x, y, z]: [u32; 3], local_bytes: u32) -> DeviceResult<vk::Pipeline> {
        let constants = [x, y, z, local_bytes.max(1).next_multiple_of(16)];
        let mut pipelines = self.pipelines.lock();
        if let Some(&pipeline) = pipelines.get(&constants) {
            return Ok(pipeline);
        }
        let pipeline = self.compile_through_cache(constants)?;
        pipelines.insert(constants, pipeline);
        Ok(pipeline)
    }

    /// Each pipeline has a driver's cache of its own on disk, so a program reads only what it
    /// runs, and processes never merge their caches.
    fn compile_through_cache(&self, constants: Constants) -> DeviceResult<vk::Pipeline> {
        let _span = crate::trace::span("Vulkan pipeline");
        let device = &self.context.raw;
        let key = key(&self.context.adapter.gpu.basics, &self.code.spirv, constants);
        let stored = cache::get(&key);
        let create = vk::PipelineCacheCreateInfo::default()
            .initial_data(stored.as_deref().unwrap_or_default());
        // SAFETY: the data is this driver's own, and its checksum was right.
        let cache = unsafe { device.create_pipeline_cache(&create, None) }
            .map_err(failure("vkCreatePipelineCache"))?;
        let pipeline = self.compile(constants, cache);
        if stored.is_none()
            && pipeline.is_ok()
            && cache::store().is_some()
            // SAFETY: the cache is this device's.
            && let Ok(data) = unsafe { device.get_pipeline_cache_data(cache) }
            && data.len() > size_of::<vk::PipelineCacheHeaderVersionOne>()
        {
            // The launch does not wait for the disk. With no thread to be had, nothing is stored.
            _ = spawn("scoria-store", move || cache::put(&key, &data));
        }
        // SAFETY: a pipeline does not refer to the cache that it was made with.
        unsafe { device.destroy_pipeline_cache(cache, None) };
        pipeline
    }

    fn compile(
        &self,
        constants: Constants,
        cache: vk::PipelineCache,
    ) -> DeviceResult<vk::Pipeline> {
        let device = &self.context.raw;
        let create = vk::ShaderModuleCreateInfo::default().code(&self.code.spirv);
        // SAFETY: the compiler makes valid modules that use only the features that are on.
        let module = unsafe { device.create_shader_module(&create, None) }
            .map_err(failure("vkCreateShaderModule"))?;
        let entries = [0, 1, 2, 3].map(|index| vk::SpecializationMapEntry {
            constant_id: CONSTANT_IDS[index],
            offset: 4 * index as u32,
            size: 4,
        });
        let values = constants.map(u32::to_ne_bytes);
        let specialization =
            vk::SpecializationInfo::default().map_entries(&entries).data(values.as_flattened());
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main")
            .specialization_info(&specialization);
        let create =
            vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.context.layout);
        // SAFETY: the runtime has checked the group size and local memory against the device's
        // limits, and a pipeline does not refer to its module.
        let pipelines = unsafe {
            let pipelines = device.create_compute_pipelines(cache, &[create], None);
            device.destroy_shader_module(module, None);
            pipelines
        };
        let refusal = |(_, result)| match failure("vkCreateComputePipelines")(result) {
            // NVIDIA's driver says no more than this of a kernel with 16,000 bytes.
            DeviceError::OutOfResources(cause) if self.private_bytes > 0 => {
                DeviceError::OutOfResources(format!(
                    "{cause}, for a kernel with {} bytes of private memory",
                    self.private_bytes
                ))
            }
            other => other,
        };
        Ok(pipelines.map_err(refusal)?[0])
    }
}

fn key(gpu: &vk::PhysicalDeviceProperties, spirv: &[u32], constants: Constants) -> Key {
    let driver = (gpu.vendor_id, gpu.device_id, gpu.driver_version, gpu.pipeline_cache_uuid);
    Key::new("vulkan pipeline", &(driver, spirv, constants))
}

impl Drop for Shader {
    fn drop(&mut self) {
        let _visit = lifetime::visit();
        if lifetime::is_exiting() {
            return;
        }
        for &pipeline in self.pipelines.get_mut().values() {
            // SAFETY: a batch holds the shaders that it uses until it has run.
            unsafe { self.context.raw.destroy_pipeline(pipeline, None) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_gpu_or_driver_is_a_miss() {
        let gpu = vk::PhysicalDeviceProperties::default();
        let key_of = |gpu| key(&gpu, &[1], [1; 4]);
        let others = [
            gpu.vendor_id(1),
            gpu.device_id(1),
            gpu.driver_version(1),
            gpu.pipeline_cache_uuid([1; 16]),
        ];
        assert!(key_of(gpu) == key_of(gpu));
        assert!(others.into_iter().all(|other| key_of(other) != key_of(gpu)));
    }
}
