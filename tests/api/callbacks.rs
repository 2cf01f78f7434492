//! When callbacks come, and calls from each kind of them.

use std::ffi::c_char;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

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

#[test]
fn event_callbacks_come_in_order_with_no_wait() {
    static REACHED: Mutex<Vec<cl_int>> = Mutex::new(Vec::new());
    extern "C" fn note(event: cl_event, reached: cl_int, _: *mut c_void) {
        assert!(status(event) <= reached);
        REACHED.lock().unwrap().push(reached);
    }
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let memory = buffer(context, 0, 1 << 20);
        for (ending, expected) in [
            (CL_COMPLETE, [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]),
            (-1, [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; 3]),
        ] {
            let gate = user_event(context);
            let event = queue.fill(memory, &[1], 0..1 << 20, &[gate]).unwrap();
            assert_eq!(
                cl!(clSetEventCallback(event, CL_QUEUED, Some(note), null_mut())),
                CL_INVALID_VALUE
            );
            for stage in [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED] {
                assert_eq!(
                    cl!(clSetEventCallback(event, stage, Some(note), null_mut())),
                    CL_SUCCESS
                );
            }
            assert_eq!(cl!(clReleaseEvent(event)), CL_SUCCESS);
            set_status(gate, ending);
            eventually(|| *REACHED.lock().unwrap() == expected);
            REACHED.lock().unwrap().clear();
        }
        let submitted = queue.fill(memory, &[1], 0..1 << 20, &[]).unwrap();
        assert_eq!(
            cl!(clSetEventCallback(submitted, CL_COMPLETE, Some(note), null_mut())),
            CL_SUCCESS
        );
        eventually(|| *REACHED.lock().unwrap() == [CL_COMPLETE]);
    });
}

#[test]
fn a_callback_may_enqueue_and_wait() {
    static DONE: AtomicBool = AtomicBool::new(false);
    extern "C" fn read_back(event: cl_event, _: cl_int, memory: cl_mem) {
        let queue =
            Queue(info!(cl_command_queue, clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE)).unwrap());
        DONE.store(queue.contents(memory) == [8], Ordering::SeqCst);
    }
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let (memory, gate) = (buffer(context, 0, 1), user_event(context));
        let event = queue.fill(memory, &[8], 0..1, &[gate]).unwrap();
        assert_eq!(
            cl!(clSetEventCallback(event, CL_COMPLETE, Some(read_back), memory)),
            CL_SUCCESS
        );
        set_status(gate, CL_COMPLETE);
        eventually(|| DONE.load(Ordering::SeqCst));
    });
}
