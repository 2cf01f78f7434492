//! The commands that work on images.

use std::ffi::c_void;

use opencl_sys::*;
use scoria_cl::image::ImageShape;
use scoria_cl::memory::Rectangle;
use scoria_cl::queue::{self, Side, Window};
use scoria_cl::{Result, bail, ensure};

use crate::api::destination::Destination;
use crate::api::event::Events;
use crate::api::memory::MemoryObject;
use crate::api::memory::commands::{map_window, read_or_write};
use crate::api::queue::QueueObject;
use crate::boundary::{Handle, HostPointer, Out, entry_points};

entry_points! {
    clEnqueueReadImage => transfer::<CL_COMMAND_READ_IMAGE>,
    clEnqueueWriteImage => transfer::<CL_COMMAND_WRITE_IMAGE>,
    clEnqueueCopyImage => copy::<Handle<QueueObject>>,
    clEnqueueCopyImageToBuffer => copy_to_buffer::<Handle<QueueObject>>,
    clEnqueueCopyBufferToImage => copy_from_buffer::<Handle<QueueObject>>,
    clEnqueueFillImage => fill::<Handle<QueueObject>>,
    clEnqueueMapImage => map,
}

fn window(image: &MemoryObject, origin: [u64; 3], region: [u64; 3]) -> Result<Window<'_>> {
    Ok(Window { buffer: &image.buffer, rectangle: image.as_image()?.rectangle(origin, region)? })
}

/// As many bytes as `texels` has, with no gaps, from `offset` in a buffer.
fn packed<'a>(buffer: &'a MemoryObject, offset: usize, texels: Window) -> Result<Window<'a>> {
    let rectangle = Rectangle::new([offset as u64, 0, 0], texels.rectangle.extent(), 0, 0)?;
    Ok(Window { buffer: buffer.as_buffer()?, rectangle })
}

fn transfer<const COMMAND: cl_command_type>(
    queue: Handle<QueueObject>,
    image: Handle<MemoryObject>,
    blocking: cl_bool,
    origin: [u64; 3],
    region: [u64; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    events: Events,
) -> Result<()> {
    let window = window(&image, origin, region)?;
    // The slice pitch of an image without slices should be 0, but programs pass their whole size.
    let slice_pitch = if image.as_image()?.has_slices() { slice_pitch as u64 } else { 0 };
    let host_rectangle =
        Rectangle::new([0; 3], window.rectangle.extent(), row_pitch as u64, slice_pitch)?;
    read_or_write(&queue, COMMAND, blocking, window, &host, host_rectangle, events)
}

pub fn copy<D: Destination>(
    target: D,
    source: Handle<MemoryObject>,
    destination: Handle<MemoryObject>,
    source_origin: [u64; 3],
    destination_origin: [u64; 3],
    region: [u64; 3],
    order: D::Order,
) -> Result<()> {
    let layouts = [source.as_image()?, destination.as_image()?];
    ensure!(
        layouts[0].format == layouts[1].format,
        ImageFormatMismatch,
        "the two images have different formats"
    );
    let mut from = window(&source, source_origin, region)?;
    let mut to = window(&destination, destination_origin, region)?;
    // The layers of a 1D array meet the rows of any other image.
    match layouts.map(|layout| layout.shape == ImageShape::LineArray) {
        [true, false] => from.rectangle = from.rectangle.slices_as_rows()?,
        [false, true] => to.rectangle = to.rectangle.slices_as_rows()?,
        _ => {}
    }
    target.add(order, CL_COMMAND_COPY_IMAGE, || queue::copy(Side::Object(from), Side::Object(to)))
}

pub fn copy_to_buffer<D: Destination>(
    target: D,
    image: Handle<MemoryObject>,
    buffer: Handle<MemoryObject>,
    origin: [u64; 3],
    region: [u64; 3],
    offset: usize,
    order: D::Order,
) -> Result<()> {
    let from = window(&image, origin, region)?;
    let to = packed(&buffer, offset, from)?;
    target.add(order, CL_COMMAND_COPY_IMAGE_TO_BUFFER, || {
        queue::copy(Side::Object(from), Side::Object(to))
    })
}

pub fn copy_from_buffer<D: Destination>(
    target: D,
    buffer: Handle<MemoryObject>,
    image: Handle<MemoryObject>,
    offset: usize,
    origin: [u64; 3],
    region: [u64; 3],
    order: D::Order,
) -> Result<()> {
    let to = window(&image, origin, region)?;
    let from = packed(&buffer, offset, to)?;
    target.add(order, CL_COMMAND_COPY_BUFFER_TO_IMAGE, || {
        queue::copy(Side::Object(from), Side::Object(to))
    })
}

pub fn fill<D: Destination>(
    target: D,
    image: Handle<MemoryObject>,
    colour: *const c_void,
    origin: [u64; 3],
    region: [u64; 3],
    order: D::Order,
) -> Result<()> {
    let window = window(&image, origin, region)?;
    if colour.is_null() {
        bail!(InvalidValue, "the colour is null");
    }
    // SAFETY: the application passes four floats or integers.
    let texel =
        image.as_image()?.format.texel(unsafe { colour.cast::<[u32; 4]>().read_unaligned() });
    target.add(order, CL_COMMAND_FILL_IMAGE, || queue::fill(Side::Object(window), &texel))
}

fn map(
    queue: Handle<QueueObject>,
    image: Handle<MemoryObject>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: [u64; 3],
    region: [u64; 3],
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    events: Events,
) -> Result<*mut c_void> {
    let (layout, window) = (image.as_image()?, window(&image, origin, region)?);
    ensure!(
        row_pitch.is_wanted() && (slice_pitch.is_wanted() || !layout.has_slices()),
        InvalidValue,
        "there is no place for a pitch that the mapping has"
    );
    row_pitch.set(layout.row_pitch as usize);
    slice_pitch.set(if layout.has_slices() { layout.slice_pitch as usize } else { 0 });
    map_window(&queue, CL_COMMAND_MAP_IMAGE, blocking, flags, window, events)
}
