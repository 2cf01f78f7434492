//! A device or sub-device as applications see it.

use std::sync::Arc;

use crate::device::vulkan::Closable;
use crate::device::{Adapter, Device, DeviceInfo};
use crate::process::PerProcess;
use crate::process::sync::RwLock;
use crate::queue::Timeline;
use crate::{Result, ensure, error};

/// A device that is opened when it is first used.
pub struct ComputeDevice {
    adapter: Arc<dyn Adapter>,
    parent: Option<Arc<Self>>,
    timeline: PerProcess<RwLock<Option<Arc<Timeline>>>>,
}

impl ComputeDevice {
    pub fn new(adapter: Arc<dyn Adapter>) -> Arc<Self> {
        Self::with_parent(adapter, None)
    }

    fn with_parent(adapter: Arc<dyn Adapter>, parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { adapter, parent, timeline: PerProcess::new() })
    }

    /// The device that a sub-device was cut from.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    pub fn info(&self) -> &DeviceInfo {
        self.adapter.info()
    }

    pub fn open(&self) -> Result<Arc<dyn Device>> {
        Ok(self.timeline()?.device().clone())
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

    pub(crate) fn timeline(&self) -> Result<Arc<Timeline>> {
        if let Some(timeline) = self.timeline_if_open() {
            return Ok(timeline);
        }
        Ok(match &mut *self.timeline.get().write() {
            Some(timeline) => timeline.clone(),
            closed => closed.insert(Timeline::new(self.adapter.open()?, &self.info().name)).clone(),
        })
    }

    pub(crate) fn timeline_if_open(&self) -> Option<Arc<Timeline>> {
        self.timeline.get().read().clone()
    }
}

impl Closable for ComputeDevice {
    fn close(&self) {
        let timeline = self.timeline.get().write().take();
        timeline.into_iter().for_each(Timeline::close);
    }
}
