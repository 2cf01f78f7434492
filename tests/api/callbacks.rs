//! Calls from each kind of callback.

use std::ffi::c_char;
use std::sync::atomic::{AtomicU32, Ordering};

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

static CALLS: AtomicU32 = AtomicU32::new(0);

/// Builds, launches, reads and releases on the session's own queue.
extern "C" fn work(_: *mut c_void, session: *mut c_void) {
    // SAFETY: each test passes its session, and waits for the count.
    unsafe { &*session.cast::<Session>() }.assert_works();
    CALLS.fetch_add(1, Ordering::SeqCst);
}

#[test]
fn any_callback_may_use_the_queue_that_caused_it() {
    extern "C" fn on_event(event: cl_event, _: cl_int, session: *mut c_void) {
        assert_eq!(cl!(clReleaseEvent(event)), CL_SUCCESS);
        work(event, session);
    }
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let session = std::ptr::from_ref(cl).cast_mut().cast();
        let (memory, gate) = (buffer(context, 0, 4), user_event(context));
        let filled = queue.fill(memory, &[1], 0..4, &[gate]).unwrap();
        assert_eq!(cl!(clSetEventCallback(filled, CL_COMPLETE, Some(on_event), session)), 0);
        assert_eq!(cl!(clSetMemObjectDestructorCallback(memory, Some(work), session)), 0);
        assert_eq!(cl!(clReleaseMemObject(memory)), CL_SUCCESS);
        set_status(gate, CL_COMPLETE);

        let text = [c"kernel void k() {}".as_ptr()];
        let program =
            create!(clCreateProgramWithSource(context, 1, text.as_ptr(), null())).unwrap();
        assert_eq!(cl!(clBuildProgram(program, 0, null(), null(), Some(work), session)), 0);
        assert_eq!(cl!(clReleaseProgram(program)), CL_SUCCESS);

        let other = context_of(&[cl.device.id()]);
        assert_eq!(cl!(clSetContextDestructorCallback(other, Some(work), session)), 0);
        assert_eq!(cl!(clReleaseContext(other)), CL_SUCCESS);
        eventually(|| CALLS.load(Ordering::SeqCst) == 4);
    });
}

#[test]
fn a_call_that_fails_within_the_error_callback_does_not_call_it_again() {
    extern "C" fn fail_too(_: *const c_char, _: *const c_void, _: usize, context: *mut c_void) {
        CALLS.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the test passes the place of its context.
        let context = unsafe { *context.cast::<cl_context>() };
        assert_eq!(create!(clCreateBuffer(context, 0, 0, null_mut())), Err(CL_INVALID_BUFFER_SIZE));
    }
    Child::new().on(DeviceKind::Cpu, |cl| {
        let mut context: cl_context = null_mut();
        let place = (&raw mut context).cast();
        context =
            create!(clCreateContext(null(), 1, &cl.device.id(), Some(fail_too), place)).unwrap();
        for calls in 1..=2 {
            assert!(create!(clCreateBuffer(context, 0, 0, null_mut())).is_err());
            assert_eq!(CALLS.load(Ordering::SeqCst), calls);
        }
    });
}
