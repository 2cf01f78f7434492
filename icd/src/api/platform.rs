//! The one platform, and the functions by which a loader finds it.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::{Code, Result, compiler, settings};

use super::dispatch_table;
use crate::boundary::{Handle, Info, Object, OutList, Pool, entry_points};

entry_points! {
    clGetPlatformIDs => get_ids,
    clGetPlatformInfo => get_info,
}

/// Also the vendor: told a GPU maker's name, programs use that maker's private extensions.
pub const NAME: &str = "Scoria";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
pub const VERSION: &str = concat!("OpenCL 3.0 Scoria ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);
pub const PROFILE: &str = "FULL_PROFILE";

/// The extensions of the host API, which every device has.
pub const EXTENSIONS: [&str; 5] = [
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_suggested_local_work_size",
];

pub struct PlatformObject;

impl Object for PlatformObject {
    const NAME: &str = "platform";
    const INVALID: Code = Code::InvalidPlatform;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<PlatformObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        None
    }
}

pub fn raw() -> cl_platform_id {
    static PLATFORM: LazyLock<Handle<PlatformObject>> = LazyLock::new(|| {
        // Both may hold relative paths, so they are read before the application changes folder.
        settings::settings();
        compiler::identity();
        Handle::new(PlatformObject)
    });
    PLATFORM.raw()
}

pub fn name_version(text: &str, version: cl_version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name[..text.len()].copy_from_slice(text.as_bytes());
    cl_name_version { version, name }
}

pub fn with_versions(extensions: &[&str]) -> Vec<cl_name_version> {
    extensions.iter().map(|name| name_version(name, make_version(1, 0, 0))).collect()
}

fn get_ids(out: OutList<cl_platform_id>) -> Result<()> {
    out.check_request()?;
    out.set(std::iter::once(raw()));
    Ok(())
}

fn get_info(_: Option<Handle<PlatformObject>>, info: Info) -> Result<()> {
    match info.name {
        CL_PLATFORM_PROFILE => info.text(PROFILE),
        CL_PLATFORM_VERSION => info.text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => info.value::<cl_version>(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => info.text(NAME),
        CL_PLATFORM_EXTENSIONS => info.text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => info.array(&with_versions(&EXTENSIONS)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.value::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.text("SCORIA"),
        _ => info.unknown(),
    }
}

/// The two slots that return an address and no status.
pub fn install_lookups(table: &mut cl_icd_dispatch) {
    unsafe extern "C" fn for_platform(
        platform: cl_platform_id,
        name: *const c_char,
    ) -> *mut c_void {
        // SAFETY: the caller's promise is the same.
        if platform == raw() { unsafe { clGetExtensionFunctionAddress(name) } } else { null_mut() }
    }
    table.clGetExtensionFunctionAddress = Some(clGetExtensionFunctionAddress);
    table.clGetExtensionFunctionAddressForPlatform = Some(for_platform);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    if name.is_null() {
        return null_mut();
    }
    let table = dispatch_table();
    // SAFETY: the caller passes a terminated string.
    let address = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => table.clGetPlatformIDs.map(|function| function as _),
        b"clGetPlatformInfo" => table.clGetPlatformInfo.map(|function| function as _),
        b"clCreateCommandQueueWithPropertiesKHR" => {
            table.clCreateCommandQueueWithProperties.map(|function| function as _)
        }
        b"clGetKernelSuggestedLocalWorkSizeKHR" => {
            super::kernel::suggested_group_size_function().map(|function| function as _)
        }
        _ => None,
    };
    address.unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    let shim = dispatch_table().clGetPlatformIDs.expect("every slot is filled");
    // SAFETY: the caller's promise is the same.
    unsafe { shim(room, platforms, count) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let shim = dispatch_table().clGetPlatformInfo.expect("every slot is filled");
    // SAFETY: the caller's promise is the same.
    unsafe { shim(platform, name, room, value, size) }
}
