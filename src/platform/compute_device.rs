//! A device or sub-device as applications see it.

use std::sync::{Arc, OnceLock};

use crate::device::{Adapter, Device, DeviceInfo};
use crate::process::PerProcess;
use crate::process::sync::Mutex;
use crate::queue::Timeline;
use crate::{Result, ensure, error};

/// A device that is opened when it is first used.
pub struct ComputeDevice {
    adapter: Arc<dyn Adapter>,
    parent: Option<Arc<Self>>,
    opened: PerProcess<Opened>,
}

#[derive(Default)]
struct Opened {
    timeline: OnceLock<Arc<Timeline>>,
    opening: Mutex<()>,
}

impl ComputeDevice {
    pub fn new(adapter: Arc<dyn Adapter>) -> Arc<Self> {
        Self::with_parent(adapter, None)
    }

    fn with_parent(adapter: Arc<dyn Adapter>, parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { adapter, parent, opened: PerProcess::new() })
    }

    /// The device that a sub-device was cut from.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    pub fn info(&self) -> &DeviceInfo {
        self.adapter.info()
    }

    pub fn open(&self) -> Result<&Arc<dyn Device>> {
        Ok(self.timeline()?.device())
    }

    /// Why the device cannot be used, if that is so.
    pub fn obstacle(&self) -> Option<&'static str> {
        let is_lost = self.timeline_if_open().is_some_and(|timeline| timeline.is_lost());
        is_lost.then_some("it is lost").or_else(|| self.adapter.obstacle())
    }

    /// The most sub-devices that it can be cut into; 0 if it cannot be partitioned.
    pub fn most_sub_devices(&self) -> u32 {
        let units = self.info().compute_units;
        if units > 1 && self.adapter.partition(1).is_some() { units } else { 0 }
    }

    /// One sub-device for each count of compute units.
    pub fn partition(self: &Arc<Self>, counts: &[u32]) -> Result<Vec<Arc<Self>>> {
        let (name, units) = (&self.info().name, self.info().compute_units);
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        ensure!(
            total <= units.into(),
            InvalidDevicePartitionCount,
            "{total} compute units were asked for, and {name} has {units}"
        );
        let part = |&count| match self.adapter.partition(count) {
            Some(adapter) => Ok(Self::with_parent(adapter, Some(self.clone()))),
            None => Err(error!(DevicePartitionFailed, "{name} has no part of {count} units")),
        };
        counts.iter().map(part).collect()
    }

    pub(crate) fn timeline(&self) -> Result<&Arc<Timeline>> {
        let Opened { timeline, opening } = self.opened.get();
        if let Some(timeline) = timeline.get() {
            return Ok(timeline);
        }
        let _opening = opening.lock();
        if let Some(timeline) = timeline.get() {
            return Ok(timeline);
        }
        let device = self.adapter.open()?;
        Ok(timeline.get_or_init(|| Timeline::new(device, &self.info().name)))
    }

    pub(crate) fn timeline_if_open(&self) -> Option<&Arc<Timeline>> {
        self.opened.get().timeline.get()
    }
}
