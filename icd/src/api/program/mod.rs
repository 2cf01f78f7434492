//! Programs, and the ways to create one.

mod build;
mod info;

use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::program::{Binary, Program};
use scoria_cl::{Code, Result, bail, compiler, ensure};

use super::context::ContextObject;
use super::device::DeviceObject;
use super::platform::PlatformObject;
use crate::boundary::{Handle, List, Object, Parameter, Pool, entry_points};

entry_points! {
    clCreateProgramWithSource => create_with_source,
    clCreateProgramWithBinary => create_with_binary,
    clCreateProgramWithBuiltInKernels => create_with_built_in_kernels,
    clCreateProgramWithIL => create_with_il,
    clSetProgramSpecializationConstant => set_constant,
    clSetProgramReleaseCallback => set_release_callback,
    clRetainProgram => Handle::<ProgramObject>::retain,
    clReleaseProgram => Handle::<ProgramObject>::release,
    clBuildProgram => build::build,
    clCompileProgram => build::compile,
    clLinkProgram => build::link,
    clUnloadCompiler => unload_compiler,
    clUnloadPlatformCompiler => |_: Handle<PlatformObject>| unload_compiler(),
    clGetProgramInfo => info::get_info,
    clGetProgramBuildInfo => info::get_build_info,
}

pub struct ProgramObject {
    pub inner: Arc<Program>,
    /// In the order of the runtime's.
    pub devices: Vec<Handle<DeviceObject>>,
    pub context: Handle<ContextObject>,
}

impl Object for ProgramObject {
    const NAME: &str = "program";
    const INVALID: Code = Code::InvalidProgram;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<ProgramObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context.inner)
    }
}

/// Far above what the compiler takes or makes. A longer length is a mistake, such as -1.
const LONGEST_INPUT: usize = u32::MAX as usize;

/// The pieces of a program's source, joined, without their zero bytes.
struct Source(Vec<u8>);

type SourceArguments<Rest> = (cl_uint, (*mut *const c_char, (*const usize, Rest)));

impl<Rest> Parameter<SourceArguments<Rest>> for Source {
    type Rest = Rest;

    unsafe fn take(
        (count, (pieces, (lengths, rest))): SourceArguments<Rest>,
    ) -> Result<(Self, Rest)> {
        ensure!(count > 0 && !pieces.is_null(), InvalidValue, "there is no source");
        let mut text = Vec::new();
        for index in 0..count as usize {
            // SAFETY: there are `count` pieces, and as many lengths if any. A piece without a
            // length ends in a zero byte.
            let piece = unsafe {
                let piece = *pieces.add(index);
                ensure!(!piece.is_null(), InvalidValue, "string {index} of the source is null");
                match if lengths.is_null() { 0 } else { *lengths.add(index) } {
                    0 => CStr::from_ptr(piece).to_bytes(),
                    length @ ..=LONGEST_INPUT => slice::from_raw_parts(piece.cast(), length),
                    length => bail!(OutOfHostMemory, "string {index} has {length} bytes"),
                }
            };
            let has_room = text.try_reserve(piece.len()).is_ok();
            ensure!(has_room, OutOfHostMemory, "there is no memory for the source");
            text.extend_from_slice(piece);
        }
        text.retain(|&byte| byte != 0);
        Ok((Self(text), rest))
    }
}

fn create_with_source(
    context: Handle<ContextObject>,
    source: Source,
) -> Result<Handle<ProgramObject>> {
    let inner = Program::from_source(context.inner.clone(), source.0);
    Ok(Handle::new(ProgramObject { inner, devices: context.devices.clone(), context }))
}

fn create_with_binary(
    context: Handle<ContextObject>,
    devices: List<cl_device_id>,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
) -> Result<Handle<ProgramObject>> {
    let devices = devices_in(&context, &devices)?;
    ensure!(!devices.is_empty(), InvalidValue, "there are no devices");
    ensure!(!lengths.is_null() && !binaries.is_null(), InvalidValue, "there are no binaries");
    // SAFETY: each array has an item for each device, and each binary has its length.
    let load = |index| unsafe {
        let (start, length) = (*binaries.add(index), *lengths.add(index));
        ensure!(!start.is_null() && length > 0, InvalidValue, "binary {index} is empty");
        ensure!(length <= LONGEST_INPUT, InvalidBinary, "binary {index} has {length} bytes");
        Binary::load(slice::from_raw_parts(start, length))
    };
    let loaded: Vec<_> = (0..devices.len()).map(load).collect();
    for (index, binary) in loaded.iter().enumerate().filter(|_| !statuses.is_null()) {
        let status = binary.as_ref().map_or_else(|error| error.code() as cl_int, |_| CL_SUCCESS);
        // SAFETY: there is room for a status for each device.
        unsafe { statuses.add(index).write(status) };
    }
    let pairs =
        devices.iter().zip(loaded).map(|(device, binary)| Ok((device.inner.clone(), binary?)));
    let inner = Program::from_binaries(context.inner.clone(), pairs.collect::<Result<_>>()?);
    Ok(Handle::new(ProgramObject { inner, devices, context }))
}

fn create_with_built_in_kernels(
    context: Handle<ContextObject>,
    devices: List<cl_device_id>,
) -> Result<Handle<ProgramObject>> {
    devices_in(&context, &devices)?;
    bail!(InvalidValue, "Scoria's devices have no built-in kernels")
}

fn create_with_il(
    context: Handle<ContextObject>,
    module: *const c_void,
    length: usize,
) -> Result<Handle<ProgramObject>> {
    // SAFETY: the module has this length.
    let inner = Program::from_il(context.inner.clone(), unsafe { bytes_at(module, length) })?;
    Ok(Handle::new(ProgramObject { inner, devices: context.devices.clone(), context }))
}

fn set_constant(
    program: Handle<ProgramObject>,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let Some(module) = program.inner.il() else { bail!(InvalidProgram, "it is not from SPIR-V") };
    // SAFETY: the value has this size.
    module.set_constant(id, unsafe { bytes_at(value, size) })
}

/// # Safety
/// `start` is null, which gives no bytes, or has so many for as long as they are used.
unsafe fn bytes_at<'a>(start: *const c_void, length: usize) -> &'a [u8] {
    let is_given = !start.is_null() && length <= LONGEST_INPUT;
    // SAFETY: the caller's promise.
    if is_given { unsafe { slice::from_raw_parts(start.cast(), length) } } else { &[] }
}

fn set_release_callback(_: Handle<ProgramObject>) -> Result<()> {
    bail!(InvalidOperation, "Scoria's devices have no destructors for program variables")
}

fn unload_compiler() -> Result<()> {
    compiler::unload();
    Ok(())
}

/// The listed devices, which must be the context's.
fn devices_in(
    context: &ContextObject,
    list: &List<cl_device_id>,
) -> Result<Vec<Handle<DeviceObject>>> {
    let devices = list.handles::<DeviceObject>()?;
    devices.iter().try_for_each(|device| context.inner.index_of(&device.inner).map(drop))?;
    Ok(devices)
}
