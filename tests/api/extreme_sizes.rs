//! Sizes, offsets and pitches at the edges of `size_t`, in seeded mixes. A call must succeed exactly
//! when its bytes lie within the object, by arithmetic that cannot overflow.

use scoria_tests::commands::*;
use scoria_tests::enqueue;
use scoria_tests::prelude::*;

const BYTES: usize = 4096;
const ROUNDS: usize = 4000;

struct Figures(fastrand::Rng);

impl Figures {
    /// Small in most places, so that one or two extremes decide the outcome.
    fn one(&mut self) -> usize {
        if self.0.u8(..8) > 0 {
            return self.0.usize(1..4);
        }
        let edge: usize = self.0.choice([0, 1 << 12, 1 << 31, 1 << 32, 1 << 62, 1 << 63]).unwrap();
        edge.wrapping_add_signed(self.0.isize(-2..=1))
    }

    fn three(&mut self) -> [usize; 3] {
        [(); 3].map(|()| self.one())
    }

    fn pitches(&mut self) -> [usize; 2] {
        [(); 2].map(|()| if self.0.u8(..4) > 0 { 0 } else { self.one().wrapping_mul(4) })
    }
}

fn is_within(offset: usize, size: usize, limit: usize) -> bool {
    offset.checked_add(size).is_some_and(|end| end <= limit)
}

fn is_valid_rectangle(origin: [usize; 3], region: [usize; 3], [row, slice]: [usize; 2]) -> bool {
    let end = || {
        let row = if row == 0 { region[0] } else { row };
        let tightest = row.checked_mul(region[1])?;
        let slice = if slice == 0 { tightest } else { slice };
        let is_sound = row >= region[0] && slice >= tightest && slice.checked_rem(row)? == 0;
        (is_sound && isize::try_from(slice).is_ok()).then_some(())?;
        let last = |d: usize, pitch: usize| {
            origin[d].checked_add(region[d].checked_sub(1)?)?.checked_mul(pitch)
        };
        last(0, 1)?.checked_add(last(1, row)?)?.checked_add(last(2, slice)?)
    };
    end().is_some_and(|last| last < BYTES)
}

#[track_caller]
fn check<T>(outcome: Made<T>, is_valid: bool, codes: &[cl_int], figures: impl std::fmt::Debug) {
    let message = last_message();
    match outcome {
        Ok(_) => assert!(is_valid, "accepted {figures:?}"),
        Err(code) => assert!(
            !is_valid && codes.contains(&code) && !message.is_empty(),
            "{code} for {figures:?}: {message}"
        ),
    }
}

#[test]
fn buffer_commands_stay_within_their_buffers() {
    Child::new().without_validation().on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let [one, other] = [(); 2].map(|()| buffer(context, 0, BYTES));
        let mut host = [0u8; BYTES];
        let (host, zero, invalid) = (host.as_mut_ptr().cast(), [0; 3], [CL_INVALID_VALUE]);
        let mut figures = Figures(fastrand::Rng::with_seed(1));
        for _ in 0..ROUNDS {
            let given @ [offset, size, second] = figures.three();
            let fits = is_within(offset, size, BYTES);
            let read = enqueue!(clEnqueueReadBuffer(queue.0, one, 0, offset, size, host), &[]);
            check(read, fits, &invalid, given);
            let write = enqueue!(clEnqueueWriteBuffer(queue.0, one, 0, offset, size, host), &[]);
            check(write, fits, &invalid, given);
            let fill = enqueue!(clEnqueueFillBuffer(queue.0, one, host, 1, offset, size), &[]);
            check(fill, fits, &invalid, given);
            let copy =
                enqueue!(clEnqueueCopyBuffer(queue.0, one, other, offset, second, size), &[]);
            check(copy, fits && is_within(second, size, BYTES), &invalid, given);
            let map = create!(clEnqueueMapBuffer(
                queue.0,
                one,
                0,
                CL_MAP_READ,
                offset,
                size,
                0,
                null(),
                null_mut()
            ));
            check(map, fits && size > 0, &invalid, given);
            let region = cl_buffer_region { origin: offset & !127, size };
            let kind = CL_BUFFER_CREATE_TYPE_REGION;
            let part = create!(clCreateSubBuffer(one, 0, kind, (&raw const region).cast()));
            let codes = [CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE];
            check(part, is_within(region.origin, size, BYTES) && size > 0, &codes, given);

            let given @ (origin, region, [row, slice]) =
                (figures.three(), figures.three(), figures.pitches());
            let fits = is_valid_rectangle(origin, region, [row, slice]);
            let [origin, region, zero] = [&origin, &region, &zero].map(|three| three.as_ptr());
            let read = enqueue!(
                clEnqueueReadBufferRect(
                    queue.0, one, 0, origin, zero, region, row, slice, 0, 0, host
                ),
                &[]
            );
            check(read, fits, &invalid, given);
            let copy = enqueue!(
                clEnqueueCopyBufferRect(
                    queue.0, one, other, zero, origin, region, 0, 0, row, slice
                ),
                &[]
            );
            check(copy, fits, &invalid, given);
        }
        for far in [1 << 60, 1 << 63, usize::MAX] {
            let (origin, region) = ([far, 0, 0], [1; 3]);
            let [origin, region, zero] = [&origin, &region, &zero].map(|three| three.as_ptr());
            let write = enqueue!(
                clEnqueueWriteBufferRect(queue.0, one, 0, zero, origin, region, 0, 0, 0, 0, host),
                &[]
            );
            check(write, false, &invalid, far);
            let made = create!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, far, host));
            check(made, false, &[CL_INVALID_BUFFER_SIZE], far);
            let fill = enqueue!(clEnqueueFillBuffer(queue.0, one, host, far, 0, 0), &[]);
            check(fill, false, &invalid, far);
        }
        queue.finish();
        cl.assert_works();
    });
}

#[test]
fn image_commands_stay_within_their_images() {
    const SIDE: usize = 8;
    Child::new().without_validation().on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_UNORM_INT8,
        };
        let volume = |flags, [x, y, z]: [usize; 3], [row, slice]: [usize; 2], host| {
            create!(clCreateImage3D(
                context,
                flags,
                (&raw const format).cast_mut(),
                x,
                y,
                z,
                row,
                slice,
                host
            ))
        };
        let [one, other] = [(); 2].map(|()| volume(0, [SIDE; 3], [0; 2], null_mut()).unwrap());
        let (linear, mut host) = (buffer(context, 0, BYTES), [0u8; BYTES]);
        let (host, invalid) = (host.as_mut_ptr().cast(), [CL_INVALID_VALUE]);
        let mut figures = Figures(fastrand::Rng::with_seed(2));
        for _ in 0..ROUNDS {
            let given @ (origin, region, offset) =
                (figures.three(), figures.three(), figures.one());
            let fits = (0..3).all(|d| region[d] > 0 && is_within(origin[d], region[d], SIDE));
            let has_room = fits && is_within(offset, 4 * region.iter().product::<usize>(), BYTES);
            let (from, region) = (origin.as_ptr(), region.as_ptr());
            let read = enqueue!(clEnqueueReadImage(queue.0, one, 0, from, region, 0, 0, host), &[]);
            check(read, fits, &invalid, given);
            let fill = enqueue!(clEnqueueFillImage(queue.0, one, host, from, region), &[]);
            check(fill, fits, &invalid, given);
            let copy = enqueue!(clEnqueueCopyImage(queue.0, one, other, from, from, region), &[]);
            check(copy, fits, &invalid, given);
            let packed = enqueue!(
                clEnqueueCopyImageToBuffer(queue.0, one, linear, from, region, offset),
                &[]
            );
            check(packed, has_room, &invalid, given);

            let size = figures.three();
            let is_possible = size.iter().all(|side| (1..4).contains(side)) && size[2] > 1;
            check(volume(0, size, [0; 2], null_mut()), is_possible, &[CL_INVALID_IMAGE_SIZE], size);
        }
        for far in [1 << 60, 1 << 63, usize::MAX - 3] {
            for pitches @ [row, slice] in [[far, 0], [0, far], [far, far]] {
                let made = volume(CL_MEM_COPY_HOST_PTR, [2; 3], pitches, host);
                check(made, false, &[CL_INVALID_IMAGE_SIZE], pitches);
                let (zero, two) = ([0; 3].as_ptr(), [2; 3].as_ptr());
                let read =
                    enqueue!(clEnqueueReadImage(queue.0, one, 0, zero, two, row, slice, host), &[]);
                check(read, false, &invalid, pitches);
            }
        }
        queue.finish();
        cl.assert_works();
    });
}

#[test]
fn impossible_lengths_of_programs_are_refused_before_they_are_read() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        let (context, device) = (cl.context.get(), cl.device.id());
        let binary = include_bytes!("../fixtures/format_1.bin").as_ptr();
        let text = c"kernel void k() {}".as_ptr();
        for length in [1 << 40, 1 << 63, usize::MAX] {
            let source = create!(clCreateProgramWithSource(context, 1, &text, &length));
            check(source, false, &[CL_OUT_OF_HOST_MEMORY], length);
            let loaded = create!(clCreateProgramWithBinary(
                context,
                1,
                &device,
                &length,
                &binary,
                null_mut()
            ));
            check(loaded, false, &[CL_INVALID_BINARY], length);
        }
        cl.assert_works();
    });
}
