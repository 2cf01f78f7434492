//! Queries about programs and their builds.

use opencl_sys::*;
use scoria_cl::Result;
use scoria_cl::program::IlModule;

use super::ProgramObject;
use crate::api::device::DeviceObject;
use crate::boundary::{Handle, Info};

pub fn get_info(program: Handle<ProgramObject>, info: Info) -> Result<()> {
    let ProgramObject { inner, devices, context } = &*program;
    match info.name {
        CL_PROGRAM_REFERENCE_COUNT => info.value::<cl_uint>(program.reference_count()),
        CL_PROGRAM_CONTEXT => info.value::<cl_context>(context.raw()),
        CL_PROGRAM_NUM_DEVICES => info.value(devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => info.array(&devices.iter().map(Handle::raw).collect::<Vec<_>>()),
        CL_PROGRAM_SOURCE => info.text(inner.source().unwrap_or_default()),
        CL_PROGRAM_IL => info.array(inner.il().map_or(&[][..], IlModule::bytes)),
        CL_PROGRAM_BINARY_SIZES => {
            let binaries = inner.binaries().into_iter();
            let sizes = binaries.map(|binary| binary.map_or(0, |binary| binary.bytes().len()));
            info.array::<usize>(&sizes.collect::<Vec<_>>())
        }
        CL_PROGRAM_BINARIES => copy_binaries(&program, &info),
        CL_PROGRAM_NUM_KERNELS => info.value::<usize>(inner.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => info.text(inner.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            inner.kernel_names().and_then(|_| info.flag(false))
        }
        _ => info.unknown(),
    }
}

/// The room for the answer holds a pointer for each device: null, or to room for its binary.
fn copy_binaries(program: &ProgramObject, info: &Info) -> Result<()> {
    let Some(places) = info.reserve(program.devices.len() * size_of::<*mut u8>())? else {
        return Ok(());
    };
    for (index, binary) in program.inner.binaries().iter().enumerate() {
        // SAFETY: the application has filled in the pointers.
        let place = unsafe { places.cast::<*mut u8>().add(index).read_unaligned() };
        if let Some(binary) = binary.as_ref().filter(|_| !place.is_null()) {
            // SAFETY: the room has the size that was reported, and a binary's size is fixed.
            unsafe { place.copy_from(binary.bytes().as_ptr(), binary.bytes().len()) };
        }
    }
    Ok(())
}

pub fn get_build_info(
    program: Handle<ProgramObject>,
    device: Handle<DeviceObject>,
    info: Info,
) -> Result<()> {
    let build = program.inner.build_for(&device.inner)?;
    match info.name {
        CL_PROGRAM_BUILD_STATUS => info.value(build.status as cl_build_status),
        CL_PROGRAM_BUILD_OPTIONS => info.text(build.options),
        CL_PROGRAM_BUILD_LOG => info.text(build.log),
        CL_PROGRAM_BINARY_TYPE => info.value(
            build.binary.map_or(CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind() as cl_uint),
        ),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            info.value(build.binary.map_or(0, |binary| binary.variable_bytes() as usize))
        }
        _ => info.unknown(),
    }
}
