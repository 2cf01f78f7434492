//! Images and samplers: formats, transfers, and what kernels read and write.

mod kernels;

use std::slice::from_raw_parts_mut;

use scoria_tests::commands::Made;
use scoria_tests::enqueue;
use scoria_tests::prelude::*;

fn format(order: u32, channel_type: u32) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: channel_type }
}

/// The last size is the depth or the number of layers.
fn descriptor(image_type: u32, [width, height, slices]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: width,
        image_height: height,
        image_depth: slices,
        image_array_size: slices,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

fn try_image<T>(
    cl: &Session,
    flags: u64,
    format: &cl_image_format,
    descriptor: &cl_image_desc,
    texels: &[T],
) -> Result<cl_mem, cl_int> {
    let (flags, host) = match texels {
        [] => (flags, null_mut()),
        _ => (flags | CL_MEM_COPY_HOST_PTR, texels.as_ptr() as *mut c_void),
    };
    create!(clCreateImage(cl.context.get(), flags, format, descriptor, host))
}

fn image<T>(
    cl: &Session,
    format: &cl_image_format,
    image_type: u32,
    size: [usize; 3],
    texels: &[T],
) -> cl_mem {
    try_image(cl, 0, format, &descriptor(image_type, size), texels).unwrap()
}

fn try_read(cl: &Session, image: cl_mem, origin: [usize; 3], region: [usize; 3]) -> Made<Vec<u8>> {
    let texel = info!(usize, clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE)).unwrap();
    let mut bytes = vec![0u8; texel * region.iter().product::<usize>()];
    let (origin, region, host) = (origin.as_ptr(), region.as_ptr(), bytes.as_mut_ptr().cast());
    enqueue!(clEnqueueReadImage(cl.queue.get(), image, CL_TRUE, origin, region, 0, 0, host), &[])?;
    Ok(bytes)
}

fn contents(cl: &Session, image: cl_mem, region: [usize; 3]) -> Vec<u8> {
    try_read(cl, image, [0; 3], region).unwrap()
}

fn fill(cl: &Session, image: cl_mem, colour: [u32; 4], origin: [usize; 3], region: [usize; 3]) {
    let (colour, origin, region) = (colour.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
    enqueue!(clEnqueueFillImage(cl.queue.get(), image, colour, origin, region), &[]).unwrap();
}

fn formats(cl: &Session, flags: u64) -> Vec<(u32, u32)> {
    let formats = cl.context.get_supported_image_formats(flags, CL_MEM_OBJECT_IMAGE2D).unwrap();
    formats.iter().map(|found| (found.image_channel_order, found.image_channel_data_type)).collect()
}

#[test]
fn every_promised_format_is_listed() {
    on_each_device(|cl| {
        let bytes = [CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8];
        let reals =
            [CL_UNORM_INT8, CL_SNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT16, CL_FLOAT, CL_HALF_FLOAT];
        let wide = [CL_SIGNED_INT16, CL_UNSIGNED_INT16, CL_SIGNED_INT32, CL_UNSIGNED_INT32];
        let promised: [(&[u32], &[u32]); 4] = [
            (
                &[CL_R, CL_Rx, CL_A, CL_RG, CL_RGx, CL_RA, CL_RGBA],
                &[&bytes[..], &reals, &wide].concat(),
            ),
            (&[CL_ARGB, CL_BGRA], &bytes),
            (&[CL_RGB, CL_RGBx], &[CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010]),
            (&[CL_LUMINANCE, CL_INTENSITY], &reals),
        ];
        let listed = formats(cl, CL_MEM_READ_WRITE);
        for (orders, types) in promised {
            for pair in orders.iter().flat_map(|&order| types.iter().map(move |&ty| (order, ty))) {
                assert!(listed.contains(&pair), "{pair:x?}");
            }
        }
        let srgb = (CL_sRGBA, CL_UNORM_INT8);
        assert!(formats(cl, CL_MEM_READ_ONLY).contains(&srgb) && !listed.contains(&srgb));
    });
}

#[test]
fn an_image_over_a_buffer_is_copied_filled_and_mapped_with_its_pitch() {
    on_each_device(|cl| {
        let (queue, bytes) = (cl.queue.get(), format(CL_R, CL_UNSIGNED_INT8));
        let buffer = cl.buffer(&[1u8, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0]);
        let mut over = descriptor(CL_MEM_OBJECT_IMAGE2D, [3, 3, 0]);
        (over.image_row_pitch, over.buffer) = (4, buffer.get());
        let plane = try_image::<u8>(cl, 0, &bytes, &over, &[]).unwrap();
        assert_eq!(
            info!(cl_mem, clGetMemObjectInfo(plane, CL_MEM_ASSOCIATED_MEMOBJECT)),
            Ok(buffer.get())
        );

        let lines = image(cl, &bytes, CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 0, 3], &[0u8; 6]);
        let [from, to, region] = [[1, 0, 0], [0, 1, 0], [2, 2, 1]];
        let (from, to, area) = (from.as_ptr(), to.as_ptr(), region.as_ptr());
        enqueue!(clEnqueueCopyImage(queue, plane, lines, from, to, area), &[]).unwrap();
        assert_eq!(contents(cl, lines, [2, 3, 1]), [0, 0, 2, 3, 5, 6]);

        fill(cl, plane, [20; 4], [0, 2, 0], [2, 1, 1]);
        let mut pitch = 0;
        let mapped = create!(clEnqueueMapImage(
            queue,
            plane,
            CL_TRUE,
            CL_MAP_WRITE,
            from,
            area,
            &mut pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ));
        // SAFETY: the mapping has two rows of two bytes.
        unsafe { from_raw_parts_mut(mapped.unwrap().cast::<u8>(), pitch + 2)[pitch + 1] = 30 };
        enqueue!(clEnqueueUnmapMemObject(queue, plane, mapped.unwrap()), &[]).unwrap();
        assert_eq!(cl.read(&buffer), [1, 2, 3, 0, 4, 5, 30, 0, 20, 20, 9, 0]);

        let packed = cl.zeroed::<u8>(5);
        enqueue!(clEnqueueCopyImageToBuffer(queue, plane, packed.get(), from, area, 1), &[])
            .unwrap();
        assert_eq!(cl.read(&packed), [0, 2, 3, 5, 30]);
        enqueue!(clEnqueueCopyBufferToImage(queue, packed.get(), lines, 0, to, area), &[]).unwrap();
        assert_eq!(contents(cl, lines, [2, 3, 1]), [0, 0, 0, 2, 3, 5]);
    });
}

#[test]
fn bad_images_are_refused() {
    on_each_device(|cl| {
        let mut rgba = format(CL_RGBA, CL_FLOAT);
        let plane = |size| descriptor(CL_MEM_OBJECT_IMAGE2D, size);
        let small = cl.zeroed::<u8>(63);
        for (format, descriptor, code) in [
            (format(CL_BGRA, CL_FLOAT), plane([2; 3]), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
            (format(CL_DEPTH, CL_FLOAT), plane([2; 3]), CL_IMAGE_FORMAT_NOT_SUPPORTED),
            (rgba, plane([2, usize::MAX, 0]), CL_INVALID_IMAGE_SIZE),
            (rgba, plane([0, 2, 0]), CL_INVALID_IMAGE_DESCRIPTOR),
            (rgba, descriptor(CL_MEM_OBJECT_BUFFER, [2; 3]), CL_INVALID_IMAGE_DESCRIPTOR),
            (
                rgba,
                cl_image_desc { image_row_pitch: 32, ..plane([2; 3]) },
                CL_INVALID_IMAGE_DESCRIPTOR,
            ),
            (
                rgba,
                cl_image_desc { buffer: small.get(), ..plane([2; 3]) },
                CL_INVALID_IMAGE_DESCRIPTOR,
            ),
        ] {
            assert_eq!(
                try_image::<u8>(cl, 0, &format, &descriptor, &[]),
                Err(code),
                "{descriptor:?}"
            );
        }

        let context = cl.context.get();
        let read_only =
            create!(clCreateImage2D(context, CL_MEM_READ_ONLY, &mut rgba, 2, 2, 0, null_mut()))
                .unwrap();
        assert_eq!(
            create!(clCreateImage3D(context, 0, &mut rgba, 2, 2, 1, 0, 0, null_mut())),
            Err(CL_INVALID_IMAGE_SIZE)
        );
        let kernel = cl
            .kernel("kernel void test(write_only image2d_t image, global int *buffer) {}", "test");
        let set = |index, memory: cl_mem| {
            cl!(clSetKernelArg(kernel.get(), index, 8, (&raw const memory).cast()))
        };
        assert_eq!(set(0, read_only), CL_INVALID_ARG_VALUE);
        assert_eq!([set(0, small.get()), set(1, read_only)], [CL_INVALID_MEM_OBJECT; 2]);

        assert_eq!(try_read(cl, read_only, [1, 0, 0], [2, 1, 1]), Err(CL_INVALID_VALUE));
    });
}
