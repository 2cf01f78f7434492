//! Sixteen threads make every kind of call at once, on shared objects, and check each result. The
//! process must not grow meanwhile. `SCORIA_SOAK_SECONDS` sets the length of the run.
#![cfg(unix)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use opencl3::kernel::Kernel;
use scoria_tests::commands::*;
use scoria_tests::prelude::*;
use scoria_tests::{Argument, Recorded, SharedPointer, enqueue, resident_bytes};

const THREADS: u64 = 16;
const PERIODS: u32 = 10;

const SOURCE: &str = "
    kernel void add(global uchar *x, uint n) {
        for (uint i = 0; i < n; i++) x[get_global_id(0)] += x[get_global_id(0)] < 255 ? STEP : 0;
    }";

static CALLBACKS_DUE: AtomicU64 = AtomicU64::new(0);

extern "C" fn count_down(_: *mut c_void, _: *mut c_void) {
    CALLBACKS_DUE.fetch_sub(1, Relaxed);
}

extern "C" fn count_event(event: cl_event, status: cl_int, data: *mut c_void) {
    assert_eq!(status, CL_COMPLETE);
    count_down(event, data);
}

#[track_caller]
fn ok(status: cl_int) {
    assert_eq!(status, CL_SUCCESS);
}

struct Program(cl_program);

impl Drop for Program {
    fn drop(&mut self) {
        ok(cl!(clReleaseProgram(self.0)));
    }
}

struct Shared {
    devices: [cl_device_id; 2],
    context: cl_context,
    queues: Vec<Queue>,
    program: Program,
    /// Each thread has a part of its own.
    parted: cl_mem,
}

// SAFETY: OpenCL's handles may be used on any thread.
unsafe impl Sync for Shared {}

const PART_BYTES: usize = 1024;

fn build(context: cl_context, step: u8, salt: u32, callback: bool) -> Program {
    let text = std::ffi::CString::new(format!("{SOURCE} // {salt}")).unwrap();
    let program = create!(clCreateProgramWithSource(context, 1, &text.as_ptr(), null())).unwrap();
    let options = std::ffi::CString::new(format!("-DSTEP={step}")).unwrap();
    CALLBACKS_DUE.fetch_add(callback.into(), Relaxed);
    let notify = callback.then_some(count_down as _);
    ok(cl!(clBuildProgram(program, 0, null(), options.as_ptr(), notify, null_mut())));
    Program(program)
}

impl Shared {
    fn new() -> Self {
        let devices = both_devices();
        let context = context_of(&devices);
        let kinds = [IN_ORDER, OUT_OF_ORDER, CL_QUEUE_PROFILING_ENABLE];
        let queues = devices.iter().flat_map(|&it| kinds.map(|kind| Queue::new(context, it, kind)));
        let parted = buffer(context, 0, THREADS as usize * PART_BYTES);
        Self {
            devices,
            context,
            queues: queues.collect(),
            program: build(context, 1, 0, false),
            parted,
        }
    }

    fn round(&self, thread: usize, random: &mut fastrand::Rng) {
        let context = self.context;
        match random.u32(..200) {
            0 => self.chain(&build(context, 2, random.u32(..), random.bool()), 2, thread, random),
            1 => self.chain(&self.rebuilt_from_binaries(), 1, thread, random),
            2 => self.chain(&self.linked(), 3, thread, random),
            3 => ok(cl!(clUnloadPlatformCompiler(platform().id()))),
            4..8 => self.use_a_context_of_its_own(random),
            8..40 => self.query(random),
            40..60 => self.use_an_image(random),
            // Seldom, as the layers' synchronisation checks (1.3.239) leak 3 KB for each recording.
            60 => self.replay_on_shared_memory(random),
            _ => self.chain(&self.program, 1, thread, random),
        }
    }

    /// Commands on any queues, each after the last, over bytes that all have one known value.
    fn chain(&self, program: &Program, step: u8, thread: usize, random: &mut fastrand::Rng) {
        let (memory, bytes) = if random.bool() {
            let bytes = thread * PART_BYTES..(thread + 1) * PART_BYTES;
            (sub_buffer(self.parted, 0, bytes).unwrap(), PART_BYTES)
        } else {
            let bytes = random.usize(1..64) << random.choice([2, 6, 12]).unwrap();
            (buffer(self.context, random.choice([0, CL_MEM_ALLOC_HOST_PTR]).unwrap(), bytes), bytes)
        };
        CALLBACKS_DUE.fetch_add(2, Relaxed);
        ok(cl!(clSetMemObjectDestructorCallback(memory, Some(count_down), null_mut())));
        let (mut value, kernel) = (
            random.u8(..100),
            Kernel::new(create!(clCreateKernel(program.0, c"add".as_ptr())).unwrap()),
        );
        let (gate, start) = (user_event(self.context), vec![value; bytes]);
        let own = Queue::new(self.context, self.devices[random.usize(..2)], IN_ORDER);
        let is_gated = random.bool();
        let waits = if is_gated { &[gate][..] } else { &[] };
        let mut events = vec![gate, own.write(memory, 0, &start, waits).unwrap()];
        for _ in 0..random.u8(..8) {
            let (queue, waits) = (self.queue(random), &events[events.len() - 1..]);
            let next = match random.u8(..6) {
                0 => {
                    value = random.u8(..100);
                    queue.fill(memory, &[value], 0..bytes, waits)
                }
                1 => queue.copy(memory, 0..bytes / 2, memory, bytes / 2, waits),
                2 => queue.migrate(memory, random.u64(..2), waits),
                3 => queue.barrier(waits),
                _ => {
                    let times = random.u8(..4);
                    value += times * step;
                    set_arguments(&kernel, &[&memory as &dyn Argument, &u32::from(times)]);
                    let clone = Kernel::new(create!(clCloneKernel(kernel.get())).unwrap());
                    let (queue, kernel) = (queue.0, clone.get());
                    enqueue!(
                        clEnqueueNDRangeKernel(queue, kernel, 1, null(), &bytes, null()),
                        waits
                    )
                }
            };
            events.push(next.unwrap());
        }
        let last = &events[events.len() - 1..];
        ok(cl!(clSetEventCallback(last[0], CL_COMPLETE, Some(count_event), null_mut())));
        set_status(gate, CL_COMPLETE);
        let mapped = own.map(memory, CL_MAP_READ, 0..bytes, last).unwrap();
        assert!(*mapped == *vec![value; bytes], "the bytes are not all {value}");
        events.push(own.unmap(memory, mapped).unwrap());
        ok(wait(&events));
        events.into_iter().for_each(|event| ok(cl!(clReleaseEvent(event))));
        ok(cl!(clReleaseMemObject(memory)) | cl!(clReleaseCommandQueue(own.0)));
    }

    fn replay_on_shared_memory(&self, random: &mut fastrand::Rng) {
        let queue = Queue::new(self.context, self.devices[random.usize(..2)], IN_ORDER);
        let (bytes, launches, value) = (random.usize(1..9000), random.u8(1..9), random.u8(..100));
        let start = cl!(clSVMAlloc(self.context, 0, bytes, 0));
        let kernel = Kernel::new(create!(clCreateKernel(self.program.0, c"add".as_ptr())).unwrap());
        set_arguments(&kernel, &[&SharedPointer(start as u64) as &dyn Argument, &1u32]);
        let recorded = Recorded::new(queue.0);
        (0..launches).for_each(|_| _ = recorded.launch(&kernel, bytes, &[]).unwrap());
        ok(recorded.finalize());
        let (pattern, mut result) = ((&raw const value).cast(), vec![0u8; bytes]);
        let host = result.as_mut_ptr().cast();
        let events = [
            enqueue!(clEnqueueSVMMemFill(queue.0, start, pattern, 1, bytes), &[]),
            recorded.enqueue(&[]),
            recorded.enqueue(&[]),
            enqueue!(clEnqueueSVMMemcpy(queue.0, CL_TRUE, host, start, bytes), &[]),
        ];
        assert!(result == vec![value + 2 * launches; bytes]);
        events.into_iter().for_each(|event| ok(cl!(clReleaseEvent(event.unwrap()))));
        ok(recorded.release() | cl!(clReleaseCommandQueue(queue.0)));
        cl!(clSVMFree(self.context, start));
    }

    fn queue(&self, random: &mut fastrand::Rng) -> Queue {
        self.queues[random.usize(..self.queues.len())]
    }

    fn rebuilt_from_binaries(&self) -> Program {
        let binaries = Vec::<Vec<u8>>::from(
            cl3::program::get_program_info(self.program.0, CL_PROGRAM_BINARIES).unwrap(),
        );
        let lengths = [0, 1].map(|index| binaries[index].len());
        let starts = [0, 1].map(|index| binaries[index].as_ptr());
        let (devices, lengths, starts) = (self.devices.as_ptr(), lengths.as_ptr(), starts.as_ptr());
        let made = create!(clCreateProgramWithBinary(
            self.context,
            2,
            devices,
            lengths,
            starts,
            null_mut()
        ));
        ok(cl!(clBuildProgram(made.unwrap(), 0, null(), null(), None, null_mut())));
        Program(made.unwrap())
    }

    fn linked(&self) -> Program {
        let (text, length) = (SOURCE.as_ptr().cast(), SOURCE.len());
        let part = create!(clCreateProgramWithSource(self.context, 1, &text, &length)).unwrap();
        let options = c"-DSTEP=3".as_ptr();
        ok(cl!(clCompileProgram(part, 0, null(), options, 0, null(), null(), None, null_mut())));
        let whole =
            create!(clLinkProgram(self.context, 0, null(), null(), 1, &part, None, null_mut()));
        ok(cl!(clReleaseProgram(part)));
        Program(whole.unwrap())
    }

    fn use_a_context_of_its_own(&self, random: &mut fastrand::Rng) {
        Session::open(random.choice([DeviceKind::Cpu, DeviceKind::Vulkan]).unwrap()).assert_works();
        let (halves, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
        // A machine with one core has no sub-devices.
        if cl!(clCreateSubDevices(self.devices[0], halves.as_ptr(), 1, &mut part, null_mut())) == 0
        {
            let context = context_of(&[part]);
            let (queue, memory) =
                (Queue::new(context, part, IN_ORDER), buffer(context, 0, 1 << 20));
            CALLBACKS_DUE.fetch_add(1, Relaxed);
            ok(cl!(clSetContextDestructorCallback(context, Some(count_down), null_mut())));
            ok(cl!(clReleaseEvent(queue.fill(memory, &[1], 0..1 << 20, &[]).unwrap())));
            ok(cl!(clReleaseMemObject(memory)) | cl!(clReleaseCommandQueue(queue.0)));
            ok(cl!(clReleaseContext(context)) | cl!(clReleaseDevice(part)));
        }
    }

    fn use_an_image(&self, random: &mut fastrand::Rng) {
        let format = cl_image_format {
            image_channel_order: CL_R,
            image_channel_data_type: CL_UNSIGNED_INT8,
        };
        let size = [random.usize(1..100), random.usize(1..100), 1];
        let made = create!(clCreateImage2D(
            self.context,
            0,
            (&raw const format).cast_mut(),
            size[0],
            size[1],
            0,
            null_mut()
        ));
        let (image, colour) = (made.unwrap(), [random.u32(..256); 4]);
        let mut texels = vec![0u8; size[0] * size[1]];
        let (origin, region, host) = ([0; 3].as_ptr(), size.as_ptr(), texels.as_mut_ptr().cast());
        let [one, other] = [(); 2].map(|()| self.queue(random).0);
        let filled =
            enqueue!(clEnqueueFillImage(one, image, colour.as_ptr().cast(), origin, region), &[]);
        let read = enqueue!(
            clEnqueueReadImage(other, image, 1, origin, region, 0, 0, host),
            &[filled.unwrap()]
        );
        assert!(texels.iter().all(|&texel| u32::from(texel) == colour[0]));
        let sampler = create!(clCreateSamplerWithProperties(self.context, null())).unwrap();
        ok(cl!(clReleaseEvent(filled.unwrap())) | cl!(clReleaseEvent(read.unwrap())));
        ok(cl!(clReleaseMemObject(image)) | cl!(clReleaseSampler(sampler)));
    }

    fn query(&self, random: &mut fastrand::Rng) {
        let (context, program, queue) = (self.context, self.program.0, self.queue(random));
        ok(cl!(clRetainContext(context)) | cl!(clRetainProgram(program)));
        ok(cl!(clRetainCommandQueue(queue.0)) | cl!(clRetainMemObject(self.parted)));
        assert_eq!(platform().get_devices(CL_DEVICE_TYPE_CPU).unwrap(), self.devices[..1]);
        assert_eq!(info!(cl_uint, clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES)), Ok(2));
        assert_eq!(
            info!(cl_context, clGetCommandQueueInfo(queue.0, CL_QUEUE_CONTEXT)),
            Ok(context)
        );
        assert_eq!(info!(cl_context, clGetMemObjectInfo(self.parted, CL_MEM_CONTEXT)), Ok(context));
        assert_eq!(
            info!(String, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)).unwrap(),
            "add"
        );
        assert_eq!(
            info!(
                String,
                clGetProgramBuildInfo(program, self.devices[1], CL_PROGRAM_BUILD_OPTIONS)
            )
            .unwrap(),
            "-DSTEP=1"
        );
        let marker = queue.marker(&[]).unwrap();
        ok(cl!(clFlush(queue.0)) | cl!(clFinish(queue.0)));
        assert_eq!(status(marker), CL_COMPLETE);
        _ = info!(u64, clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END));
        ok(cl!(clReleaseEvent(marker)) | cl!(clReleaseContext(context)));
        ok(cl!(clReleaseProgram(program)) | cl!(clReleaseMemObject(self.parted)));
        ok(cl!(clReleaseCommandQueue(queue.0)));
    }
}

/// MiB of memory, descriptors and threads, once the driver has come to rest.
fn holdings() -> [u64; 3] {
    eventually(|| CALLBACKS_DUE.load(Relaxed) == 0);
    ok(cl!(clUnloadPlatformCompiler(platform().id())));
    // SAFETY: the call has no precondition. It returns memory that is free.
    unsafe { libc::malloc_trim(0) };
    let count = |folder| fs::read_dir(folder).unwrap().count() as u64;
    [resident_bytes(process::id()) >> 20, count("/proc/self/fd"), count("/proc/self/task")]
}

fn length() -> Duration {
    Duration::from_secs(env::var("SCORIA_SOAK_SECONDS").map_or(10, |text| text.parse().unwrap()))
}

#[test]
fn sixteen_threads_get_right_results_and_the_process_stays_flat() {
    // A completion thread lingers for two seconds.
    const REST: Duration = Duration::from_millis(2500);
    let outcome = Child::new().deadline(length() + Duration::from_secs(240)).run(|| {
        let (shared, rounds, mut samples) = (Shared::new(), AtomicU64::new(0), Vec::new());
        let periods = (length().as_secs() as u32 / 20).clamp(2, PERIODS);
        for period in 0..periods {
            let end = Instant::now() + length() / periods;
            let work = |thread: u64| {
                let mut random = fastrand::Rng::with_seed(u64::from(period) * THREADS + thread);
                while Instant::now() < end {
                    shared.round(thread as usize, &mut random);
                    rounds.fetch_add(1, Relaxed);
                }
            };
            thread::scope(|scope| (0..THREADS).for_each(|it| _ = scope.spawn(move || work(it))));
            thread::sleep(REST);
            let sample @ [memory, descriptors, threads] = holdings();
            println!(
                "{rounds:?} rounds: {memory} MiB, {descriptors} descriptors, {threads} threads"
            );
            samples.push(sample);
        }
        let (settled, last) = (samples[samples.len() / 3], samples[samples.len() - 1]);
        // A pool of threads, or a compiler in the background, may start at any time.
        let slack = [64, 4, 12];
        assert!((0..3).all(|index| last[index] <= settled[index] + slack[index]));
    });
    println!("{}", outcome.stdout);
}
