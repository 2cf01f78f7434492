//! What belongs to the host's process, and stays as it is.
#![cfg(unix)]

use std::arch::asm;
use std::collections::BTreeSet;
use std::fs;

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

/// Starts every kind of thread and process that the driver has.
fn exercise() -> [Session; 2] {
    extern "C" fn ignore(_: cl_event, _: cl_int, _: *mut c_void) {}
    [DeviceKind::Cpu, DeviceKind::Vulkan].map(|kind| {
        let cl = Session::open(kind);
        cl.assert_works();
        let gate = user_event(cl.context.get());
        let (queue, large) = (Queue(cl.queue.get()), cl.zeroed::<u8>(8 << 20));
        let event = queue.fill(large.get(), &[1], 0..8 << 20, &[gate]).unwrap();
        assert_eq!(cl!(clSetEventCallback(event, CL_COMPLETE, Some(ignore), null_mut())), 0);
        set_status(gate, CL_COMPLETE);
        queue.finish();
        cl
    })
}

fn entries(folder: &str) -> BTreeSet<i32> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.to_str().unwrap().parse().unwrap()).collect()
}

/// A set of signals from a thread's status, if the thread is still there.
fn signals(thread: i32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/self/task/{thread}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    u64::from_str_radix(value.trim(), 16).ok()
}

#[test]
fn no_handler_is_installed_and_no_signal_goes_to_our_threads() {
    Child::new().without_validation().run(|| {
        // SAFETY: the call has no precondition.
        let own = unsafe { libc::gettid() };
        let state = || ["SigCgt:", "SigIgn:", "SigBlk:"].map(|field| signals(own, field));
        let (before, threads) = (state(), entries("/proc/self/task"));
        let _sessions = exercise();
        assert_eq!(state(), before);

        let ours = &entries("/proc/self/task") - &threads;
        assert!(ours.len() > 3);
        let wanted = [libc::SIGINT, libc::SIGTERM, libc::SIGALRM, libc::SIGCHLD, libc::SIGUSR1];
        for blocked in ours.into_iter().filter_map(|thread| signals(thread, "SigBlk:")) {
            assert!(wanted.iter().all(|signal| blocked >> (signal - 1) & 1 == 1), "{blocked:x}");
        }
    });
}

#[test]
fn a_storm_of_signals_interrupts_nothing() {
    extern "C" fn ignore(_: i32) {}
    Child::new().without_validation().run(|| {
        // SAFETY: the handler does nothing. With no flags, it interrupts system calls.
        let own = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = ignore as *const () as usize;
            libc::sigaction(libc::SIGUSR1, &action, null_mut());
            libc::pthread_self()
        };
        std::thread::spawn(move || {
            // SAFETY: that thread lasts until the process exits.
            while unsafe { libc::pthread_kill(own, libc::SIGUSR1) } == 0 {
                std::thread::sleep(std::time::Duration::from_micros(300));
            }
        });
        exercise();
    });
}

#[test]
fn no_descriptor_stays_open_across_exec() {
    Child::new().without_validation().env("SCORIA_TRACE", "trace.json").run(|| {
        let inheritable = || {
            // SAFETY: the call only reads a flag.
            let is_kept =
                |&descriptor: &i32| unsafe { libc::fcntl(descriptor, libc::F_GETFD) } == 0;
            entries("/proc/self/fd").into_iter().filter(is_kept).collect::<Vec<_>>()
        };
        let before = inheritable();
        let _sessions = exercise();
        assert_eq!(inheritable(), before);
    });
}

#[test]
fn closed_standard_streams_and_a_fatal_sigpipe_do_no_harm() {
    Child::new().without_validation().env("SCORIA_LOG", "debug").run(|| {
        // SAFETY: nothing in this program owns the streams, and the disposition runs no handler.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            (0..3).for_each(|descriptor| _ = libc::close(descriptor));
        }
        for cl in exercise() {
            let kernel = cl.kernel(r#"kernel void k() { printf("unheard\n"); }"#, "k");
            cl.launch(&kernel, &[], &[1], &[]).wait().unwrap();
            cl.assert_works();
        }
    });
}

#[test]
fn a_host_that_waits_for_all_its_children_gets_past_the_compiler() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        cl.assert_works();
        // SAFETY: no status is asked for.
        while unsafe { libc::wait(null_mut()) } > 0 {}
        cl.build("kernel void later() {}", "");
    });
}

/// MXCSR without its flags, and the x87 control word.
fn float_mode() -> (u32, u16) {
    let (mut sse, mut x87) = (0u32, 0u16);
    // SAFETY: each instruction stores to a place of its size.
    unsafe { asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87) };
    (sse & !0x3f, x87)
}

#[test]
fn the_callers_float_mode_is_kept_and_changes_no_result() {
    // Rounding down, with denormals flushed, and traps for all but inexact results.
    const MODE: (u32, u16) = (0xb040, 0x760);
    let outcome = Child::new().without_validation().run(|| {
        // SAFETY: this program does no floating-point arithmetic from here on.
        unsafe { asm!("fnclex", "ldmxcsr [{}]", "fldcw [{}]", in(reg) &MODE.0, in(reg) &MODE.1) };
        for cl in exercise() {
            let source = r#"kernel void k(global float *x) {
                x[0] += x[1]; x[2] = x[0] / x[2]; printf("%.0f,", 1.75f);
            }"#;
            let (one, small) = (0x3f80_0000u32, 0x33c0_0000);
            let numbers = cl.buffer(&[one, small, 0]);
            cl.launch(&cl.kernel(source, "k"), &[&numbers], &[1], &[]);
            assert_eq!(cl.read(&numbers), [one + 1, small, f32::INFINITY.to_bits()]);
            assert_eq!(float_mode(), MODE);
        }
    });
    assert!(outcome.stdout.contains("2,2,"), "{}", outcome.stdout);
}

#[test]
fn the_driver_may_be_unloaded_with_work_in_flight_and_loaded_again() {
    Child::new().without_validation().run(|| {
        let source =
            "kernel void k(global uint *x) { for (int i = 0; i < 999; i++) *x += *x / 3; }";
        // The test's own loader stays, so each handle to the driver is closed by hand.
        let close_driver = || {
            let name = scoria_tests::built_driver().into_os_string().into_encoded_bytes();
            let name = std::ffi::CString::new(name).unwrap();
            // SAFETY: the driver promises to stay in memory, which is what is being tested.
            unsafe {
                let driver = libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD);
                assert!(!driver.is_null());
                (0..3).for_each(|_| _ = libc::dlclose(driver));
            }
        };
        for cl in exercise() {
            let number = cl.zeroed::<u32>(1);
            let event = cl.launch(&cl.kernel(source, "k"), &[&number], &[1 << 12], &[]);
            close_driver();
            event.wait().unwrap();
            cl.assert_works();
        }
    });
}
