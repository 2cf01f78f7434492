//! `cl_khr_command_buffer`.

use opencl3::kernel::Kernel;
use scoria_tests::commands::*;
use scoria_tests::prelude::*;

/// Calls a function of the extension, whose type is named too.
macro_rules! extension {
    ($name:ident: $type:ty, $($argument:expr),*) => {
        // SAFETY: the function of that name has this type, and the test passes what it takes.
        unsafe {
            let address = scoria_tests::driver_function(stringify!($name));
            std::mem::transmute::<*mut c_void, $type>(address).unwrap()($($argument),*)
        }
    };
}

#[derive(Clone, Copy)]
struct Recorded(cl_command_buffer_khr);

impl Recorded {
    fn new(queue: cl_command_queue) -> Self {
        Self(
            extension!(clCreateCommandBufferKHR: clCreateCommandBufferKHR_t, 1, &queue, null(), null_mut()),
        )
    }

    fn launch(
        self,
        kernel: &Kernel,
        items: usize,
        waits: &[cl_sync_point_khr],
    ) -> Result<u32, cl_int> {
        let (kernel, mut point) = (kernel.get(), 0);
        let (count, list) =
            (waits.len() as u32, if waits.is_empty() { null() } else { waits.as_ptr() });
        let status = extension!(clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t,
            self.0, null_mut(), null(), kernel, 1, null(), &items, null(), count, list, &mut point, null_mut());
        if status == CL_SUCCESS { Ok(point) } else { Err(status) }
    }

    fn fill(self, to: cl_mem, pattern: &[u32], words: std::ops::Range<usize>) {
        let (start, size, offset, bytes) =
            (pattern.as_ptr().cast(), size_of_val(pattern), 4 * words.start, 4 * words.len());
        let status = extension!(clCommandFillBufferKHR: clCommandFillBufferKHR_t,
            self.0, null_mut(), null(), to, start, size, offset, bytes, 0, null(), null_mut(), null_mut());
        assert_eq!(status, CL_SUCCESS);
    }

    fn copy(self, from: cl_mem, to: cl_mem, words: usize) {
        let status = extension!(clCommandCopyBufferKHR: clCommandCopyBufferKHR_t,
            self.0, null_mut(), null(), from, to, 0, 0, 4 * words, 0, null(), null_mut(), null_mut());
        assert_eq!(status, CL_SUCCESS);
    }

    fn finalize(self) -> cl_int {
        extension!(clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t, self.0)
    }

    fn enqueue(self, waits: &[cl_event]) -> Made {
        let (list, mut event) =
            (if waits.is_empty() { null() } else { waits.as_ptr() }, null_mut());
        let status = extension!(clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t,
            0, null_mut(), self.0, waits.len() as u32, list, &mut event);
        if status == CL_SUCCESS { Ok(event) } else { Err(status) }
    }

    fn release(self) -> cl_int {
        extension!(clReleaseCommandBufferKHR: clFinalizeCommandBufferKHR_t, self.0)
    }
}

/// The struct takes the arguments past any device's push constants.
const MIX: &str = "
    typedef struct { uint words[100]; } Large;
    kernel void plain(global uint *x, global const uint *y, uint n) {
        x[get_global_id(0)] = x[get_global_id(0)] * 3 + y[get_global_id(0) ^ 1] + n;
    }
    kernel void looping(global uint *x, global const uint *y, uint n, Large large) {
        uint sum = 0;
        for (uint i = 0; i < n; i++) sum += large.words[i * i % 100];
        x[get_global_id(0)] = x[get_global_id(0)] * 3 + y[get_global_id(0) ^ 1] + sum;
    }";

#[test]
fn seeded_recordings_give_what_their_commands_do_on_the_host_at_every_replay() {
    const WORDS: usize = 512;
    on_each_device(|cl| {
        let program = cl.build(MIX, "");
        let kernels = ["plain", "looping"].map(|name| Kernel::create(&program, name).unwrap());
        for (seed, length) in [(1, 3), (2, 40), (3, 1500)] {
            let (mut random, recorded) =
                (fastrand::Rng::with_seed(seed), Recorded::new(cl.queue.get()));
            let mut buffers = [(); 3].map(|()| cl.zeroed::<u32>(WORDS));
            let mut model = [(); 3].map(|()| vec![0u32; WORDS]);
            let mut commands = Vec::new();
            for _ in 0..length {
                let (kind, to, n) = (random.usize(..4), random.usize(..3), random.u32(1..9));
                let (from, words) = ((to + random.usize(1..3)) % 3, 8 * random.usize(1..WORDS / 8));
                let (target, source) = (buffers[to].get(), buffers[from].get());
                match kind {
                    0 | 1 => {
                        let all: [&dyn scoria_tests::Argument; 4] =
                            [&target, &source, &n, &[1u32; 100]];
                        set_arguments(&kernels[kind], &all[..3 + kind]);
                        recorded.launch(&kernels[kind], WORDS, &[]).unwrap();
                    }
                    2 => recorded.fill(target, &[n, n + 1], 0..words),
                    _ => recorded.copy(source, target, words),
                }
                commands.push((kind, to, from, n, words));
            }
            assert_eq!(recorded.finalize(), CL_SUCCESS);
            for replay in 0..6 {
                model[replay % 3] = (0..WORDS).map(|_| random.u32(..)).collect();
                cl.write(&mut buffers[replay % 3], &model[replay % 3]);
                for _ in 0..=replay % 2 {
                    recorded.enqueue(&[]).unwrap();
                    for &(kind, to, from, n, words) in &commands {
                        let source = model[from].clone();
                        for (i, x) in model[to].iter_mut().enumerate() {
                            *x = match kind {
                                0 | 1 => {
                                    x.wrapping_mul(3).wrapping_add(source[i ^ 1]).wrapping_add(n)
                                }
                                _ if i >= words => *x,
                                2 => n + i as u32 % 2,
                                _ => source[i],
                            };
                        }
                    }
                }
                assert!(
                    buffers.iter().map(|it| cl.read(it)).eq(model.clone()),
                    "seed {seed}, replay {replay}"
                );
            }
        }
    });
}

#[test]
fn a_kernel_prints_at_each_replay_in_its_place_among_the_others() {
    for kind in DeviceKind::under_test() {
        let outcome = Child::new().on(kind, |cl| {
            let source = r#"kernel void add(global uint *x) { *x += 1; }
                kernel void show(global uint *x) { printf("<%u>", *x); }"#;
            let (program, number) = (cl.build(source, ""), cl.zeroed::<u32>(1));
            let recorded = Recorded::new(cl.queue.get());
            for name in ["add", "show", "add", "add", "show", "add"] {
                let kernel = Kernel::create(&program, name).unwrap();
                set_arguments(&kernel, &[&number]);
                recorded.launch(&kernel, 1, &[]).unwrap();
            }
            assert_eq!(recorded.finalize(), CL_SUCCESS);
            let gate = user_event(cl.context.get());
            let events = [gate; 2].map(|gate| recorded.enqueue(&[gate]).unwrap());
            assert_eq!(recorded.release(), CL_SUCCESS);
            drop((program, number));
            set_status(gate, CL_COMPLETE);
            assert_eq!(wait(&events), CL_SUCCESS);
        });
        assert!(outcome.stdout.contains("<1><3><5><7>"), "{}", outcome.stdout);
    }
}

#[test]
fn each_state_refuses_what_belongs_to_another() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        let (kernel, recorded) =
            (cl.kernel("kernel void k() {}", "k"), Recorded::new(cl.queue.get()));
        let point = recorded.launch(&kernel, 1, &[]).unwrap();
        assert_eq!(
            recorded.launch(&kernel, 1, &[point + 1]),
            Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)
        );
        assert!(last_message().contains("is no sync point"));
        assert!(recorded.launch(&kernel, 1, &[point]).is_ok());
        assert_eq!(recorded.enqueue(&[]), Err(CL_INVALID_OPERATION));
        assert_eq!([recorded.finalize(), recorded.finalize()], [CL_SUCCESS, CL_INVALID_OPERATION]);
        assert_eq!(recorded.launch(&kernel, 1, &[]), Err(CL_INVALID_OPERATION));
        assert_eq!(
            [recorded.release(), recorded.release()],
            [CL_SUCCESS, CL_INVALID_COMMAND_BUFFER_KHR]
        );
        assert_eq!(Recorded(cl.queue.get()).enqueue(&[]), Err(CL_INVALID_COMMAND_BUFFER_KHR));
    });
}
