//! Native kernels: host functions that run as commands.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use opencl_sys::*;
use scoria_cl::{Result, bail, ensure, error};

use super::MemoryObject;
use crate::api::event::Events;
use crate::api::queue::QueueObject;
use crate::boundary::{Handle, List};

/// A piece of the argument block, aligned for any OpenCL type.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk(MaybeUninit<[u8; 128]>);

pub fn enqueue(
    queue: Handle<QueueObject>,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    arguments: *mut c_void,
    size: usize,
    list: List<cl_mem>,
    places: *mut *const c_void,
    events: Events,
) -> Result<()> {
    let Some(function) = function else { bail!(InvalidValue, "the function is null") };
    ensure!(arguments.is_null() == (size == 0), InvalidValue, "{size} bytes are at {arguments:p}");
    let objects = list.handles::<MemoryObject>()?;
    ensure!(
        places.is_null() == objects.is_empty(),
        InvalidValue,
        "memory objects and their places in the arguments go together"
    );
    let offset_of = |index| {
        // SAFETY: the application passes one place for each memory object.
        let offset = unsafe { places.add(index).read() }.addr().wrapping_sub(arguments.addr());
        let inside = size.checked_sub(offset).is_some_and(|rest| rest >= size_of::<usize>());
        ensure!(inside, InvalidValue, "the place of memory object {index} is not in the arguments");
        Ok(offset)
    };
    let offsets = (0..objects.len()).map(offset_of).collect::<Result<Vec<_>>>()?;

    let mut block = Vec::<Chunk>::new();
    block
        .try_reserve_exact(size.div_ceil(size_of::<Chunk>()))
        .map_err(|cause| error!(OutOfHostMemory, "cannot copy the arguments: {cause}"))?;
    // SAFETY: the application passes `size` bytes, and the block has room for them.
    unsafe { block.as_mut_ptr().cast::<c_void>().copy_from(arguments, size) };

    let call = move |addresses: &[u64]| {
        let start =
            if size == 0 { std::ptr::null_mut() } else { block.as_mut_ptr().cast::<c_void>() };
        for (&offset, &address) in offsets.iter().zip(addresses) {
            // SAFETY: each offset leaves room for a pointer in the block.
            unsafe { start.add(offset).cast::<usize>().write_unaligned(address as usize) };
        }
        // SAFETY: the application gave this function to be called with such a block.
        unsafe { function(start) }
    };
    let buffers = objects.iter().map(|memory| memory.buffer.clone());
    events.enqueue(&queue, CL_COMMAND_NATIVE_KERNEL, |waits| {
        queue.inner.native_kernel(waits, buffers, call)
    })
}
