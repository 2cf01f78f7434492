//! The one platform, and the functions by which a loader finds it.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::{Code, Result};

use super::table;
use crate::boundary::{Handle, Info, Object, OutList, Pool, Table, entry_points, name_slots};

entry_points! {
    clGetPlatformIDs => get_ids,
    clGetPlatformInfo => get_info,
}

/// Also the vendor: told a GPU maker's name, programs use that maker's private extensions.
pub const NAME: &str = "Scoria";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// A device may have an earlier one.
const VERSION: cl_version = make_version(3, 1, 0);
pub const PROFILE: &str = "FULL_PROFILE";

/// The extensions of the host API and of SPIR-V, which every device has.
pub const EXTENSIONS: [&str; 12] = [
    "cl_ext_buffer_device_address",
    "cl_khr_command_buffer",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
];

pub struct PlatformObject;

impl Object for PlatformObject {
    const NAME: &str = "platform";
    const INVALID: Code = Code::InvalidPlatform;
    const OUTLIVES_FORK: bool = true;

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
        scoria_cl::start();
        Handle::new(PlatformObject)
    });
    PLATFORM.raw()
}

pub fn version_text(version: cl_version) -> String {
    format!("OpenCL {}.{} {NAME} {RELEASE}", version_major(version), version_minor(version))
}

pub fn name_version(text: &str, version: cl_version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name[..text.len()].copy_from_slice(text.as_bytes());
    cl_name_version { version, name }
}

pub fn with_versions(extensions: &[&str]) -> Vec<cl_name_version> {
    let version = |name| match name {
        "cl_ext_buffer_device_address" => make_version(1, 0, 2),
        "cl_khr_command_buffer" => make_version(0, 9, 8),
        "cl_khr_icd" | "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        _ => make_version(1, 0, 0),
    };
    extensions.iter().map(|&name| name_version(name, version(name))).collect()
}

fn get_ids(out: OutList<cl_platform_id>) -> Result<()> {
    out.check_request()?;
    out.set(std::iter::once(raw()));
    Ok(())
}

fn get_info(_: Option<Handle<PlatformObject>>, info: Info) -> Result<()> {
    match info.name {
        CL_PLATFORM_PROFILE => info.text(PROFILE),
        CL_PLATFORM_VERSION => info.text(version_text(VERSION)),
        CL_PLATFORM_NUMERIC_VERSION => info.value::<cl_version>(VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => info.text(NAME),
        CL_PLATFORM_EXTENSIONS => info.text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => info.array(&with_versions(&EXTENSIONS)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.value::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.text("SCORIA"),
        _ => info.unknown(),
    }
}

/// The functions that return an address and no status, and those that have no slot.
pub fn install_lookups(table: &mut Table) {
    table.dispatch.clGetExtensionFunctionAddress = Some(clGetExtensionFunctionAddress);
    table.dispatch.clGetExtensionFunctionAddressForPlatform = Some(find_extension);
    name_slots!(table: clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform);
    table.add_extension(
        "clIcdGetFunctionAddressForPlatformKHR",
        find_function as *const () as usize,
    );
    table.add_extension("clIcdSetPlatformDispatchDataKHR", set_dispatch_data as *const () as usize);
    // The one core function that loaders ask for.
    table.extensions.push("clGetPlatformInfo");
    for (second_name, core) in [
        ("clCreateCommandQueueWithPropertiesKHR", "clCreateCommandQueueWithProperties"),
        ("clCreateProgramWithILKHR", "clCreateProgramWithIL"),
        ("clGetKernelSuggestedLocalWorkSizeKHR", "clGetKernelSuggestedLocalWorkSize"),
        ("clIcdGetPlatformIDsKHR", "clGetPlatformIDs"),
    ] {
        table.add_extension(second_name, table.addresses[core]);
    }
}

/// # Safety
/// `name` is null or a terminated string.
unsafe fn find(name: *const c_char, is_wanted: impl Fn(&&str) -> bool) -> *mut c_void {
    // SAFETY: the caller's promise.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().ok()).flatten();
    let address = name.filter(is_wanted).and_then(|name| table().addresses.get(name));
    address.map_or(null_mut(), |&address| address as _)
}

unsafe extern "C" fn find_function(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise is the same.
    unsafe { find(name, |_| platform == raw()) }
}

unsafe extern "C" fn find_extension(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise is the same.
    unsafe { find(name, |name| platform == raw() && table().extensions.contains(name)) }
}

extern "C" fn set_dispatch_data(platform: cl_platform_id, data: *mut c_void) -> cl_int {
    let set =
        Handle::<PlatformObject>::lookup(platform).map(|platform| platform.set_dispatch_data(data));
    set.map_or(CL_INVALID_PLATFORM, |()| CL_SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise is the same.
    unsafe { find(name, |name| table().extensions.contains(name)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    type Shim = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    // SAFETY: the function of this name has this type, and the caller's promise is the same.
    unsafe {
        std::mem::transmute::<usize, Shim>(table().addresses["clGetPlatformIDs"])(
            room, platforms, count,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let shim = table().dispatch.clGetPlatformInfo.expect("every slot is filled");
    // SAFETY: the caller's promise is the same.
    unsafe { shim(platform, name, room, value, size) }
}
