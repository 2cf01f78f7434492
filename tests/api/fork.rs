//! Forked children, with and without a context of their parent's.
#![cfg(unix)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

const BOTH: [DeviceKind; 2] = [DeviceKind::Cpu, DeviceKind::Vulkan];

/// Runs `body` in a fork, which must succeed within a minute. It leaves through `leave`.
fn in_fork(leave: unsafe extern "C" fn(i32) -> !, body: impl FnOnce()) {
    // SAFETY: the child takes no lock of this program's, and never returns.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(60);
            leave(catch_unwind(AssertUnwindSafe(body)).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

fn use_both_devices() {
    BOTH.map(Session::open).iter().for_each(Session::assert_works);
}

#[test]
fn a_child_works_if_its_parent_has_only_listed_devices_or_has_released_everything() {
    in_child(|| {
        platform().get_devices(CL_DEVICE_TYPE_ALL).unwrap();
        in_fork(libc::exit, use_both_devices);
        use_both_devices();
        in_fork(libc::exit, || {
            use_both_devices();
            in_fork(libc::exit, use_both_devices);
        });
        use_both_devices();
    });
}

#[test]
fn inherited_objects_give_errors_whatever_the_parents_threads_were_doing() {
    let mut child = Child::new();
    child.without_validation().env("SCORIA_LOG", "error");
    let outcome = child.run(|| {
        let (sessions, is_over) = (BOTH.map(Session::open), AtomicBool::new(false));
        sessions.iter().for_each(Session::assert_works);
        let in_child = || {
            for cl in &sessions {
                let (context, queue) = (cl.context.get(), cl.queue.get());
                assert_eq!(cl!(clFinish(queue)), CL_INVALID_COMMAND_QUEUE);
                assert_eq!(create!(clCreateUserEvent(context)), Err(CL_INVALID_CONTEXT));
                assert_eq!(
                    [cl!(clReleaseCommandQueue(queue)), cl!(clReleaseContext(context))],
                    [0; 2]
                );
            }
            let gpu = sessions[1].device.id();
            let refused = create!(clCreateContext(null(), 1, &gpu, None, null_mut()));
            assert_eq!(refused, Err(CL_DEVICE_NOT_AVAILABLE));
            Session::open(DeviceKind::Cpu).assert_works();
        };
        (0..3).for_each(|_| in_fork(libc::exit, in_child));
        sessions.iter().for_each(Session::assert_works);
        thread::scope(|scope| {
            for cl in sessions.iter().chain(&sessions) {
                scope.spawn(|| {
                    while !is_over.load(Ordering::Relaxed) {
                        let gate = user_event(cl.context.get());
                        Queue(cl.queue.get()).marker(&[gate]).unwrap();
                        set_status(gate, CL_COMPLETE);
                        cl.assert_works();
                    }
                });
            }
            let forks = scope.spawn(|| (0..30).for_each(|_| in_fork(libc::_exit, in_child)));
            let outcome = forks.join();
            is_over.store(true, Ordering::Relaxed);
            outcome.unwrap();
        });
    });
    for cause in ["was made before this process was forked", "forked while its parent was using"] {
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}
