//! Devices and sub-devices.

mod il;
mod info;
mod partition;

use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::device::{DeviceKind, now};
use scoria_cl::platform::{ComputeDevice, Survey};
use scoria_cl::settings::settings;
use scoria_cl::{Code, Result, ensure};

use super::platform::PlatformObject;
use crate::boundary::{Handle, Object, Out, OutList, Pool, entry_points};

entry_points! {
    clGetDeviceIDs => get_ids,
    clGetDeviceInfo => info::get,
    clCreateSubDevices => partition::create_sub_devices,
    clRetainDevice => retain,
    clReleaseDevice => release,
    clRetainDeviceEXT => retain,
    clReleaseDeviceEXT => release,
    clGetDeviceAndHostTimer => get_device_and_host_timer,
    clGetHostTimer => get_host_timer,
}

pub struct DeviceObject {
    pub inner: Arc<ComputeDevice>,
    /// For a sub-device, its parent and the properties that it was made with.
    partition: Option<(Handle<DeviceObject>, Vec<cl_device_partition_property>)>,
}

impl Object for DeviceObject {
    const NAME: &str = "device";
    const INVALID: Code = Code::InvalidDevice;
    const OUTLIVES_FORK: bool = true;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<DeviceObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        None
    }
}

impl DeviceObject {
    fn device_type(&self) -> cl_device_type {
        match (self.inner.info().kind, settings().cpu_type) {
            (DeviceKind::Cpu, DeviceKind::Cpu) => CL_DEVICE_TYPE_CPU,
            _ => CL_DEVICE_TYPE_GPU,
        }
    }
}

/// The platform's devices that have one of these types. There is at least one.
pub fn of_type(types: cl_device_type) -> Result<Vec<Handle<DeviceObject>>> {
    static DEVICES: LazyLock<Vec<Handle<DeviceObject>>> = LazyLock::new(|| {
        let devices = Survey::take().offered.into_iter().map(ComputeDevice::new);
        devices.map(|inner| Handle::new(DeviceObject { inner, partition: None })).collect()
    });
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    ensure!(
        types == CL_DEVICE_TYPE_ALL || types != 0 && types & !known == 0,
        InvalidDeviceType,
        "{types:#x} is not a device type"
    );
    let default = DEVICES.first().filter(|_| types & CL_DEVICE_TYPE_DEFAULT != 0);
    let wanted = |device: &&Handle<DeviceObject>| {
        types & device.device_type() != 0 || default == Some(device)
    };
    let devices: Vec<_> = DEVICES.iter().filter(wanted).cloned().collect();
    ensure!(
        !devices.is_empty(),
        DeviceNotFound,
        "no device has the type {types:#x}; `scoria devices` lists those left out"
    );
    Ok(devices)
}

fn get_ids(
    _: Option<Handle<PlatformObject>>,
    types: cl_device_type,
    out: OutList<cl_device_id>,
) -> Result<()> {
    out.check_request()?;
    // Many programs read the count without a look at the status.
    let devices = of_type(types).inspect_err(|_| out.set(std::iter::empty()))?;
    out.set(devices.iter().map(Handle::raw));
    Ok(())
}

/// Only sub-devices are counted.
fn retain(device: Handle<DeviceObject>) -> Result<()> {
    if device.partition.is_some() { device.retain() } else { Ok(()) }
}

fn release(device: Handle<DeviceObject>) -> Result<()> {
    if device.partition.is_some() { Handle::<DeviceObject>::release(device.raw()) } else { Ok(()) }
}

/// Devices report their timings on the host's clock.
fn get_device_and_host_timer(
    _: Handle<DeviceObject>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> Result<()> {
    ensure!(device_time.is_wanted() && host_time.is_wanted(), InvalidValue, "a time has no place");
    let time = now();
    device_time.set(time);
    host_time.set(time);
    Ok(())
}

fn get_host_timer(_: Handle<DeviceObject>, time: Out<cl_ulong>) -> Result<()> {
    ensure!(time.is_wanted(), InvalidValue, "the time has no place");
    time.set(now());
    Ok(())
}
