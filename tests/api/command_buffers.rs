//! `cl_khr_command_buffer`.

use opencl3::kernel::Kernel;
use scoria_tests::Recorded;
use scoria_tests::commands::*;
use scoria_tests::prelude::*;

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
