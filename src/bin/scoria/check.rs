//! `scoria check`: runs a kernel on each device. It calls the library as a loader would, and so needs
//! none.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

const SOURCE: &CStr = c"kernel void roots(global uint *out) {
    local float squares[16];
    uint i = get_local_id(0);
    squares[15 - i] = i * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = rint(sqrt(squares[i]));
}";
const ITEMS: usize = 16;
const MOST_DEVICES: usize = 256;

/// Calls a function through the table. With a `;`, it gives an object and ends in a status.
macro_rules! call {
    ($table:ident.$name:ident($($argument:expr),*)) => {{
        let status = $table.$name.expect("every slot is filled")($($argument),*);
        ensure!(status == CL_SUCCESS, "{} failed with {status}", stringify!($name));
    }};
    ($table:ident.$name:ident($($argument:expr),*;)) => {{
        let mut status = CL_SUCCESS;
        let object = $table.$name.expect("every slot is filled")($($argument,)* &mut status);
        ensure!(status == CL_SUCCESS, "{} failed with {status}", stringify!($name));
        object
    }};
}

pub fn run() -> Result<()> {
    type GetPlatforms = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    let (mut platform, mut devices, mut count) = (null_mut(), [null_mut(); MOST_DEVICES], 0);
    // SAFETY: the library is ours and is never unloaded, each handle starts with its table, and each
    // place has the room that is stated.
    let table = unsafe {
        let library =
            Box::leak(Box::new(libloading::Library::new(crate::install::own_library()?)?));
        let status =
            library.get::<GetPlatforms>(b"clIcdGetPlatformIDsKHR")?(1, &mut platform, null_mut());
        ensure!(status == CL_SUCCESS, "the driver has no platform");
        let table = *platform.cast::<&cl_icd_dispatch>();
        call!(table.clGetDeviceIDs(
            platform,
            CL_DEVICE_TYPE_ALL,
            MOST_DEVICES as u32,
            devices.as_mut_ptr(),
            &mut count
        ));
        table
    };
    let mut working = 0;
    for &device in devices.iter().take(count as usize) {
        let mut name = [0u8; 256];
        // SAFETY: the device is this table's, and `name` has the room that is stated.
        let outcome = unsafe {
            call!(table.clGetDeviceInfo(
                device,
                CL_DEVICE_NAME,
                name.len(),
                name.as_mut_ptr().cast(),
                null_mut()
            ));
            run_kernel(table, device)
        };
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy();
        working += u32::from(outcome.is_ok());
        match outcome {
            Ok(()) => println!("Ran a kernel on {name}"),
            Err(error) => eprintln!("Could not run a kernel on {name}: {error}"),
        }
    }
    (working == count).then_some(()).context("a device failed; SCORIA_DEVICES can leave it out")
}

/// # Safety
/// The device is one of the table's.
unsafe fn run_kernel(table: &cl_icd_dispatch, device: cl_device_id) -> Result<()> {
    unsafe extern "C" fn print(
        message: *const std::ffi::c_char,
        _: *const c_void,
        _: usize,
        _: *mut c_void,
    ) {
        // SAFETY: the driver passes a terminated string.
        eprintln!("{}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
    }
    let mut roots = [0u32; ITEMS];
    let bytes = size_of_val(&roots);
    // SAFETY: each pointer is null or has the length that is stated, and the read blocks.
    unsafe {
        let context = call!(table.clCreateContext(null(), 1, &device, Some(print), null_mut();));
        let queue = call!(table.clCreateCommandQueueWithProperties(context, device, null();));
        let program =
            call!(table.clCreateProgramWithSource(context, 1, &mut SOURCE.as_ptr(), null();));
        call!(table.clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = call!(table.clCreateKernel(program, c"roots".as_ptr();));
        let out = call!(table.clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, null_mut();));
        call!(table.clSetKernelArg(kernel, 0, size_of_val(&out), (&raw const out).cast()));
        call!(table.clEnqueueNDRangeKernel(
            queue,
            kernel,
            1,
            null(),
            &ITEMS,
            &ITEMS,
            0,
            null(),
            null_mut()
        ));
        call!(table.clEnqueueReadBuffer(
            queue,
            out,
            CL_TRUE,
            0,
            bytes,
            roots.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
    }
    ensure!(roots.into_iter().eq((0..ITEMS as u32).rev()), "it gave {roots:?}");
    Ok(())
}
