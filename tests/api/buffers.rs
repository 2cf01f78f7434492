//! Making buffers and sub-buffers, their queries and their end.

use std::sync::Mutex;

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

fn alignment(cl: &Session) -> usize {
    cl.device.mem_base_addr_align().unwrap() as usize / 8
}

#[test]
fn bad_buffers_are_refused() {
    on_each_device(|cl| {
        let (context, mut bytes) = (cl.context.get(), [0u8; 4]);
        let host = bytes.as_mut_ptr().cast();
        for (flags, size, host, code) in [
            (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut(), CL_INVALID_VALUE),
            (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, null_mut(), CL_INVALID_VALUE),
            (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, CL_INVALID_VALUE),
            (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, host, CL_INVALID_VALUE),
            (1 << 40, 4, null_mut(), CL_INVALID_VALUE),
            (CL_MEM_USE_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
            (CL_MEM_ALLOC_HOST_PTR, 4, host, CL_INVALID_HOST_PTR),
            (CL_MEM_COPY_HOST_PTR, usize::MAX, host, CL_INVALID_BUFFER_SIZE),
        ] {
            assert_eq!(
                create!(clCreateBuffer(context, flags, size, host)),
                Err(code),
                "{flags:#x}"
            );
        }
        let with = |list: &[u64]| {
            create!(clCreateBufferWithProperties(context, list.as_ptr(), 0, 4, null_mut()))
        };
        assert_eq!(with(&[0x7777, 1, 0]), Err(CL_INVALID_PROPERTY));
        assert_eq!(
            info!(Vec<u64>, clGetMemObjectInfo(with(&[0]).unwrap(), CL_MEM_PROPERTIES)),
            Ok(vec![0])
        );
    });
}

#[test]
fn initial_contents_arrive_at_any_size_and_alignment() {
    on_each_device(|cl| {
        let queue = Queue(cl.queue.get());
        for size in [1, 4097, (2 << 20) + 3] {
            let expected: Vec<_> = (0..size).map(|index| (index % 251) as u8).collect();
            for flags in [
                CL_MEM_USE_HOST_PTR,
                CL_MEM_COPY_HOST_PTR,
                CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            ] {
                let mut host = [&[0], &expected[..]].concat();
                let memory = buffer_from(cl.context.get(), flags, &mut host[1..]);
                if flags != CL_MEM_USE_HOST_PTR {
                    host.fill(0);
                }
                assert!(queue.contents(memory) == expected, "{size} bytes with {flags:#x}");
            }
        }
    });
}

#[test]
fn a_sub_buffer_inherits_from_its_parent_and_may_only_narrow() {
    on_each_device(|cl| {
        let (origin, mut host) = (alignment(cl), vec![0; 4 * alignment(cl)]);
        let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_USE_HOST_PTR;
        let parent = buffer_from(cl.context.get(), flags, &mut host);
        let part = sub_buffer(parent, 0, origin..origin + 5).unwrap();
        let query = |name| info!(usize, clGetMemObjectInfo(part, name)).unwrap();
        assert_eq!(query(CL_MEM_FLAGS), flags as usize);
        assert_eq!([query(CL_MEM_OFFSET), query(CL_MEM_SIZE)], [origin, 5]);
        assert_eq!(query(CL_MEM_HOST_PTR), host[origin..].as_ptr() as usize);
        assert_eq!(query(CL_MEM_ASSOCIATED_MEMOBJECT), parent as usize);
        assert_eq!(query(CL_MEM_CONTEXT), cl.context.get() as usize);

        assert!(sub_buffer(parent, CL_MEM_HOST_NO_ACCESS, 0..1).is_ok());
        for wider in
            [CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_USE_HOST_PTR]
        {
            assert_eq!(sub_buffer(parent, wider, 0..1), Err(CL_INVALID_VALUE));
        }
        assert_eq!(sub_buffer(parent, 0, origin..usize::MAX), Err(CL_INVALID_VALUE));
        assert_eq!(sub_buffer(parent, 0, 0..0), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(sub_buffer(parent, 0, 1..2), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
        assert_eq!(sub_buffer(part, 0, 0..1), Err(CL_INVALID_MEM_OBJECT));
    });
}

#[test]
fn queries_suit_real_clients() {
    on_each_device(|cl| {
        let memory = buffer(cl.context.get(), CL_MEM_WRITE_ONLY, 24);
        let (mut room, mut size) = ([u32::MAX; 4], 0);
        let place = room.as_mut_ptr().cast();
        assert_eq!(cl!(clGetMemObjectInfo(memory, CL_MEM_TYPE, 16, place, &mut size)), CL_SUCCESS);
        assert_eq!((room, size), ([CL_MEM_OBJECT_BUFFER, u32::MAX, u32::MAX, u32::MAX], 4));
        assert_eq!(
            cl!(clGetMemObjectInfo(memory, CL_MEM_SIZE, 4, place, null_mut())),
            CL_INVALID_VALUE
        );
        assert_eq!(info!(u64, clGetMemObjectInfo(memory, CL_MEM_FLAGS)), Ok(CL_MEM_WRITE_ONLY));
        assert_eq!(info!(usize, clGetMemObjectInfo(memory, CL_MEM_HOST_PTR)), Ok(0));
        assert_eq!(info!(usize, clGetMemObjectInfo(memory, 0x4098)), Err(CL_INVALID_VALUE));
        assert_eq!(
            info!(usize, clGetMemObjectInfo(cl.queue.get(), CL_MEM_SIZE)),
            Err(CL_INVALID_MEM_OBJECT)
        );
    });
}

#[test]
fn the_count_is_the_applications_own_and_a_released_handle_is_invalid() {
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let (memory, kept, gate) =
            (buffer(context, 0, 4), buffer(context, 0, 4), user_event(context));
        queue.fill(memory, &[5], 0..4, &[gate]).unwrap();
        queue.copy(memory, 0..4, kept, 0, &[]).unwrap();
        let part = sub_buffer(memory, 0, 0..1).unwrap();
        assert_eq!(cl!(clRetainMemObject(memory)), CL_SUCCESS);
        assert_eq!(info!(u32, clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT)), Ok(2));
        assert_eq!(
            [0; 3].map(|_| cl!(clReleaseMemObject(memory))),
            [CL_SUCCESS, CL_SUCCESS, CL_INVALID_MEM_OBJECT]
        );

        // The sub-buffer still leads to its parent.
        assert_eq!(info!(usize, clGetMemObjectInfo(memory, CL_MEM_SIZE)), Ok(4));
        assert_eq!(cl!(clReleaseMemObject(part)), CL_SUCCESS);
        for _ in 0..500 {
            assert_eq!(
                info!(usize, clGetMemObjectInfo(memory, CL_MEM_SIZE)),
                Err(CL_INVALID_MEM_OBJECT)
            );
            assert_eq!(cl!(clReleaseMemObject(buffer(context, 0, 4))), CL_SUCCESS);
        }
        let mut not_a_handle = [0u8; 64];
        assert_eq!(
            queue.fill(not_a_handle.as_mut_ptr().cast(), &[0], 0..1, &[]),
            Err(CL_INVALID_MEM_OBJECT)
        );
        set_status(gate, CL_COMPLETE);
        assert_eq!(queue.contents(kept), [5; 4]);
    });
}

#[test]
fn destructors_run_in_reverse_once_the_commands_are_done() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_mem, data: *mut c_void) {
        CALLS.lock().unwrap().push(data as usize);
    }
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        for waits in [vec![], vec![user_event(context)]] {
            let memory = buffer(context, 0, 1 << 20);
            for order in [10, 20] {
                assert_eq!(
                    cl!(clSetMemObjectDestructorCallback(memory, Some(note), order as _)),
                    CL_SUCCESS
                );
            }
            queue.fill(memory, &[1], 0..1 << 20, &waits).unwrap();
            assert_eq!(cl!(clReleaseMemObject(memory)), CL_SUCCESS);
            for gate in waits {
                assert!(CALLS.lock().unwrap().is_empty());
                set_status(gate, CL_COMPLETE);
            }
            eventually(|| *CALLS.lock().unwrap() == [20, 10]);
            CALLS.lock().unwrap().clear();
        }
    });
}
