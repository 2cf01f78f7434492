//! The order of commands, events, failure and profiling.

use scoria_tests::commands::*;
use scoria_tests::enqueue;
use scoria_tests::prelude::*;

const IN_WAIT_LIST: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

fn queue(cl: &Session, properties: cl_command_queue_properties) -> Queue {
    Queue::new(cl.context.get(), cl.device.id(), properties)
}

#[test]
fn a_queue_keeps_its_properties() {
    on_each_device(|cl| {
        let (context, device) = (cl.context.get(), cl.device.id());
        let with = |list: &[u64]| {
            create!(clCreateCommandQueueWithProperties(context, device, list.as_ptr()))
        };
        let name = CL_QUEUE_PROPERTIES.into();
        let list = [name, OUT_OF_ORDER | CL_QUEUE_PROFILING_ENABLE, 0];
        let made = with(&list).unwrap();
        assert_eq!(
            info!(Vec<u64>, clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY)).unwrap(),
            list
        );
        assert_eq!(info!(u64, clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES)), Ok(list[1]));
        assert_eq!(with(&[name, 1 << 20, 0]), Err(CL_INVALID_VALUE));
        assert_eq!(with(&[name, 0, name, 0, 0]), Err(CL_INVALID_VALUE));
        assert_eq!(
            with(&[name, OUT_OF_ORDER | CL_QUEUE_ON_DEVICE, 0]),
            Err(CL_INVALID_QUEUE_PROPERTIES)
        );
    });
}

#[test]
fn an_in_order_queue_waits_behind_a_user_event() {
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), queue(cl, IN_ORDER));
        let (memory, gate) = (buffer(context, 0, 4), user_event(context));
        queue.fill(memory, &[1], 0..4, &[gate]).unwrap();
        let later = queue.fill(memory, &[2], 2..4, &[]).unwrap();
        assert_eq!([status(gate), status(later)], [CL_SUBMITTED, CL_QUEUED]);
        assert_eq!(cl!(clSetUserEventStatus(gate, CL_RUNNING)), CL_INVALID_VALUE);
        assert_eq!(cl!(clSetUserEventStatus(later, CL_COMPLETE)), CL_INVALID_EVENT);

        let address = gate as usize;
        std::thread::spawn(move || set_status(address as cl_event, CL_COMPLETE));
        assert_eq!(queue.contents(memory), [1, 1, 2, 2]);
        assert_eq!(status(later), CL_COMPLETE);
        assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    });
}

#[test]
fn an_out_of_order_queue_passes_markers_and_stops_at_barriers() {
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), queue(cl, OUT_OF_ORDER));
        let (memory, gates) = (buffer(context, 0, 2), [0; 2].map(|_| user_event(context)));
        let held = queue.fill(memory, &[1], 0..1, &gates[..1]).unwrap();
        let marker = queue.marker(&[]).unwrap();
        assert_eq!(wait(&[queue.fill(memory, &[2], 1..2, &[]).unwrap()]), CL_SUCCESS);
        queue.barrier(&gates[1..]).unwrap();
        let behind = queue.fill(memory, &[3], 1..2, &[]).unwrap();
        assert_eq!([held, marker, behind].map(status), [CL_QUEUED; 3]);

        set_status(gates[1], CL_COMPLETE);
        assert_eq!(wait(&[behind]), CL_SUCCESS);
        let barrier = queue.barrier(&[]).unwrap();
        assert_eq!([held, marker, barrier].map(status), [CL_QUEUED; 3]);
        set_status(gates[0], CL_COMPLETE);
        assert_eq!(queue.contents(memory), [1, 3]);
        assert_eq!([held, marker, barrier].map(status), [CL_COMPLETE; 3]);
    });
}

#[test]
fn the_calls_of_opencl_1_1_still_order_commands() {
    on_each_device(|cl| {
        let (queue, gate, mut marker) =
            (queue(cl, OUT_OF_ORDER), user_event(cl.context.get()), null_mut());
        assert_eq!(cl!(clEnqueueWaitForEvents(queue.0, 1, [gate].as_mut_ptr())), CL_SUCCESS);
        assert_eq!(cl!(clEnqueueBarrier(queue.0)), CL_SUCCESS);
        assert_eq!(cl!(clEnqueueMarker(queue.0, null_mut())), CL_INVALID_VALUE);
        assert_eq!(cl!(clEnqueueMarker(queue.0, &mut marker)), CL_SUCCESS);
        assert_eq!(status(marker), CL_QUEUED);
        set_status(gate, CL_COMPLETE);
        queue.finish();
        assert_eq!(status(marker), CL_COMPLETE);
    });
}

#[test]
fn bad_wait_lists_are_refused() {
    on_each_device(|cl| {
        let (queue, event) = (queue(cl, IN_ORDER), user_event(cl.context.get()));
        assert_eq!(
            cl!(clEnqueueMarkerWithWaitList(queue.0, 1, null(), null_mut())),
            CL_INVALID_EVENT_WAIT_LIST
        );
        assert_eq!(
            cl!(clEnqueueMarkerWithWaitList(queue.0, 0, &event, null_mut())),
            CL_INVALID_EVENT_WAIT_LIST
        );
        assert_eq!(cl!(clReleaseEvent(event)), CL_SUCCESS);
        for bad in [event, null_mut(), queue.0] {
            assert_eq!(queue.marker(&[bad]), Err(CL_INVALID_EVENT_WAIT_LIST));
        }
        assert_eq!(wait(&[event]), CL_INVALID_EVENT);
    });
}

#[test]
fn failure_reaches_dependants_and_leaves_the_queue_usable() {
    on_each_device(|cl| {
        let (context, first, second) = (cl.context.get(), queue(cl, IN_ORDER), queue(cl, IN_ORDER));
        let (memory, gate) =
            (buffer_from(context, CL_MEM_COPY_HOST_PTR, &mut [7]), user_event(context));
        let direct = first.fill(memory, &[1], 0..1, &[gate]).unwrap();
        let behind = first.fill(memory, &[2], 0..1, &[]).unwrap();
        let across = second.fill(memory, &[3], 0..1, &[direct]).unwrap();
        set_status(gate, -99);
        let late = second.fill(memory, &[4], 0..1, &[gate]).unwrap();
        assert_eq!(wait(&[across]), IN_WAIT_LIST);
        assert_eq!(status(gate), -99);
        assert_eq!([direct, behind, across, late].map(status), [IN_WAIT_LIST; 4]);
        first.finish();
        assert_eq!(first.contents(memory), [7]);
    });
}

#[test]
fn a_long_chain_completes_or_fails_without_recursion() {
    on_each_device(|cl| {
        for completes in [true, false] {
            let (queue, gate) = (queue(cl, IN_ORDER), user_event(cl.context.get()));
            queue.marker(&[gate]).unwrap();
            (0..50_000).for_each(|_| assert_eq!(cl!(clEnqueueBarrier(queue.0)), CL_SUCCESS));
            let last = queue.marker(&[]).unwrap();
            if completes {
                set_status(gate, CL_COMPLETE);
            }
            assert_eq!(cl!(clReleaseEvent(gate)), CL_SUCCESS);
            assert_eq!(wait(&[last]), if completes { CL_SUCCESS } else { IN_WAIT_LIST });
        }
    });
}

#[test]
fn polling_alone_completes_a_chain_across_devices() {
    in_child(|| {
        let devices = both_devices();
        let context = context_of(&devices);
        let queues = devices.map(|device| Queue::new(context, device, IN_ORDER));
        let (memory, mut result) = (buffer(context, 0, 20), [0]);
        let mut last = queues[0].fill(memory, &[6], 0..1, &[]).unwrap();
        for step in 1..20 {
            last = queues[step % 2].copy(memory, step - 1..step, memory, step, &[last]).unwrap();
        }
        last = queues[0].read(memory, 19, &mut result, &[last]).unwrap();
        eventually(|| status(last) == CL_COMPLETE);
        assert_eq!(result, [6]);
    });
}

#[test]
fn profiles_rise_on_the_clock_of_the_timers() {
    on_each_device(|cl| {
        let (context, profiled) = (cl.context.get(), queue(cl, CL_QUEUE_PROFILING_ENABLE));
        let time = |event, stage| info!(u64, clGetEventProfilingInfo(event, stage));
        let (memory, gate) = (buffer(context, 0, 1 << 20), user_event(context));
        let (mut before, mut host, mut after) = (0, 0, 0);
        assert_eq!(
            cl!(clGetDeviceAndHostTimer(cl.device.id(), &mut before, &mut host)),
            CL_SUCCESS
        );
        let events = [
            profiled.fill(memory, &[1], 0..1 << 20, &[gate]),
            profiled.migrate(memory, CL_MIGRATE_MEM_OBJECT_HOST, &[]),
            profiled.marker(&[]),
        ]
        .map(Result::unwrap);
        assert_eq!(
            time(events[0], CL_PROFILING_COMMAND_QUEUED),
            Err(CL_PROFILING_INFO_NOT_AVAILABLE)
        );
        set_status(gate, CL_COMPLETE);
        profiled.finish();
        assert_eq!(cl!(clGetHostTimer(cl.device.id(), &mut after)), CL_SUCCESS);

        let stages = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
        let profiles = events.map(|event| {
            stages.clone().map(|stage| time(event, stage).unwrap()).collect::<Vec<_>>()
        });
        for times in &profiles {
            assert!(times.is_sorted() && before <= times[0] && times[1] <= after, "{times:?}");
        }
        assert!(profiles[0][2] < profiles[0][3], "a fill takes time");
        assert!(profiles.windows(2).all(|pair| pair[0][3] <= pair[1][2]), "{profiles:?}");

        let plain = queue(cl, IN_ORDER).marker(&[]).unwrap();
        assert_eq!(wait(&[plain]), CL_SUCCESS);
        for event in [plain, gate] {
            assert_eq!(time(event, CL_PROFILING_COMMAND_END), Err(CL_PROFILING_INFO_NOT_AVAILABLE));
        }
    });
}

#[test]
fn a_native_kernel_gets_a_copy_of_its_arguments_with_addresses() {
    #[repr(C)]
    struct Arguments {
        value: u8,
        memory: *mut c_void,
    }
    extern "C" fn store(arguments: *mut c_void) {
        // SAFETY: the driver passes the block, with the address of a buffer in it.
        unsafe {
            let arguments = &*arguments.cast::<Arguments>();
            arguments.memory.cast::<u8>().write(arguments.value);
        }
    }
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), queue(cl, IN_ORDER));
        let (memory, gate) = (buffer(context, 0, 1), user_event(context));
        let mut arguments = Arguments { value: 4, memory };
        let (block, mut place) =
            ((&raw mut arguments).cast(), (&raw const arguments.memory).cast());
        let size = size_of::<Arguments>();
        let outcome = enqueue!(
            clEnqueueNativeKernel(queue.0, Some(store), block, size, 1, &memory, &mut place),
            &[gate]
        );
        if cl.kind == DeviceKind::Vulkan {
            return assert_eq!(outcome, Err(CL_INVALID_OPERATION));
        }
        *std::hint::black_box(&mut arguments.value) = 0;
        set_status(gate, CL_COMPLETE);
        assert_eq!(queue.contents(memory), [4]);
    });
}

#[test]
fn many_threads_share_queues_and_events() {
    in_child(|| {
        let devices = both_devices();
        let context = context_of(&devices);
        let queues = devices.map(|device| Queue::new(context, device, OUT_OF_ORDER).0 as usize);
        let (context, shared) = (context as usize, buffer(context, 0, 16) as usize);
        let work = move |own: usize| {
            let (context, shared) = (context as cl_context, shared as cl_mem);
            for round in 0..40 {
                let [first, second] =
                    [0, 1].map(|step| Queue(queues[(own + round + step) % 2] as _));
                let (gate, mut result) = (user_event(context), [0]);
                let filled = first.fill(shared, &[round as u8], own..own + 1, &[gate]).unwrap();
                let read = second.read(shared, own, &mut result, &[filled]).unwrap();
                set_status(gate, CL_COMPLETE);
                assert_eq!((wait(&[read]), result), (CL_SUCCESS, [round as u8]));
                assert_eq!(
                    [gate, filled, read].map(|event| cl!(clReleaseEvent(event))),
                    [CL_SUCCESS; 3]
                );
            }
        };
        std::thread::scope(|scope| (0..16).for_each(|own| drop(scope.spawn(move || work(own)))));
    });
}
