//! Devices and sub-devices.

use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::Code;
use scoria_cl::context::Context;
use scoria_cl::platform::ComputeDevice;

use crate::boundary::{Handle, Object, Pool};

pub struct DeviceObject {
    pub inner: Arc<ComputeDevice>,
    /// For a sub-device, its parent and the properties that it was made with.
    partition: Option<(Handle<DeviceObject>, Vec<cl_device_partition_property>)>,
}

impl Object for DeviceObject {
    const NAME: &str = "device";
    const INVALID: Code = Code::InvalidDevice;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<DeviceObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        None
    }
}
