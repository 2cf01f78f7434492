//! A group of devices that share memory objects and events.

use std::cell::Cell;
use std::sync::Arc;

use crate::destructors::Destructors;
use crate::device::DeviceKind;
use crate::device::vulkan::Tenancy;
use crate::memory::Addresses;
use crate::platform::ComputeDevice;
use crate::{Result, bail, ensure};

/// Hears the message of each error in a context.
pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    devices: Vec<Arc<ComputeDevice>>,
    on_error: Option<ErrorCallback>,
    addresses: Addresses,
    destructors: Destructors,
    _tenancies: Vec<Tenancy>,
}

impl Context {
    /// `devices` holds no device twice. None of them is opened yet.
    pub fn new(
        devices: Vec<Arc<ComputeDevice>>,
        on_error: Option<ErrorCallback>,
    ) -> Result<Arc<Self>> {
        ensure!(!devices.is_empty(), InvalidValue, "a context needs a device");
        for device in &devices {
            if let Some(obstacle) = device.obstacle() {
                bail!(DeviceNotAvailable, "{} is not available: {obstacle}", device.info().name);
            }
        }
        let gpus = devices.iter().filter(|device| device.info().kind == DeviceKind::Gpu);
        let _tenancies =
            gpus.map(|gpu| Tenancy::new(Arc::<ComputeDevice>::downgrade(gpu))).collect();
        Ok(Arc::new(Self {
            devices,
            on_error,
            addresses: Addresses::default(),
            destructors: Destructors::default(),
            _tenancies,
        }))
    }

    pub fn devices(&self) -> &[Arc<ComputeDevice>] {
        &self.devices
    }

    pub fn addresses(&self) -> &Addresses {
        &self.addresses
    }

    /// The place of `device` in [`devices`](Self::devices).
    pub fn index_of(&self, device: &Arc<ComputeDevice>) -> Result<usize> {
        let index = self.devices.iter().position(|own| Arc::ptr_eq(own, device));
        index.ok_or_else(|| {
            crate::error!(InvalidDevice, "{} is not in the context", device.info().name)
        })
    }

    /// Calls the application's error callback, so no lock may be held.
    pub fn notify(&self, message: &str) {
        // A call that failed within the callback would call it again, until the stack ran out.
        thread_local!(static IS_NOTIFYING: Cell<bool> = const { Cell::new(false) });
        if let Some(on_error) = &self.on_error
            && !IS_NOTIFYING.replace(true)
        {
            on_error(message);
            IS_NOTIFYING.set(false);
        }
    }

    pub fn on_destruction(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(callback);
    }
}
