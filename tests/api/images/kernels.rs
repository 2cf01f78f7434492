//! What kernels read from images and write to them.

use scoria_tests::prelude::*;

use super::{contents, fill, format, image};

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
            cl.launch(&cl.kernel(SOURCE, name), &[&filled, &written, &io], &[1], &[]);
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
        .map(|(ty, size)| image(cl, &red, ty, size, &texels));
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
            cl.launch(&kernel, &[&line, &plane, &volume, &sampler, &at], &[4], &[]);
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
        cl.launch(&kernel, &[&lines, &planes, &volume, &out], &[1], &[]);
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
            cl.launch(&kernel, &[&a, &b, &out], &[1], &[]);
            assert_eq!(cl.read(&out), [sum]);
        }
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
                cl.launch(&kernel, &[&image, &alpha], &[1], &[]);
                assert_eq!(cl.read(&alpha), [expected], "{order:x}");
            }
        }
    });
}
