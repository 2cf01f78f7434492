//! A group of devices that share memory objects and events.

use std::sync::Arc;

use crate::destructors::Destructors;
use crate::platform::ComputeDevice;
use crate::{Result, ensure};

/// Hears the message of each error in a context.
pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    devices: Vec<Arc<ComputeDevice>>,
    on_error: Option<ErrorCallback>,
    destructors: Destructors,
}

impl Context {
    /// `devices` holds no device twice. None of them is opened yet.
    pub fn new(
        devices: Vec<Arc<ComputeDevice>>,
        on_error: Option<ErrorCallback>,
    ) -> Result<Arc<Self>> {
        ensure!(!devices.is_empty(), InvalidValue, "a context needs a device");
        for device in &devices {
            ensure!(device.is_available(), DeviceNotAvailable, "{} is lost", device.info().name);
        }
        Ok(Arc::new(Self { devices, on_error, destructors: Destructors::default() }))
    }

    pub fn devices(&self) -> &[Arc<ComputeDevice>] {
        &self.devices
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
        if let Some(on_error) = &self.on_error {
            on_error(message);
        }
    }

    pub fn on_destruction(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(callback);
    }
}
