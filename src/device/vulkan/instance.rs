//! The Vulkan loader, opened at run time, and what it says about a GPU.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use super::fork::Loaded;
use super::lifetime;
use crate::process::without_signals;

pub struct Instance {
    pub raw: ash::Instance,
    /// Keeps the loader's code mapped.
    _entry: ash::Entry,
    _loaded: Loaded,
}

impl Instance {
    fn new() -> Result<Arc<Self>, String> {
        let _loaded = Loaded::new();
        // SAFETY: the system's Vulkan loader is trusted to be one.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| format!("there is no Vulkan loader: {error}"))?;
        let application =
            vk::ApplicationInfo::default().engine_name(c"Scoria").api_version(vk::API_VERSION_1_2);
        let create = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `create` borrows all that it points at.
        let raw = unsafe { entry.create_instance(&create, None) }
            .map_err(|error| format!("no Vulkan driver could be started ({error:?})"))?;
        Ok(Arc::new(Self { raw, _entry: entry, _loaded }))
    }

    /// The devices of a new instance.
    pub fn gpus() -> Result<Vec<Gpu>, String> {
        let failed = |error| format!("the Vulkan drivers could not list their devices ({error:?})");
        let gpus = without_signals(|| {
            let instance = Self::new()?;
            // SAFETY: the instance is alive.
            let handles = unsafe { instance.raw.enumerate_physical_devices() }.map_err(failed)?;
            Ok(handles.into_iter().map(|raw| Gpu::new(instance.clone(), raw)).collect())
        });
        lifetime::watch_for_exit();
        gpus
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: everything made from the instance holds a reference to it.
        unsafe { self.raw.destroy_instance(None) }
    }
}

/// A physical device.
#[derive(Clone)]
pub struct Gpu {
    pub instance: Arc<Instance>,
    pub raw: vk::PhysicalDevice,
    pub basics: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub families: Vec<vk::QueueFamilyProperties>,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Gpu {
    fn new(instance: Arc<Instance>, raw: vk::PhysicalDevice) -> Self {
        let api = &instance.raw;
        // SAFETY: `raw` came from this instance.
        unsafe {
            Self {
                raw,
                basics: api.get_physical_device_properties(raw),
                memory: api.get_physical_device_memory_properties(raw),
                families: api.get_physical_device_queue_family_properties(raw),
                extensions: api.enumerate_device_extension_properties(raw).unwrap_or_default(),
                instance,
            }
        }
    }

    /// Tells it from other devices, and from itself under another driver, in any instance.
    pub fn identity(&self) -> [[u8; 16]; 2] {
        let uuid = self.properties::<vk::PhysicalDeviceIDProperties>().device_uuid;
        [uuid, self.basics.pipeline_cache_uuid]
    }

    pub fn name(&self) -> String {
        text(self.basics.device_name_as_c_str().ok())
    }

    pub fn is_software(&self) -> bool {
        self.basics.device_type == vk::PhysicalDeviceType::CPU
    }

    pub fn has_unified_memory(&self) -> bool {
        self.is_software() || self.basics.device_type == vk::PhysicalDeviceType::INTEGRATED_GPU
    }

    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|found| found.extension_name_as_c_str() == Ok(extension))
    }

    /// A structure of properties from Vulkan 1.2, or from an extension that the GPU has.
    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut wanted = T::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut wanted);
        // SAFETY: the chain is well formed, and drivers skip structures that they do not know.
        unsafe { self.instance.raw.get_physical_device_properties2(self.raw, &mut chain) };
        wanted
    }

    pub fn extension_properties<T>(&self, extension: &CStr) -> Option<T>
    where
        T: vk::ExtendsPhysicalDeviceProperties2 + Default,
    {
        self.has(extension).then(|| self.properties())
    }

    pub fn basic_features(&self) -> vk::PhysicalDeviceFeatures {
        // SAFETY: `raw` came from this instance.
        unsafe { self.instance.raw.get_physical_device_features(self.raw) }
    }

    /// A structure of features from Vulkan 1.2, or from an extension that the GPU has.
    pub fn features<T: vk::ExtendsPhysicalDeviceFeatures2 + Default>(&self) -> T {
        let mut wanted = T::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut wanted);
        // SAFETY: as in `properties`.
        unsafe { self.instance.raw.get_physical_device_features2(self.raw, &mut chain) };
        wanted
    }

    /// All off if the GPU lacks the extension.
    pub fn extension_features<T>(&self, extension: &CStr) -> T
    where
        T: vk::ExtendsPhysicalDeviceFeatures2 + Default,
    {
        if self.has(extension) { self.features() } else { T::default() }
    }
}

/// One of the driver's fixed-size strings. It is `None` when it has no terminator.
pub fn text(string: Option<&CStr>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}
