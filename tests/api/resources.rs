//! Kernels and programs that ask for more than a device or the system has.

use std::process;

use scoria_tests::commands::*;
use scoria_tests::prelude::*;
use scoria_tests::resident_bytes;

/// Launches a kernel that sets each word to 1. Says whether it ran, or else checks its refusal.
fn runs(cl: &Session, source: &str, local: usize, [items, group]: [usize; 2], cause: &str) -> bool {
    let (kernel, out) = (cl.kernel(source, "k"), cl.zeroed::<u32>(items));
    set_arguments(&kernel, &[&out, &Local(local), &1u32]);
    let outcome = cl.enqueue(&kernel, &[], &[items], &[group]);
    match &outcome {
        Ok(_) => assert!(cl.read(&out).iter().all(|&word| word == 1), "{source}"),
        Err(code) => {
            let message = last_message();
            assert!(*code == CL_OUT_OF_RESOURCES && message.contains(cause), "{code}: {message}");
        }
    }
    outcome.is_ok()
}

fn with_array(space: &str, words: usize, middle: &str) -> String {
    format!(
        "kernel void k(global uint *out, local uint *spare, uint one) {{
            {space} uint a[{words}];
            uint n = (get_local_id(0) * 977 + {words} - one) % {words};
            a[n] = one;
            {middle};
            out[get_global_id(0)] = a[n * one];
        }}"
    )
}

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE)";

#[test]
fn large_private_memory_runs_or_is_refused_even_on_a_small_stack() {
    Child::new().without_validation().on_each_device(|cl| {
        let body = || {
            let largest = cl.device.max_work_group_size().unwrap();
            for (words, must_run) in [
                (3 << 10, true),
                (1 << 12, false),
                (1 << 16, false),
                (1 << 22, false),
                (1 << 26, false),
            ] {
                for (middle, group) in [("", 1), ("", 64), (BARRIER, 64), (BARRIER, largest)] {
                    let source = with_array("private", words, middle);
                    assert!(
                        runs(cl, &source, 4, [2 * group, group], "private memory") || !must_run
                    );
                }
            }
            cl.assert_works();
        };
        let small = std::thread::Builder::new().stack_size(256 << 10);
        std::thread::scope(|scope| small.spawn_scoped(scope, body).unwrap().join().unwrap());
    });
}

#[test]
fn local_memory_runs_up_to_the_devices_size_and_is_refused_beyond() {
    on_each_device(|cl| {
        let size = cl.device.local_mem_size().unwrap() as usize;
        let runs = |words, argument| {
            runs(cl, &with_array("local", words, BARRIER), argument, [128, 64], "local memory")
        };
        assert!(runs(size / 4 - 4, 16) && runs(4, size - 16));
        assert!(!runs(size / 4, 16) && !runs(1 << 26, 16));
        assert!([size, 1 << 32, usize::MAX].into_iter().all(|argument| !runs(4, argument)));
        cl.assert_works();
    });
}

#[test]
fn a_launch_may_have_more_groups_than_vulkan_dispatches_at_once() {
    const GROUPS: usize = 140_000;
    on_each_device(|cl| {
        let source = "kernel void k(global uint *out, uint d) {
            out[get_group_id(d)] = get_global_id(d) + get_num_groups(d);
        }";
        let kernel = cl.kernel(source, "k");
        for dimension in 0..3 {
            let (out, mut size) = (cl.zeroed::<u32>(GROUPS), [1; 3]);
            size[dimension] = GROUPS;
            cl.launch(&kernel, &[&out, &(dimension as u32)], &size, &[1; 3]);
            assert!(cl.read(&out).into_iter().eq(GROUPS as u32..2 * GROUPS as u32));
        }
    });
}

/// Calls `command` so often, and checks that the last four fifths take no more memory.
fn assert_bounded(count: usize, mut command: impl FnMut()) {
    (0..count / 5).for_each(|_| command());
    let early = resident_bytes(process::id());
    (count / 5..count).for_each(|_| command());
    let late = resident_bytes(process::id());
    assert!(late < early + (24 << 20), "from {early} to {late} bytes");
}

#[test]
#[cfg(unix)]
fn a_million_launches_without_a_wait_hold_bounded_memory() {
    const LAUNCHES: usize = 1_000_000;
    Child::new().without_validation().on_each_device(|cl| {
        let kernel = cl.kernel("kernel void k(global uint *x) { *x += 1; }", "k");
        let count = cl.zeroed::<u32>(1);
        set_arguments(&kernel, &[&count]);
        assert_bounded(LAUNCHES, || drop(cl.enqueue(&kernel, &[], &[1], &[]).unwrap()));
        assert_eq!(cl.read(&count), [LAUNCHES as u32]);
    });
}

#[test]
#[cfg(unix)]
fn a_chain_between_two_devices_holds_bounded_memory() {
    Child::new().without_validation().run(|| {
        let devices = both_devices();
        let context = context_of(&devices);
        let sides = devices.map(|it| (Queue::new(context, it, IN_ORDER), buffer(context, 0, 4)));
        let mut last = sides[0].0.marker(&[]).unwrap();
        assert_bounded(50_000, || {
            for (queue, memory) in sides {
                let next = queue.fill(memory, &[1], 0..4, &[last]).unwrap();
                cl!(clReleaseEvent(std::mem::replace(&mut last, next)));
            }
        });
        assert_eq!(wait(&[last]), CL_SUCCESS);
    });
}

#[test]
#[cfg(unix)]
fn memory_that_the_system_refuses_is_an_error_and_nothing_is_lost() {
    Child::new().without_validation().on_each_device(|cl| {
        cl.assert_works();
        let kept = cl.buffer(&[7u32; 64]);
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        let mapped = pages.split(' ').next().unwrap().parse::<u64>().unwrap() * 4096;
        let limit = libc::rlimit { rlim_cur: mapped + (1 << 30), rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the limit is valid to read.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);

        let mut buffers = Vec::new();
        let code = loop {
            match create!(clCreateBuffer(cl.context.get(), 0, 300 << 20, null_mut())) {
                Ok(memory) => buffers.push(memory),
                Err(code) => break code,
            }
        };
        let message = last_message();
        assert!(
            code == CL_MEM_OBJECT_ALLOCATION_FAILURE && message.contains("refused"),
            "{message}"
        );
        assert_eq!(cl.read(&kept), [7; 64]);
        buffers.into_iter().for_each(|memory| _ = cl!(clReleaseMemObject(memory)));
        cl.assert_works();
    });
}
