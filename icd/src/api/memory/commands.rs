//! The commands that work on buffers.

#![expect(clippy::too_many_arguments, reason = "OpenCL sets the parameters")]

use std::ffi::c_void;
use std::ptr::NonNull;

use opencl_sys::*;
use scoria_cl::device::HostSpan;
use scoria_cl::memory::{MapAccess, Rectangle};
use scoria_cl::queue::{self, Migration, Side, Window};
use scoria_cl::{Result, bail, ensure, error};

use super::{MemoryObject, native};
use crate::api::destination::Destination;
use crate::api::event::Events;
use crate::api::queue::QueueObject;
use crate::boundary::{Handle, HostPointer, List, entry_points};

entry_points! {
    clEnqueueReadBuffer => transfer::<CL_COMMAND_READ_BUFFER>,
    clEnqueueWriteBuffer => transfer::<CL_COMMAND_WRITE_BUFFER>,
    clEnqueueReadBufferRect => transfer_rectangle::<CL_COMMAND_READ_BUFFER_RECT>,
    clEnqueueWriteBufferRect => transfer_rectangle::<CL_COMMAND_WRITE_BUFFER_RECT>,
    clEnqueueCopyBuffer => copy::<Handle<QueueObject>>,
    clEnqueueCopyBufferRect => copy_rectangle::<Handle<QueueObject>>,
    clEnqueueFillBuffer => fill::<Handle<QueueObject>>,
    clEnqueueMapBuffer => map,
    clEnqueueUnmapMemObject => unmap,
    clEnqueueMigrateMemObjects => migrate,
    clEnqueueNativeKernel => native::enqueue,
}

fn transfer<const COMMAND: cl_command_type>(
    queue: Handle<QueueObject>,
    memory: Handle<MemoryObject>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    events: Events,
) -> Result<()> {
    let host_rectangle = Rectangle::linear(0, size as u64)?;
    let window = linear(&memory, offset, size)?;
    read_or_write(&queue, COMMAND, blocking, window, &host, host_rectangle, events)
}

fn transfer_rectangle<const COMMAND: cl_command_type>(
    queue: Handle<QueueObject>,
    memory: Handle<MemoryObject>,
    blocking: cl_bool,
    origin: [u64; 3],
    host_origin: [u64; 3],
    extent: [u64; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    events: Events,
) -> Result<()> {
    let host_rectangle = rectangle(host_origin, extent, host_row_pitch, host_slice_pitch)?;
    let rectangle = rectangle(origin, extent, row_pitch, slice_pitch)?;
    let window = Window { buffer: memory.as_buffer()?, rectangle };
    read_or_write(&queue, COMMAND, blocking, window, &host, host_rectangle, events)
}

pub fn read_or_write(
    queue: &Handle<QueueObject>,
    command: cl_command_type,
    blocking: cl_bool,
    window: Window,
    host: &HostPointer,
    host_rectangle: Rectangle,
    events: Events,
) -> Result<()> {
    host.check_reach(host_rectangle.bytes().end)?;
    // SAFETY: the application leaves the memory to the command until that is complete.
    let span = unsafe { host.span(host_rectangle.bytes()) };
    let span: HostSpan = span.ok_or_else(|| error!(InvalidValue, "the host pointer is null"))?;
    events.enqueue_blocking(queue, command, blocking, |waits| match command {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => {
            queue.inner.read(waits, window, span, host_rectangle)
        }
        _ => queue.inner.write(waits, window, span, host_rectangle, blocking != CL_FALSE),
    })
}

pub fn copy<D: Destination>(
    target: D,
    source: Handle<MemoryObject>,
    destination: Handle<MemoryObject>,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
    order: D::Order,
) -> Result<()> {
    let from = linear(&source, source_offset, size)?;
    let to = linear(&destination, destination_offset, size)?;
    target.add(order, CL_COMMAND_COPY_BUFFER, || queue::copy(Side::Object(from), Side::Object(to)))
}

pub fn copy_rectangle<D: Destination>(
    target: D,
    source: Handle<MemoryObject>,
    destination: Handle<MemoryObject>,
    source_origin: [u64; 3],
    destination_origin: [u64; 3],
    extent: [u64; 3],
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
    order: D::Order,
) -> Result<()> {
    let from = rectangle(source_origin, extent, source_row_pitch, source_slice_pitch)?;
    let to = rectangle(destination_origin, extent, destination_row_pitch, destination_slice_pitch)?;
    ensure!(
        source != destination || from.pitches() == to.pitches(),
        InvalidValue,
        "a copy within one buffer has different pitches on its two sides"
    );
    let from = Window { buffer: source.as_buffer()?, rectangle: from };
    let to = Window { buffer: destination.as_buffer()?, rectangle: to };
    target.add(order, CL_COMMAND_COPY_BUFFER_RECT, || {
        queue::copy(Side::Object(from), Side::Object(to))
    })
}

pub fn fill<D: Destination>(
    target: D,
    memory: Handle<MemoryObject>,
    pattern: HostPointer,
    pattern_size: usize,
    offset: usize,
    size: usize,
    order: D::Order,
) -> Result<()> {
    let pattern = pattern_of(&pattern, pattern_size)?;
    let window = linear(&memory, offset, size)?;
    target.add(order, CL_COMMAND_FILL_BUFFER, || queue::fill(Side::Object(window), pattern))
}

pub fn pattern_of(pattern: &HostPointer, size: usize) -> Result<&[u8]> {
    ensure!(isize::try_from(size).is_ok(), InvalidValue, "the pattern's size is negative");
    // SAFETY: the application passes a pattern of this size.
    unsafe { pattern.bytes(size) }.ok_or_else(|| error!(InvalidValue, "the pattern is null"))
}

fn map(
    queue: Handle<QueueObject>,
    memory: Handle<MemoryObject>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let window = linear(&memory, offset, size)?;
    map_window(&queue, CL_COMMAND_MAP_BUFFER, blocking, flags, window, events)
}

pub fn map_window(
    queue: &Handle<QueueObject>,
    command: cl_command_type,
    blocking: cl_bool,
    flags: cl_map_flags,
    window: Window,
    events: Events,
) -> Result<*mut c_void> {
    let access = map_access(flags)?;
    let mut mapped: Option<NonNull<u8>> = None;
    let outcome = events.enqueue_blocking(queue, command, blocking, |waits| {
        let (start, event) = queue.inner.map(waits, window, access)?;
        mapped = Some(start);
        Ok(event)
    });
    if let (Err(_), Some(start)) = (&outcome, mapped) {
        window.buffer.cancel_mapping(start)?;
    }
    outcome.map(|()| mapped.map_or(std::ptr::null_mut(), |start| start.as_ptr().cast()))
}

pub fn map_access(flags: cl_map_flags) -> Result<MapAccess> {
    const READ_WRITE: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
    Ok(match flags {
        CL_MAP_READ => MapAccess { reads: true, writes: false, discards: false },
        CL_MAP_WRITE => MapAccess { reads: false, writes: true, discards: false },
        READ_WRITE | 0 => MapAccess { reads: true, writes: true, discards: false },
        CL_MAP_WRITE_INVALIDATE_REGION => MapAccess { reads: false, writes: true, discards: true },
        _ => bail!(InvalidValue, "{flags:#x} is not a way to map memory"),
    })
}

fn unmap(
    queue: Handle<QueueObject>,
    memory: Handle<MemoryObject>,
    start: *mut c_void,
    events: Events,
) -> Result<()> {
    events.enqueue(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, |waits| {
        queue.inner.unmap(waits, &memory.buffer, start.addr())
    })
}

fn migrate(
    queue: Handle<QueueObject>,
    list: List<cl_mem>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let objects = list.handles::<MemoryObject>()?;
    ensure!(!objects.is_empty(), InvalidValue, "there are no memory objects to migrate");
    let migration = migration(flags)?;
    let buffers = objects.iter().map(|memory| memory.buffer.clone());
    events.enqueue(&queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, |waits| {
        queue.inner.migrate(waits, buffers, migration)
    })
}

pub fn migration(flags: cl_mem_migration_flags) -> Result<Migration> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} has an unknown migration flag");
    Ok(Migration {
        to_host: flags & CL_MIGRATE_MEM_OBJECT_HOST != 0,
        keep_contents: flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0,
    })
}

fn linear(memory: &MemoryObject, offset: usize, size: usize) -> Result<Window<'_>> {
    Ok(Window {
        buffer: memory.as_buffer()?,
        rectangle: Rectangle::linear(offset as u64, size as u64)?,
    })
}

fn rectangle(
    origin: [u64; 3],
    extent: [u64; 3],
    row_pitch: usize,
    slice_pitch: usize,
) -> Result<Rectangle> {
    let rectangle = Rectangle::new(origin, extent, row_pitch as u64, slice_pitch as u64)?;
    let [row_pitch, slice_pitch] = rectangle.pitches();
    ensure!(
        slice_pitch.is_multiple_of(row_pitch),
        InvalidValue,
        "the slice pitch {slice_pitch} is not a multiple of the row pitch {row_pitch}"
    );
    Ok(rectangle)
}
