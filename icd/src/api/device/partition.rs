//! Cutting a device into sub-devices.

use opencl_sys::*;
use scoria_cl::{Result, bail, ensure};

use super::DeviceObject;
use crate::boundary::{Handle, OutList};

pub const SCHEMES: [cl_device_partition_property; 2] =
    [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS];

pub fn create_sub_devices(
    device: Handle<DeviceObject>,
    list: *const cl_device_partition_property,
    out: OutList<cl_device_id>,
) -> Result<()> {
    let (name, most) = (&device.inner.info().name, device.inner.most_sub_devices());
    ensure!(!list.is_null(), InvalidValue, "the partition properties are null");
    ensure!(most > 0, InvalidValue, "{name} cannot be partitioned");
    // SAFETY: the list goes on until a zero, and is read no further.
    let words = (0..).map(|index| unsafe { list.add(index).read_unaligned() });
    let mut properties: Vec<_> =
        words.take_while(|&word| word != 0).take(most as usize + 2).collect();

    let counts = unit_counts(&properties, device.inner.info().compute_units)?;
    let parts = device.inner.partition(&counts)?;
    ensure!(
        out.room().is_none_or(|room| room >= parts.len()),
        InvalidValue,
        "there is no room for {} sub-devices",
        parts.len()
    );
    if properties[0] == CL_DEVICE_PARTITION_BY_COUNTS {
        properties.push(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
    }
    properties.push(0);
    out.set(parts.into_iter().map(|inner| {
        let partition = Some((device.clone(), properties.clone()));
        Handle::new(DeviceObject { inner, partition }).publish()
    }));
    Ok(())
}

/// The compute units of each sub-device. `properties` stops before its first zero.
fn unit_counts(properties: &[cl_device_partition_property], units: u32) -> Result<Vec<u32>> {
    match *properties {
        [CL_DEVICE_PARTITION_EQUALLY, each] => {
            let Some(each) = u32::try_from(each).ok().filter(|&each| each <= units) else {
                bail!(InvalidDevicePartitionCount, "{units} compute units make no part of {each}");
            };
            ensure!(
                each < units,
                DevicePartitionFailed,
                "a part of {each} units is the whole device"
            );
            Ok(vec![each; (units / each) as usize])
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] => {
            let counts: Result<Vec<_>, _> =
                counts.iter().map(|&count| u32::try_from(count)).collect();
            match counts {
                Ok(counts) if !counts.is_empty() => Ok(counts),
                _ => bail!(InvalidDevicePartitionCount, "the counts are missing or out of range"),
            }
        }
        _ => bail!(InvalidValue, "{properties:x?} is not a partition that the device offers"),
    }
}
