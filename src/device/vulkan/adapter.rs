//! Finding the GPUs.

use std::path::Path;
use std::sync::Arc;

use super::context::{self, Context, exiting};
use super::device::VulkanDevice;
use super::features::{Features, Optional};
use super::instance::Gpu;
use super::quirks::Quirks;
use super::{fork, lifetime, limits};
use crate::device::{Adapter, Device, DeviceError, DeviceInfo, DeviceResult};
use crate::process::without_signals;

/// A device that a Vulkan driver offers.
pub struct Candidate {
    /// As the driver gives it, with the maker's name that [`DeviceInfo::name`] may leave out.
    pub name: String,
    /// The driver runs shaders on the CPU, as lavapipe does.
    pub software: bool,
    /// The adapter, or the reason that Scoria cannot use the device.
    pub adapter: Result<Arc<dyn Adapter>, String>,
}

/// False if only a software driver could answer. Loading lavapipe to ask it takes 50 MB for good.
pub fn may_have_gpu() -> bool {
    let kernel_drivers = ["/dev/dri", "/dev/dxg", "/dev/nvidiactl", "/proc/driver/nvidia"];
    let chosen_drivers = ["VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"];
    !cfg!(target_os = "linux")
        || kernel_drivers.iter().any(|path| Path::new(path).exists())
        || chosen_drivers.iter().any(|name| std::env::var_os(name).is_some())
}

/// Every Vulkan device, or the reason that there is no Vulkan. `disabled` holds the words of
/// `SCORIA_VULKAN_DISABLE`.
pub fn candidates(disabled: &[String]) -> Result<Vec<Candidate>, String> {
    let allowed = Optional::without(disabled)?;
    let candidate = |gpu: Gpu| Candidate {
        name: gpu.name(),
        software: gpu.is_software(),
        adapter: VulkanAdapter::new(gpu, allowed).map(|VulkanAdapter { gpu, features, info }| {
            Arc::new(Listed { identity: gpu.identity(), features, info }) as _
        }),
    };
    let _visit = lifetime::visit();
    Ok(fork::gpus()?.into_iter().map(candidate).collect())
}

#[derive(Clone)]
pub struct VulkanAdapter {
    pub gpu: Gpu,
    pub features: Features,
    pub info: DeviceInfo,
}

impl VulkanAdapter {
    pub fn new(gpu: Gpu, allowed: Optional) -> Result<Self, String> {
        let features = Features::choose(&gpu, allowed)?;
        let info = limits::describe(&gpu, &features);
        Ok(Self { gpu, features, info })
    }

    pub fn open(self) -> DeviceResult<Arc<dyn Device>> {
        let raw = without_signals(|| context::create_device(&self))?;
        Ok(Arc::new(VulkanDevice::new(Context::new(self, raw)?)?))
    }
}

/// An adapter that holds nothing of the driver's, which may be unloaded.
struct Listed {
    identity: [[u8; 16]; 2],
    features: Features,
    info: DeviceInfo,
}

impl Adapter for Listed {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn open(&self) -> DeviceResult<Arc<dyn Device>> {
        let _visit = lifetime::visit();
        if lifetime::is_shut_out(self.features.quirks.contains(Quirks::OUTLIVES_EXIT)) {
            return Err(exiting());
        }
        let gpus = fork::gpus().map_err(DeviceError::OutOfResources)?;
        let gone = || DeviceError::Lost("its driver no longer offers it".into());
        let gpu = gpus.into_iter().find(|gpu| gpu.identity() == self.identity).ok_or_else(gone)?;
        VulkanAdapter { gpu, features: self.features.clone(), info: self.info.clone() }.open()
    }

    fn obstacle(&self) -> Option<&'static str> {
        fork::has_inherited_drivers().then_some(fork::OBSTACLE)
    }
}
