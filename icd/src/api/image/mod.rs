//! Making and describing images.

#![expect(clippy::too_many_arguments, reason = "OpenCL sets the parameters")]

pub mod commands;
pub mod sampler;

use std::ptr::null_mut;

use opencl_sys::*;
use scoria_cl::image::{Format, ImageShape, Layout};
use scoria_cl::memory::MemoryFlags;
use scoria_cl::{Code, Result, bail, ensure, error};

use super::context::ContextObject;
use super::memory::{MemoryObject, refuse_property};
use crate::boundary::{Handle, HostPointer, Info, OutList, Properties, entry_points};

entry_points! {
    clCreateImage => create,
    clCreateImageWithProperties => create_with_properties,
    clCreateImage2D => create_plane,
    clCreateImage3D => create_volume,
    clGetSupportedImageFormats => supported_formats,
    clGetImageInfo => get_info,
}

const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::LineBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::Volume),
];

pub fn object_type(shape: ImageShape) -> cl_mem_object_type {
    SHAPES.iter().find(|row| row.1 == shape).expect("the table has every shape").0
}

fn shape_of(object_type: cl_mem_object_type, code: Code) -> Result<ImageShape> {
    let row = SHAPES.iter().find(|row| row.0 == object_type);
    Ok(row
        .ok_or_else(|| {
            scoria_cl::Error::new(code, format!("{object_type:#x} is no type of image"))
        })?
        .1)
}

fn read_format(format: *const cl_image_format) -> Result<Format> {
    // SAFETY: the application passes a format, or null.
    let Some(format) = (unsafe { format.as_ref() }) else {
        bail!(InvalidImageFormatDescriptor, "the format is null");
    };
    Format::new(format.image_channel_order, format.image_channel_data_type)
}

fn create(
    context: Handle<ContextObject>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    descriptor: *const cl_image_desc,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    described_image(context, Vec::new(), flags, format, descriptor, &host)
}

fn create_with_properties(
    context: Handle<ContextObject>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    descriptor: *const cl_image_desc,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    described_image(
        context,
        properties.read(Code::InvalidProperty, refuse_property)?,
        flags,
        format,
        descriptor,
        &host,
    )
}

fn described_image(
    context: Handle<ContextObject>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    descriptor: *const cl_image_desc,
    host: &HostPointer,
) -> Result<Handle<MemoryObject>> {
    let (flags, format) = (image_flags(flags)?, read_format(format)?);
    // SAFETY: the application passes a descriptor, or null.
    let Some(given) = (unsafe { descriptor.as_ref() }) else {
        bail!(InvalidImageDescriptor, "the descriptor is null");
    };
    ensure!(
        given.num_mip_levels == 0 && given.num_samples == 0,
        InvalidImageDescriptor,
        "an image has neither mip levels nor samples"
    );
    let shape = shape_of(given.image_type, Code::InvalidImageDescriptor)?;
    let (width, height, row_pitch) = (given.image_width, given.image_height, given.image_row_pitch);
    let (size, slice_pitch) = match shape {
        ImageShape::Line | ImageShape::LineBuffer => ([width, 1, 1], 0),
        ImageShape::LineArray => ([width, 1, given.image_array_size], given.image_slice_pitch),
        ImageShape::Plane => ([width, height, 1], 0),
        ImageShape::PlaneArray => {
            ([width, height, given.image_array_size], given.image_slice_pitch)
        }
        ImageShape::Volume => ([width, height, given.image_depth], given.image_slice_pitch),
    };
    let layout = layout(shape, format, size, [row_pitch, slice_pitch])?;
    if given.buffer.is_null() {
        ensure!(
            shape != ImageShape::LineBuffer,
            InvalidImageDescriptor,
            "the image's buffer is null"
        );
        return allocated_image(
            context,
            properties,
            flags,
            layout,
            row_pitch | slice_pitch != 0,
            host,
        );
    }

    let parent = Handle::<MemoryObject>::lookup(given.buffer)
        .map_err(|cause| error!(InvalidImageDescriptor, "{cause}"))?;
    ensure!(
        parent.context == context,
        InvalidImageDescriptor,
        "the memory is from another context"
    );
    ensure!(host.is_null(), InvalidHostPtr, "an image over other memory takes no host pointer");
    let layout = match (shape, parent.image) {
        (ImageShape::LineBuffer | ImageShape::Plane, None) => layout,
        (ImageShape::Plane, Some(under)) if (under.shape, under.size) == (shape, layout.size) => {
            ensure!(
                format.is_laid_out_like(&under.format),
                InvalidImageFormatDescriptor,
                "the two images' formats have different bits"
            );
            Layout { format, ..under }
        }
        _ => bail!(InvalidImageDescriptor, "this image cannot be laid over that memory object"),
    };
    let buffer = layout.lay_over(&parent.buffer, flags)?;
    Ok(Handle::new(MemoryObject {
        buffer,
        image: Some(layout),
        parent: Some(parent),
        context,
        properties,
    }))
}

/// Programs pass on the flag with which they asked for the formats.
fn image_flags(flags: cl_mem_flags) -> Result<MemoryFlags> {
    MemoryFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)
}

fn layout(
    shape: ImageShape,
    format: Format,
    size: [usize; 3],
    pitches: [usize; 2],
) -> Result<Layout> {
    Layout::new(shape, format, size.map(|size| size as u64), pitches.map(|pitch| pitch as u64))
}

fn allocated_image(
    context: Handle<ContextObject>,
    properties: Vec<cl_mem_properties>,
    flags: MemoryFlags,
    layout: Layout,
    has_pitches: bool,
    host: &HostPointer,
) -> Result<Handle<MemoryObject>> {
    // SAFETY: the memory lasts for the call if it is copied, and as long as the image if used.
    let host = unsafe { host.span(0..layout.bytes()) };
    ensure!(
        !has_pitches || host.is_some() || flags.takes_host_memory(),
        InvalidImageDescriptor,
        "pitches go with a host pointer only"
    );
    let buffer = layout.allocate(context.inner.clone(), flags, host)?;
    Ok(Handle::new(MemoryObject { buffer, image: Some(layout), parent: None, context, properties }))
}

fn create_plane(
    context: Handle<ContextObject>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    legacy_image(
        context,
        flags,
        format,
        ImageShape::Plane,
        [width, height, 1],
        [row_pitch, 0],
        &host,
    )
}

fn create_volume(
    context: Handle<ContextObject>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    ensure!(depth > 1, InvalidImageSize, "this call needs a depth of two or more");
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    legacy_image(context, flags, format, ImageShape::Volume, size, pitches, &host)
}

/// The calls of OpenCL 1.0 have no descriptor, and blame the size in its place.
fn legacy_image(
    context: Handle<ContextObject>,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    shape: ImageShape,
    size: [usize; 3],
    pitches: [usize; 2],
    host: &HostPointer,
) -> Result<Handle<MemoryObject>> {
    let flags = image_flags(flags)?;
    layout(shape, read_format(format)?, size, pitches)
        .and_then(|layout| {
            allocated_image(context, Vec::new(), flags, layout, pitches != [0; 2], host)
        })
        .map_err(|error| match error.code() {
            Code::InvalidImageDescriptor => error!(InvalidImageSize, "{error}"),
            _ => error,
        })
}

fn supported_formats(
    _: Handle<ContextObject>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    out: OutList<cl_image_format>,
) -> Result<()> {
    let only_read = image_flags(flags)?.contains(MemoryFlags::READ_ONLY)
        && flags & CL_MEM_KERNEL_READ_AND_WRITE == 0;
    shape_of(object_type, Code::InvalidValue)?;
    ensure!(out.room() != Some(0), InvalidValue, "the list has room for nothing");
    let formats = Format::all().filter(|format| only_read || format.kernels_can_write());
    out.set(formats.map(c_format).collect::<Vec<_>>().into_iter());
    Ok(())
}

fn c_format(format: Format) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.channel_type,
    }
}

fn get_info(memory: Handle<MemoryObject>, info: Info) -> Result<()> {
    use ImageShape::*;
    let layout = memory.as_image()?;
    let size_if = |present: bool, size: u64| info.value(if present { size as usize } else { 0 });
    match info.name {
        CL_IMAGE_FORMAT => {
            info.array::<cl_uint>(&[layout.format.order, layout.format.channel_type])
        }
        CL_IMAGE_ELEMENT_SIZE => info.value(layout.format.bytes() as usize),
        CL_IMAGE_ROW_PITCH => info.value(layout.row_pitch as usize),
        CL_IMAGE_SLICE_PITCH => size_if(layout.has_slices(), layout.slice_pitch),
        CL_IMAGE_WIDTH => info.value(layout.size[0] as usize),
        CL_IMAGE_HEIGHT => {
            size_if(matches!(layout.shape, Plane | PlaneArray | Volume), layout.size[1])
        }
        CL_IMAGE_DEPTH => size_if(layout.shape == Volume, layout.size[2]),
        CL_IMAGE_ARRAY_SIZE => {
            size_if(matches!(layout.shape, LineArray | PlaneArray), layout.size[2])
        }
        CL_IMAGE_BUFFER => {
            info.value::<cl_mem>(memory.parent.as_ref().map_or(null_mut(), Handle::raw))
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => info.value::<cl_uint>(0),
        _ => info.unknown(),
    }
}
