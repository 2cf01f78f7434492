//! Exiting with work in flight, and calls during the exit.

use std::time::Duration;

use scoria_tests::prelude::*;

#[test]
fn a_process_may_exit_while_its_first_kernel_starts() {
    // Mesa's cache would spare lavapipe the compilation that the exit is to meet.
    let mut child = Child::new();
    child.env("MESA_SHADER_CACHE_DISABLE", "true");
    for pause in ["0", "3", "12"] {
        child.env("PAUSE_MS", pause).on_each_device(|cl| {
            let source = "kernel void spin(global float *x) {
                float a = x[get_global_id(0)];
                for (int i = 0; i < 200; i++) a = a * a + 1 / (a + i);
                x[get_global_id(0)] = a;
            }";
            let (kernel, numbers) = (cl.kernel(source, "spin"), cl.zeroed::<f32>(1 << 16));
            cl.launch(&kernel, &[&numbers], &[1 << 16], &[]);
            cl.queue.flush().unwrap();
            let pause = std::env::var("PAUSE_MS").unwrap().parse().unwrap();
            std::thread::sleep(Duration::from_millis(pause));
            std::process::exit(0);
        });
    }
}

/// Libraries such as CLBlast keep programs in global objects, whose destructors run last.
#[test]
#[cfg(unix)]
fn objects_may_be_released_after_the_drivers_exit_handlers() {
    use std::sync::atomic::{AtomicPtr, Ordering};
    type Kept = (Session, opencl3::kernel::Kernel, opencl3::memory::Buffer<u32>);
    static KEPT: AtomicPtr<Kept> = AtomicPtr::new(null_mut());
    extern "C" fn release() {
        // SAFETY: the body has put a box there.
        let kept = unsafe { Box::from_raw(KEPT.load(Ordering::Relaxed)) };
        kept.0.queue.finish().unwrap();
        drop(kept);
        println!("released");
    }
    let outcome = Child::new().env("SCORIA_DEVICES", "vulkan").run(|| {
        // SAFETY: the handler is part of this program.
        unsafe { libc::atexit(release) };
        let cl = Session::open(DeviceKind::Vulkan);
        let kernel = cl.kernel("kernel void seven(global uint *x) { *x = 7; }", "seven");
        let number = cl.zeroed::<u32>(1);
        cl.launch(&kernel, &[&number], &[1], &[]);
        assert_eq!(cl.read(&number), [7]);
        KEPT.store(Box::into_raw(Box::new((cl, kernel, number))), Ordering::Relaxed);
    });
    assert!(outcome.stdout.contains("released"), "{}", outcome.stdout);
}

#[test]
#[cfg(unix)]
fn a_process_may_exit_while_its_other_threads_keep_calling() {
    Child::new().without_validation().on_each_device(|cl| {
        let source = "kernel void add(global uint *x) { x[get_global_id(0)] += 1; }";
        let (kernel, numbers) = (cl.kernel(source, "add"), cl.zeroed::<u32>(1 << 16));
        cl.launch(&kernel, &[&numbers], &[1 << 16], &[]).wait().unwrap();
        // Calls may fail once the exit has begun.
        let keep_calling = |kernel: opencl3::kernel::Kernel| loop {
            _ = cl.enqueue(&kernel, &[], &[1 << 16], &[]).map(|event| event.wait());
            let made = create!(clCreateBuffer(cl.context.get(), 0, 1 << 20, null_mut()));
            _ = made.map(|memory| cl!(clReleaseMemObject(memory)));
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                let own = kernel.clone();
                scope.spawn(move || keep_calling(own));
            }
            std::thread::sleep(Duration::from_millis(100));
            std::process::exit(0)
        })
    });
}

/// The handler comes after the thread's own variables are gone, and before or after the driver's.
#[test]
#[cfg(unix)]
fn exit_handlers_may_start_new_work() {
    extern "C" fn early() {
        [DeviceKind::Cpu, DeviceKind::Vulkan]
            .map(Session::open)
            .iter()
            .for_each(Session::assert_works);
        println!("early");
    }
    extern "C" fn late() {
        Session::open(DeviceKind::Cpu).assert_works();
        println!("late");
    }
    let outcome = Child::new().without_validation().run(|| {
        // SAFETY: the handler is part of this program.
        unsafe { libc::atexit(late) };
        [DeviceKind::Cpu, DeviceKind::Vulkan]
            .map(Session::open)
            .iter()
            .for_each(Session::assert_works);
        // SAFETY: as above.
        unsafe { libc::atexit(early) };
    });
    assert!(outcome.stdout.contains("early\nlate"), "{}", outcome.stdout);
}
