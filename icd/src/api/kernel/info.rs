//! Queries about kernels and their arguments.

use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::kernel::ArgumentKind;
use scoria_cl::platform::ComputeDevice;
use scoria_cl::{Result, bail};

use super::KernelObject;
use crate::api::device::DeviceObject;
use crate::boundary::{Handle, Info};

pub fn get_info(kernel: Handle<KernelObject>, info: Info) -> Result<()> {
    let described = kernel.inner.info();
    match info.name {
        CL_KERNEL_FUNCTION_NAME => info.text(&described.name),
        CL_KERNEL_NUM_ARGS => info.value(described.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => info.value::<cl_uint>(kernel.reference_count()),
        CL_KERNEL_CONTEXT => info.value::<cl_context>(kernel.program.context.raw()),
        CL_KERNEL_PROGRAM => info.value::<cl_program>(kernel.program.raw()),
        CL_KERNEL_ATTRIBUTES => info.text(&described.attributes),
        _ => info.unknown(),
    }
}

pub fn get_argument_info(kernel: Handle<KernelObject>, index: cl_uint, info: Info) -> Result<()> {
    let argument = kernel.inner.argument(index)?;
    match info.name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => info.value::<cl_uint>(match argument.kind {
            ArgumentKind::Buffer { constant: true, .. } => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Value { .. } | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => info.value::<cl_uint>(match argument.kind {
            ArgumentKind::Image { access, .. } if !access.write => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image { access, .. } if !access.read => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image { .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => info.text(&argument.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = argument.qualifiers;
            let bits = (u32::from(qualifiers.constant) * CL_KERNEL_ARG_TYPE_CONST)
                | (u32::from(qualifiers.restrict) * CL_KERNEL_ARG_TYPE_RESTRICT)
                | (u32::from(qualifiers.volatile) * CL_KERNEL_ARG_TYPE_VOLATILE);
            info.value::<cl_bitfield>(bits.into())
        }
        CL_KERNEL_ARG_NAME => info.text(&argument.name),
        _ => info.unknown(),
    }
}

pub fn get_work_group_info(
    kernel: Handle<KernelObject>,
    device: Option<Handle<DeviceObject>>,
    info: Info,
) -> Result<()> {
    let device = chosen_device(&kernel, &device)?;
    let resources = kernel.inner.resources(device)?;
    match info.name {
        CL_KERNEL_WORK_GROUP_SIZE => info.value(resources.largest_group as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            info.value(resources.required_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => info.value::<cl_ulong>(resources.local_bytes),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info.value(device.info().preferred_group_multiple as usize)
        }
        CL_KERNEL_PRIVATE_MEM_SIZE => info.value::<cl_ulong>(resources.private_bytes),
        CL_KERNEL_GLOBAL_WORK_SIZE => {
            bail!(InvalidValue, "only a built-in kernel has a global size")
        }
        _ => info.unknown(),
    }
}

/// A query need not name the device if the kernel has only one.
pub fn chosen_device<'a>(
    kernel: &'a KernelObject,
    named: &'a Option<Handle<DeviceObject>>,
) -> Result<&'a Arc<ComputeDevice>> {
    match (named, &kernel.program.devices[..]) {
        (Some(device), _) | (None, [device]) => Ok(&device.inner),
        _ => bail!(InvalidDevice, "the kernel has several devices, and none is named"),
    }
}
