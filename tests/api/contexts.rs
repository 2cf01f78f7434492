//! Making contexts, their callbacks, and contexts of several devices.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

fn from_type(properties: &[cl_context_properties], types: cl_device_type) -> Made {
    create!(clCreateContextFromType(properties.as_ptr(), types, None, null_mut()))
}

fn devices_of(context: cl_context) -> Vec<cl_device_id> {
    info!(Vec<cl_device_id>, clGetContextInfo(context, CL_CONTEXT_DEVICES)).unwrap()
}

#[test]
fn a_context_keeps_its_properties_and_each_device_once() {
    in_child(|| {
        let [cpu, gpu] = both_devices();
        let listed = context_of(&[gpu, cpu, gpu]);
        assert_eq!(devices_of(listed), [gpu, cpu]);
        assert_eq!(info!(Vec<isize>, clGetContextInfo(listed, CL_CONTEXT_PROPERTIES)), Ok(vec![]));

        let properties =
            [CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_PLATFORM, platform().id() as isize, 0];
        let all = from_type(&properties, CL_DEVICE_TYPE_ALL).unwrap();
        assert!(devices_of(all).contains(&cpu) && devices_of(all).contains(&gpu));
        assert_eq!(
            info!(Vec<isize>, clGetContextInfo(all, CL_CONTEXT_PROPERTIES)).unwrap(),
            properties
        );
        assert_eq!(devices_of(from_type(&properties, CL_DEVICE_TYPE_DEFAULT).unwrap()).len(), 1);
    });
}

#[test]
fn bad_contexts_are_refused() {
    on_each_device(|cl| {
        let (name, value, all) =
            (CL_CONTEXT_PLATFORM, platform().id() as isize, CL_DEVICE_TYPE_ALL);
        assert_eq!(from_type(&[name, value, 0x7777, 1, 0], all), Err(CL_INVALID_PROPERTY));
        assert_eq!(from_type(&[name, value, name, value, 0], all), Err(CL_INVALID_PROPERTY));
        assert_eq!(from_type(&[name, value, 0], 1 << 30), Err(CL_INVALID_DEVICE_TYPE));
        assert_eq!(
            from_type(&[name, value, 0], CL_DEVICE_TYPE_ACCELERATOR),
            Err(CL_DEVICE_NOT_FOUND)
        );

        let (devices, data) = ([cl.device.id(), cl.queue.get()], cl.context.get());
        assert_eq!(
            create!(clCreateContext(null(), 1, devices.as_ptr(), None, data)),
            Err(CL_INVALID_VALUE)
        );
        assert_eq!(
            create!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut())),
            Err(CL_INVALID_DEVICE)
        );
    });
}

#[test]
fn the_error_callback_hears_the_call_and_the_cause() {
    static HEARD: Mutex<Vec<(String, usize)>> = Mutex::new(Vec::new());
    extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, data: *mut c_void) {
        // SAFETY: the driver passes a terminated string.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        HEARD.lock().unwrap().push((message.into(), data as usize));
    }
    on_each_device(|cl| {
        let context =
            create!(clCreateContext(null(), 1, &cl.device.id(), Some(hear), 42 as _)).unwrap();
        let queue = Queue::new(context, cl.device.id(), IN_ORDER);
        assert_eq!(queue.fill(buffer(context, 0, 8), &[0], 0..9, &[]), Err(CL_INVALID_VALUE));
        let message = "clEnqueueFillBuffer: bytes 0..9 lie outside the object's 8";
        assert_eq!(*HEARD.lock().unwrap(), [(message.into(), 42)]);
    });
}

#[test]
fn a_context_ends_after_its_objects_and_calls_back_in_reverse() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: *mut c_void, data: *mut c_void) {
        CALLS.lock().unwrap().push(data as usize);
    }
    on_each_device(|cl| {
        let context = context_of(&[cl.device.id()]);
        let memory = buffer(context, 0, 8);
        assert_eq!(cl!(clSetContextDestructorCallback(context, Some(note), 10 as _)), CL_SUCCESS);
        assert_eq!(cl!(clSetContextDestructorCallback(context, Some(note), 20 as _)), CL_SUCCESS);
        assert_eq!(cl!(clSetMemObjectDestructorCallback(memory, Some(note), 30 as _)), CL_SUCCESS);
        assert_eq!(cl!(clReleaseContext(context)), CL_SUCCESS);
        assert_eq!(devices_of(context), [cl.device.id()]);
        assert!(CALLS.lock().unwrap().is_empty());

        assert_eq!(cl!(clReleaseMemObject(memory)), CL_SUCCESS);
        assert_eq!(*CALLS.lock().unwrap(), [30, 20, 10]);
        assert_eq!(cl!(clRetainContext(context)), CL_INVALID_CONTEXT);
    });
}

#[test]
fn objects_stay_within_their_context() {
    in_child(|| {
        let [cpu, gpu] = both_devices();
        let (own, other) = (context_of(&[cpu]), context_of(&[cpu]));
        assert_eq!(create!(clCreateCommandQueue(own, gpu, 0)), Err(CL_INVALID_DEVICE));
        let queue = Queue::new(own, cpu, IN_ORDER);
        assert_eq!(queue.fill(buffer(other, 0, 4), &[0], 0..4, &[]), Err(CL_INVALID_CONTEXT));
        assert_eq!(queue.marker(&[user_event(other)]), Err(CL_INVALID_CONTEXT));
        assert_eq!(wait(&[user_event(own), user_event(other)]), CL_INVALID_CONTEXT);
    });
}

#[test]
fn copied_data_is_captured_at_creation_and_follows_the_commands() {
    in_child(|| {
        let context = context_of(&both_devices());
        let [cpu, gpu] = both_devices().map(|device| Queue::new(context, device, IN_ORDER));
        let mut host = [1; 8];
        let memory = buffer_from(context, CL_MEM_COPY_HOST_PTR, &mut host);
        host.fill(9);

        let on_gpu = gpu.fill(memory, &[2], 0..4, &[]).unwrap();
        let on_cpu = cpu.copy(memory, 3..5, memory, 6, &[on_gpu]).unwrap();
        gpu.migrate(memory, 0, &[on_cpu]).unwrap();
        assert_eq!(gpu.contents(memory), [2, 2, 2, 2, 1, 1, 2, 1]);
        assert_eq!(cpu.contents(memory), [2, 2, 2, 2, 1, 1, 2, 1]);
    });
}

#[test]
fn only_stale_bytes_are_copied() {
    in_child(|| {
        let context = context_of(&both_devices());
        let gpu = Queue::new(context, both_devices()[1], IN_ORDER);
        let mut host = vec![1; 4];
        let memory = buffer_from(context, CL_MEM_USE_HOST_PTR, &mut host);
        assert_eq!(gpu.contents(memory), [1; 4]);
        // A change behind the driver's back shows which bytes it leaves alone.
        host.fill(9);
        gpu.fill(memory, &[2], 1..3, &[]).unwrap();
        assert_eq!(
            wait(&[gpu.migrate(memory, CL_MIGRATE_MEM_OBJECT_HOST, &[]).unwrap()]),
            CL_SUCCESS
        );
        assert_eq!(host, [9, 2, 2, 9]);
    });
}

#[test]
fn a_buffer_that_one_device_cannot_hold_fails_only_there() {
    in_child(|| {
        let mut devices = both_devices().map(|device| {
            (info!(usize, clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)).unwrap(), device)
        });
        devices.sort();
        let [(least, small), (most, large)] = devices;
        let context = context_of(&[small, large]);
        assert_eq!(
            create!(clCreateBuffer(context, 0, most + 1, null_mut())),
            Err(CL_INVALID_BUFFER_SIZE)
        );
        if least < most {
            let memory = buffer(context, 0, least + 1);
            let fill = |device| Queue::new(context, device, IN_ORDER).fill(memory, &[1], 0..1, &[]);
            assert_eq!(fill(small), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
            assert_eq!(wait(&[fill(large).unwrap()]), CL_SUCCESS);
        }
    });
}
