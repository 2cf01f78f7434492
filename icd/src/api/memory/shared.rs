//! Shared virtual memory. A command also takes pointers to other memory, and treats it as the host's.

use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::memory::{Buffer, Rectangle};
use scoria_cl::queue::{self, BufferUses, Migration, Side, Window, idle_task};
use scoria_cl::{Code, Result, ensure, error};

use super::commands::{map_access, map_window, migration, pattern_of};
use crate::api::context::ContextObject;
use crate::api::destination::Destination;
use crate::api::event::Events;
use crate::api::queue::QueueObject;
use crate::boundary::{
    Handle, HostPointer, List, Table, UserData, call_for_message, entry_points, name_slots,
};

entry_points! {
    clEnqueueSVMFree => enqueue_free,
    clEnqueueSVMMemcpy => enqueue_copy,
    clEnqueueSVMMemFill => fill::<Handle<QueueObject>>,
    clEnqueueSVMMap => map,
    clEnqueueSVMUnmap => unmap,
    clEnqueueSVMMigrateMem => migrate,
}

/// The two calls that give no status.
pub fn install_allocation(table: &mut Table) {
    unsafe extern "C" fn svm_allocate(
        context: cl_context,
        flags: cl_svm_mem_flags,
        size: usize,
        alignment: cl_uint,
    ) -> *mut c_void {
        let start = call_for_message("clSVMAlloc", context, |context| {
            allocate(context, flags, size, alignment)
        });
        start.map_or(null_mut(), |start| with_exposed_provenance_mut(start as usize))
    }
    unsafe extern "C" fn svm_free(context: cl_context, start: *mut c_void) {
        call_for_message("clSVMFree", context, |context| free(context, start.addr()));
    }
    table.dispatch.clSVMAlloc = Some(svm_allocate);
    table.dispatch.clSVMFree = Some(svm_free);
    name_slots!(table: clSVMAlloc, clSVMFree);
}

fn allocate(
    context: &ContextObject,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<u64> {
    let access = flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    const WITH_ATOMICS: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    ensure!(
        access.count_ones() <= 1
            && matches!(flags ^ access, 0 | CL_MEM_SVM_FINE_GRAIN_BUFFER | WITH_ATOMICS),
        InvalidValue,
        "{flags:#x} are not flags of shared memory"
    );
    context.shared.allocate(size as u64, alignment, flags != access)
}

fn free(context: &ContextObject, start: usize) -> Result<()> {
    if start == 0 { Ok(()) } else { context.shared.free(start as u64) }
}

type Free = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

fn enqueue_free(
    queue: Handle<QueueObject>,
    list: List<*mut c_void>,
    callback: Option<Free>,
    user_data: UserData,
    events: Events,
) -> Result<()> {
    let pointers = list.items(Code::InvalidValue)?;
    let starts: Vec<_> = pointers.iter().map(|start| start.expose_provenance()).collect();
    let own = queue.clone();
    let function = move || match callback {
        Some(callback) => {
            let mut pointers: Vec<_> =
                starts.into_iter().map(with_exposed_provenance_mut).collect();
            // SAFETY: the application gave this function to be called with these arguments.
            unsafe {
                callback(
                    own.raw(),
                    pointers.len() as cl_uint,
                    pointers.as_mut_ptr(),
                    user_data.get(),
                )
            }
        }
        None => {
            let errors = starts.into_iter().filter_map(|start| free(&own.context, start).err());
            errors
                .for_each(|error| own.context.inner.notify(&format!("clEnqueueSVMFree: {error}")));
        }
    };
    events.enqueue(&queue, CL_COMMAND_SVM_FREE, |waits| queue.inner.host_task(waits, function))
}

/// Some bytes that the application names by pointer.
struct Place {
    pointer: HostPointer,
    bytes: u64,
    /// Their allocation, and their offset in it.
    shared: Option<(Arc<Buffer>, u64)>,
}

impl Place {
    fn new(queue: &QueueObject, pointer: HostPointer, size: usize) -> Result<Self> {
        ensure!(!pointer.is_null() || size == 0, InvalidValue, "the pointer is null");
        let bytes = size as u64;
        pointer.check_reach(bytes)?;
        Ok(Self { shared: queue.context.shared.find(pointer.address(), bytes)?, pointer, bytes })
    }

    fn window(&self) -> Result<Option<Window<'_>>> {
        let Some((buffer, offset)) = &self.shared else { return Ok(None) };
        Ok(Some(Window { buffer, rectangle: Rectangle::linear(*offset, self.bytes)? }))
    }

    fn side(&self) -> Result<Side<'_>> {
        if let Some(window) = self.window()? {
            return Ok(Side::Object(window));
        }
        // SAFETY: the application leaves the memory to the command until that is complete.
        let span = unsafe { self.pointer.span(0..self.bytes) };
        Ok(Side::Host(span.unwrap_or_default(), Rectangle::linear(0, self.bytes)?))
    }
}

fn copy_task(
    queue: &QueueObject,
    to: HostPointer,
    from: HostPointer,
    size: usize,
) -> Result<queue::Task<impl queue::Work + Clone + Sync + use<>>> {
    let (to, from) = (Place::new(queue, to, size)?, Place::new(queue, from, size)?);
    let is_apart = to.pointer.address().abs_diff(from.pointer.address()) >= to.bytes;
    ensure!(is_apart, MemCopyOverlap, "the source and the destination overlap");
    queue::copy(from.side()?, to.side()?)
}

fn enqueue_copy(
    queue: Handle<QueueObject>,
    blocking: cl_bool,
    to: HostPointer,
    from: HostPointer,
    size: usize,
    events: Events,
) -> Result<()> {
    events.enqueue_blocking(&queue, CL_COMMAND_SVM_MEMCPY, blocking, |waits| {
        queue.inner.enqueue(waits, copy_task(&queue, to, from, size)?)
    })
}

pub fn copy<D: Destination>(
    destination: D,
    to: HostPointer,
    from: HostPointer,
    size: usize,
    order: D::Order,
) -> Result<()> {
    destination.add(order, CL_COMMAND_SVM_MEMCPY, || copy_task(destination.queue(), to, from, size))
}

pub fn fill<D: Destination>(
    destination: D,
    to: HostPointer,
    pattern: HostPointer,
    pattern_size: usize,
    size: usize,
    order: D::Order,
) -> Result<()> {
    destination.add(order, CL_COMMAND_SVM_MEMFILL, || {
        queue::fill(
            Place::new(destination.queue(), to, size)?.side()?,
            pattern_of(&pattern, pattern_size)?,
        )
    })
}

fn map(
    queue: Handle<QueueObject>,
    blocking: cl_bool,
    flags: cl_map_flags,
    start: HostPointer,
    size: usize,
    events: Events,
) -> Result<()> {
    ensure!(size > 0, InvalidValue, "a mapping cannot be empty");
    match Place::new(&queue, start, size)?.window()? {
        Some(window) => {
            map_window(&queue, CL_COMMAND_SVM_MAP, blocking, flags, window, events).map(drop)
        }
        None => {
            map_access(flags)?;
            check_system_memory(&queue)?;
            events.enqueue_blocking(&queue, CL_COMMAND_SVM_MAP, blocking, |waits| {
                queue.inner.enqueue(waits, idle_task(BufferUses::new()))
            })
        }
    }
}

fn unmap(queue: Handle<QueueObject>, start: HostPointer, events: Events) -> Result<()> {
    let place = Place::new(&queue, start, 1)?;
    events.enqueue(&queue, CL_COMMAND_SVM_UNMAP, |waits| match &place.shared {
        Some((buffer, _)) => queue.inner.unmap(waits, buffer, place.pointer.address() as usize),
        None => check_system_memory(&queue)
            .and_then(|()| queue.inner.enqueue(waits, idle_task(BufferUses::new()))),
    })
}

fn check_system_memory(queue: &QueueObject) -> Result<()> {
    let is_shared = queue.device.inner.info().shares_host_memory;
    is_shared.ok_or_else(|| error!(InvalidValue, "the pointer is not into shared memory"))
}

/// Whole allocations move, and so keep their contents.
fn migrate(
    queue: Handle<QueueObject>,
    starts: List<*const c_void>,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let starts = starts.items(Code::InvalidValue)?;
    ensure!(!starts.is_empty(), InvalidValue, "there is no memory to migrate");
    let (migration, mut buffers) =
        (Migration { keep_contents: true, ..migration(flags)? }, Vec::new());
    for (index, start) in starts.iter().enumerate() {
        // SAFETY: there is a size for each pointer, if any.
        let size = if sizes.is_null() { 0 } else { unsafe { *sizes.add(index) } };
        ensure!(!start.is_null(), InvalidValue, "pointer {index} is null");
        match queue.context.shared.find(start.addr() as u64, size as u64)? {
            Some((buffer, _)) => buffers.push(buffer),
            None => check_system_memory(&queue)?,
        }
    }
    events.enqueue(&queue, CL_COMMAND_SVM_MIGRATE_MEM, |waits| {
        queue.inner.migrate(waits, buffers, migration)
    })
}
