//! Images and samplers: formats, transfers, and what kernels read and write.

use std::slice::from_raw_parts_mut;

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

fn contents(cl: &Session, image: cl_mem, region: [usize; 3]) -> Vec<u8> {
    let texel = info!(usize, clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE)).unwrap();
    let mut bytes = vec![0u8; texel * region.iter().product::<usize>()];
    let (queue, origin, host) = (cl.queue.get(), [0; 3], bytes.as_mut_ptr().cast());
    let read = cl!(clEnqueueReadImage(
        queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        host,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(read, CL_SUCCESS);
    bytes
}

fn fill(cl: &Session, image: cl_mem, colour: [u32; 4], origin: [usize; 3], region: [usize; 3]) {
    let (queue, colour) = (cl.queue.get(), colour.as_ptr().cast());
    let filled = cl!(clEnqueueFillImage(
        queue,
        image,
        colour,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!(filled, CL_SUCCESS);
}

fn formats(cl: &Session, flags: u64) -> Vec<(u32, u32)> {
    let formats = cl.context.get_supported_image_formats(flags, CL_MEM_OBJECT_IMAGE2D).unwrap();
    formats.iter().map(|found| (found.image_channel_order, found.image_channel_data_type)).collect()
}

/// A handle as a kernel's argument.
fn handle(raw: *mut c_void) -> u64 {
    raw as u64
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
fn fills_writes_and_reads_agree_on_each_encoding() {
    const SOURCE: &str = "
        #define TEST(suffix, T) kernel void test##suffix(read_only image2d_t from, \
                write_only image2d_t to, global T *colour) { \
            write_image##suffix(to, (int2)(0, 0), *colour); \
            write_image##suffix(to, (int2)(-1, 1), *colour); \
            *colour = read_image##suffix(from, (int2)(0, 0)); }
        TEST(f, float4) TEST(i, int4) TEST(ui, uint4)";
    on_each_device(|cl| {
        let floats = |colour: [f32; 4]| colour.map(f32::to_bits);
        let reals = ("testf", floats([1.0, -0.5, 0.2, 2.0]));
        let integers = [300, -200, 7, 70_000].map(i32::cast_unsigned);
        let cases: [(_, _, _, &[u8], _); 11] = [
            (CL_BGRA, CL_UNORM_INT8, reals, &[51, 0, 255, 255], floats([1.0, 0.0, 0.2, 1.0])),
            (
                CL_ARGB,
                CL_SNORM_INT8,
                reals,
                &[127, 127, 192, 25],
                floats([1.0, -64.0 / 127.0, 25.0 / 127.0, 1.0]),
            ),
            (CL_A, CL_UNORM_INT16, reals, &[255, 255], floats([0.0, 0.0, 0.0, 1.0])),
            (CL_RG, CL_HALF_FLOAT, reals, &[0, 0x3c, 0, 0xb8], floats([1.0, -0.5, 0.0, 1.0])),
            (
                CL_RA,
                CL_FLOAT,
                reals,
                &[0, 0, 0x80, 0x3f, 0, 0, 0, 0x40],
                floats([1.0, 0.0, 0.0, 2.0]),
            ),
            (CL_LUMINANCE, CL_UNORM_INT8, reals, &[255], floats([1.0; 4])),
            (CL_INTENSITY, CL_SNORM_INT16, reals, &[255, 127], floats([1.0; 4])),
            (CL_RGB, CL_UNORM_SHORT_565, reals, &[6, 0xf8], floats([1.0, 0.0, 6.0 / 31.0, 1.0])),
            (
                CL_RGBx,
                CL_UNORM_INT_101010,
                reals,
                &[205, 0, 0xf0, 0x3f],
                floats([1.0, 0.0, 205.0 / 1023.0, 1.0]),
            ),
            (
                CL_RGBA,
                CL_SIGNED_INT8,
                ("testi", integers),
                &[127, 128, 7, 127],
                [127, -128, 7, 127].map(i32::cast_unsigned),
            ),
            (
                CL_RG,
                CL_UNSIGNED_INT16,
                ("testui", integers),
                &[44, 1, 255, 255],
                [300, 65535, 0, 1],
            ),
        ];
        for (order, ty, (name, colour), texel, read) in cases {
            let make =
                || image::<u8>(cl, &format(order, ty), CL_MEM_OBJECT_IMAGE2D, [1, 1, 1], &[]);
            let (filled, written, io) = (make(), make(), cl.buffer(&colour));
            fill(cl, filled, colour, [0; 3], [1; 3]);
            cl.launch(
                &cl.kernel(SOURCE, name),
                &[&handle(filled), &handle(written), &io],
                &[1],
                &[],
            );
            assert_eq!(contents(cl, filled, [1; 3]), texel, "filling {order:x} {ty:x}");
            assert_eq!(contents(cl, written, [1; 3]), texel, "writing {order:x} {ty:x}");
            let is_close =
                |(got, wanted): (&u32, u32)| got.abs_diff(wanted) <= u32::from(name == "testf");
            assert!(cl.read(&io).iter().zip(read).all(is_close), "reading {order:x} {ty:x}");
        }
    });
}

#[test]
fn samplers_follow_each_addressing_and_filter_mode() {
    const SOURCE: &str = "
        kernel void test(read_only image1d_t line, read_only image2d_t plane, read_only image3d_t volume,
                         sampler_t sampler, global float *at) {
            size_t i = get_global_id(0);
            float a = read_imagef(line, sampler, at[i]).x;
            float b = read_imagef(plane, sampler, (float2)(0.5f, at[i])).x;
            float c = read_imagef(volume, sampler, (float4)(0.5f, 0.5f, at[i], 0)).x;
            at[i] = a == b && b == c ? a : -1;
        }";
    on_each_device(|cl| {
        let (red, texels) = (format(CL_R, CL_FLOAT), [8.0f32, 16.0, 32.0, 64.0]);
        let [line, plane, volume] = [
            (CL_MEM_OBJECT_IMAGE1D, [4, 1, 1]),
            (CL_MEM_OBJECT_IMAGE2D, [1, 4, 1]),
            (CL_MEM_OBJECT_IMAGE3D, [1, 1, 4]),
        ]
        .map(|(ty, size)| handle(image(cl, &red, ty, size, &texels)));
        let kernel = cl.kernel(SOURCE, "test");
        for (addressing, filter, expected) in [
            (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, [8.0, 8.0, 16.0, 64.0]),
            (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, [0.0, 8.0, 16.0, 0.0]),
            (CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, [32.0, 8.0, 16.0, 8.0]),
            (CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, [16.0, 8.0, 16.0, 64.0]),
            (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, [8.0, 8.0, 20.0, 64.0]),
            (CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, [0.0, 4.0, 20.0, 0.0]),
            (CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, [32.0, 36.0, 20.0, 8.0]),
            (CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR, [16.0, 8.0, 20.0, 64.0]),
        ] {
            let sampler =
                create!(clCreateSampler(cl.context.get(), CL_TRUE, addressing, filter)).unwrap();
            assert_eq!(
                info!(u32, clGetSamplerInfo(sampler, CL_SAMPLER_ADDRESSING_MODE)),
                Ok(addressing)
            );
            let at = cl.buffer(&[-0.375f32, 0.0, 0.4375, 1.125]);
            cl.launch(&kernel, &[&line, &plane, &volume, &handle(sampler), &at], &[4], &[]);
            assert_eq!(cl.read(&at), expected, "{addressing:x} {filter:x}");
        }
    });
}

#[test]
fn kernels_see_layers_sizes_borders_and_srgb() {
    const SOURCE: &str = "
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void test(read_write image1d_array_t lines, read_only image2d_array_t planes,
                         write_only image3d_t volume, global float *out) {
            write_imagef(lines, (int2)(1, 1), 2 * read_imagef(lines, (int2)(0, 2)));
            write_imagef(volume, (int4)(1, 0, 1, 0), (float4)get_image_depth(volume));
            out[0] = get_image_array_size(lines) * 10 + get_image_width(lines);
            out[1] = read_imagef(planes, border, (float4)(0, 0, 7.5f, 0)).y;
            out[2] = read_imagef(planes, border, (int4)(1, 0, 0, 0)).w;
            out[3] = get_image_channel_order(planes) == CLK_sRGBA;
        }";
    on_each_device(|cl| {
        let red = format(CL_R, CL_FLOAT);
        let lines =
            image(cl, &red, CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 0, 3], &[1f32, 2., 3., 4., 5., 6.]);
        let srgb = format(CL_sRGBA, CL_UNORM_INT8);
        let planes =
            image(cl, &srgb, CL_MEM_OBJECT_IMAGE2D_ARRAY, [1, 1, 2], &[[9u8; 4], [0, 128, 0, 0]]);
        let volume = image(cl, &red, CL_MEM_OBJECT_IMAGE3D, [2, 1, 2], &[0f32; 4]);
        let kernel =
            opencl3::kernel::Kernel::create(&cl.build(SOURCE, "-cl-std=CL3.0"), "test").unwrap();
        let out = cl.zeroed::<f32>(4);
        cl.launch(&kernel, &[&handle(lines), &handle(planes), &handle(volume), &out], &[1], &[]);
        assert_eq!(cl.read(&out), [32.0, 0.215_860_5, 0.0, 1.0]);
        assert_eq!(
            contents(cl, lines, [2, 3, 1]),
            [1f32, 2., 3., 10., 5., 6.].map(f32::to_le_bytes).concat()
        );
        assert_eq!(
            contents(cl, volume, [2, 1, 2]),
            [0f32, 0., 0., 2.].map(f32::to_le_bytes).concat()
        );
    });
}

#[test]
fn reads_that_stay_calls_know_each_images_format() {
    let reads =
        (0..100).map(|x| format!("sum += read_imagef(a, {x} % 2).x * read_imagef(b, 1).x;"));
    let source = format!(
        "kernel void test(read_only image1d_t a, read_only image1d_t b, global float *out) {{
            float sum = 0; {} *out = sum;
        }}",
        String::from_iter(reads)
    );
    Child::new().env("SOURCE", source).on_each_device(|cl| {
        let line = CL_MEM_OBJECT_IMAGE1D;
        let floats = image(cl, &format(CL_R, CL_FLOAT), line, [2, 0, 0], &[2f32, 3.]);
        let bytes = image(cl, &format(CL_R, CL_UNORM_INT8), line, [2, 0, 0], &[0u8, 255]);
        let kernel = cl.kernel(&std::env::var("SOURCE").unwrap(), "test");
        let out = cl.zeroed::<f32>(1);
        for (a, b, sum) in [(floats, floats, 750.), (floats, bytes, 250.), (bytes, bytes, 50.)] {
            cl.launch(&kernel, &[&handle(a), &handle(b), &out], &[1], &[]);
            assert_eq!(cl.read(&out), [sum]);
        }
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
        assert_eq!(
            cl!(clEnqueueCopyImage(queue, plane, lines, from, to, area, 0, null(), null_mut())),
            CL_SUCCESS
        );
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
        assert_eq!(
            cl!(clEnqueueUnmapMemObject(queue, plane, mapped.unwrap(), 0, null(), null_mut())),
            CL_SUCCESS
        );
        assert_eq!(cl.read(&buffer), [1, 2, 3, 0, 4, 5, 30, 0, 20, 20, 9, 0]);

        let packed = cl.zeroed::<u8>(5);
        assert_eq!(
            cl!(clEnqueueCopyImageToBuffer(
                queue,
                plane,
                packed.get(),
                from,
                area,
                1,
                0,
                null(),
                null_mut()
            )),
            CL_SUCCESS
        );
        assert_eq!(cl.read(&packed), [0, 2, 3, 5, 30]);
        assert_eq!(
            cl!(clEnqueueCopyBufferToImage(
                queue,
                packed.get(),
                lines,
                0,
                to,
                area,
                0,
                null(),
                null_mut()
            )),
            CL_SUCCESS
        );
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

        let (origin, region, mut host) = ([1, 0, 0], [2, 1, 1], [0u8; 64]);
        let (queue, host) = (cl.queue.get(), host.as_mut_ptr().cast());
        let read = cl!(clEnqueueReadImage(
            queue,
            read_only,
            CL_TRUE,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            host,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(read, CL_INVALID_VALUE);
    });
}

/// The specification gives the padded orders a border of (0, 0, 0, 0). The CTS expects alpha 1.
#[test]
fn padded_orders_have_a_transparent_border() {
    const SOURCE: &str = "
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void test(read_only image2d_t image, global float *alpha) {
            *alpha = read_imagef(image, border, (int2)(-1, 0)).w;
        }";
    on_each_device(|cl| {
        let kernel = cl.kernel(SOURCE, "test");
        for (plain, padded, ty) in [
            (CL_R, CL_Rx, CL_FLOAT),
            (CL_RG, CL_RGx, CL_FLOAT),
            (CL_RGB, CL_RGBx, CL_UNORM_SHORT_565),
        ] {
            for (order, expected) in [(plain, 1.0), (padded, 0.0)] {
                let image = image(cl, &format(order, ty), CL_MEM_OBJECT_IMAGE2D, [1; 3], &[0u8; 8]);
                let alpha = cl.buffer(&[-1f32]);
                cl.launch(&kernel, &[&handle(image), &alpha], &[1], &[]);
                assert_eq!(cl.read(&alpha), [expected], "{order:x}");
            }
        }
    });
}
