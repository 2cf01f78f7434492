//! Reads, writes, copies, fills and maps on one device.

use scoria_tests::commands::*;
use scoria_tests::enqueue;
use scoria_tests::prelude::*;

/// An origin, a row pitch and a slice pitch.
type Side = ([usize; 3], usize, usize);

fn counting(cl: &Session, size: u8) -> cl_mem {
    buffer_from(cl.context.get(), CL_MEM_COPY_HOST_PTR, &mut (0..size).collect::<Vec<_>>())
}

fn copy_rectangle(
    queue: Queue,
    buffers: [cl_mem; 2],
    from: Side,
    to: Side,
    extent: [usize; 3],
) -> Made {
    let [source, destination] = buffers;
    let (a, b, extent) = (from.0.as_ptr(), to.0.as_ptr(), extent.as_ptr());
    enqueue!(
        clEnqueueCopyBufferRect(
            queue.0,
            source,
            destination,
            a,
            b,
            extent,
            from.1,
            from.2,
            to.1,
            to.2
        ),
        &[]
    )
}

#[test]
fn ranges_are_checked_without_overflow() {
    on_each_device(|cl| {
        let (queue, memory, mut data) = (Queue(cl.queue.get()), counting(cl, 16), [0; 4]);
        for offset in [13, usize::MAX - 1] {
            assert_eq!(queue.read(memory, offset, &mut data, &[]), Err(CL_INVALID_VALUE));
            assert_eq!(queue.write(memory, offset, &data, &[]), Err(CL_INVALID_VALUE));
            assert_eq!(queue.copy(memory, 0..4, memory, offset, &[]), Err(CL_INVALID_VALUE));
        }
        assert_eq!(
            enqueue!(clEnqueueReadBuffer(queue.0, memory, 0, 0, 4, null_mut()), &[]),
            Err(CL_INVALID_VALUE)
        );
        assert_eq!(wait(&[queue.read(memory, 16, &mut [], &[]).unwrap()]), CL_SUCCESS);

        let (buffers, tight, huge) = ([memory, counting(cl, 16)], ([0; 3], 0, 0), usize::MAX);
        for (from, extent) in [
            (tight, [4, 0, 1]),
            (tight, [huge; 3]),
            (([huge; 3], 0, 0), [2; 3]),
            (([0; 3], 1, 0), [2, 1, 1]),
            (([0; 3], 2, 5), [2; 3]),
            (([0; 3], 1 << 63, 0), [1, 3, 1]),
            (([1, 0, 0], 0, 0), [4, 2, 2]),
        ] {
            assert_eq!(
                copy_rectangle(queue, buffers, from, tight, extent),
                Err(CL_INVALID_VALUE),
                "{from:?}"
            );
        }
    });
}

#[test]
fn a_fill_repeats_each_size_of_pattern() {
    on_each_device(|cl| {
        let queue = Queue(cl.queue.get());
        for length in (0..8).map(|power| 1 << power) {
            let memory =
                buffer_from(cl.context.get(), CL_MEM_COPY_HOST_PTR, &mut vec![0; 5 * length]);
            let (pattern, zeros): (Vec<u8>, _) = ((1..=length as u8).collect(), vec![0; length]);
            queue.fill(memory, &pattern, length..4 * length, &[]).unwrap();
            assert_eq!(queue.contents(memory), [zeros.clone(), pattern.repeat(3), zeros].concat());
        }
        let memory = counting(cl, 24);
        for (length, bytes) in [(3, 0..6), (0, 0..4), (4, 2..6), (4, 0..6)] {
            assert_eq!(queue.fill(memory, &vec![0; length], bytes, &[]), Err(CL_INVALID_VALUE));
        }
    });
}

#[test]
fn rectangles_move_between_different_pitches() {
    on_each_device(|cl| {
        let (queue, memory, mut host) = (Queue(cl.queue.get()), counting(cl, 32), [0u8; 12]);
        let (origin, host_origin, extent) = ([1, 1, 0], [1, 0, 0], [2usize; 3]);
        let (a, b, extent, data) =
            (origin.as_ptr(), host_origin.as_ptr(), extent.as_ptr(), host.as_mut_ptr().cast());
        enqueue!(
            clEnqueueReadBufferRect(queue.0, memory, CL_TRUE, a, b, extent, 4, 16, 3, 0, data),
            &[]
        )
        .unwrap();
        assert_eq!(host, [0, 5, 6, 0, 9, 10, 0, 21, 22, 0, 25, 26]);

        let other = counting(cl, 12);
        enqueue!(
            clEnqueueWriteBufferRect(queue.0, other, CL_TRUE, a, b, extent, 0, 0, 3, 0, data),
            &[]
        )
        .unwrap();
        assert_eq!(queue.contents(other), [0, 1, 2, 5, 6, 9, 10, 21, 22, 25, 26, 11]);
    });
}

#[test]
fn a_copy_may_interleave_with_itself_but_not_overlap() {
    on_each_device(|cl| {
        let (queue, memory) = (Queue(cl.queue.get()), counting(cl, 8));
        let columns =
            |x| copy_rectangle(queue, [memory; 2], ([0; 3], 4, 0), ([x, 0, 0], 4, 0), [2, 2, 1]);
        assert_eq!(columns(1), Err(CL_MEM_COPY_OVERLAP));
        columns(2).unwrap();
        assert_eq!(queue.contents(memory), [0, 1, 0, 1, 4, 5, 4, 5]);

        let part = sub_buffer(memory, 0, 0..4).unwrap();
        assert_eq!(queue.copy(memory, 0..4, memory, 3, &[]), Err(CL_MEM_COPY_OVERLAP));
        assert_eq!(queue.copy(part, 0..4, memory, 3, &[]), Err(CL_MEM_COPY_OVERLAP));
        assert!(queue.copy(part, 0..4, memory, 4, &[]).is_ok());
        queue.finish();
    });
}

/// The CTS's `bufferreadwriterect` expects such a copy to run, as it checks with other pitches.
#[test]
fn overlap_is_judged_by_the_default_pitches() {
    on_each_device(|cl| {
        let (queue, memory) = (Queue(cl.queue.get()), counting(cl, 16));
        let columns = |pitch| {
            copy_rectangle(queue, [memory; 2], ([0; 3], pitch, 0), ([2, 0, 0], pitch, 0), [2, 2, 1])
        };
        assert_eq!(columns(0), Err(CL_MEM_COPY_OVERLAP));
        columns(4).unwrap();
        queue.finish();
    });
}

#[test]
fn host_access_flags_limit_transfers_and_maps() {
    on_each_device(|cl| {
        let queue = Queue(cl.queue.get());
        for (flags, reads, writes) in [
            (CL_MEM_HOST_READ_ONLY, true, false),
            (CL_MEM_HOST_WRITE_ONLY, false, true),
            (CL_MEM_HOST_NO_ACCESS, false, false),
        ] {
            let (memory, mut data) = (buffer(cl.context.get(), flags, 4), [0; 4]);
            let refusal = |allowed: bool| (!allowed).then_some(CL_INVALID_OPERATION);
            assert_eq!(queue.fill(memory, &[1], 0..4, &[]).err(), None);
            assert_eq!(queue.read(memory, 0, &mut data, &[]).err(), refusal(reads));
            assert_eq!(queue.write(memory, 0, &data, &[]).err(), refusal(writes));
            assert_eq!(queue.map(memory, CL_MAP_READ, 0..4, &[]).err(), refusal(reads));
            assert_eq!(
                queue.map(memory, CL_MAP_WRITE_INVALIDATE_REGION, 0..4, &[]).err(),
                refusal(writes)
            );
            queue.finish();
        }
    });
}

#[test]
fn maps_are_counted_and_carry_writes_back() {
    on_each_device(|cl| {
        let (queue, memory) = (Queue(cl.queue.get()), counting(cl, 8));
        let count = || info!(u32, clGetMemObjectInfo(memory, CL_MEM_MAP_COUNT)).unwrap();
        let read = queue.map(memory, CL_MAP_READ, 0..2, &[]).unwrap();
        let changed = queue.map(memory, CL_MAP_WRITE, 2..5, &[]).unwrap();
        let replaced = queue.map(memory, CL_MAP_WRITE_INVALIDATE_REGION, 6..8, &[]).unwrap();
        assert_eq!((&*read, &*changed, count()), (&[0, 1][..], &[2, 3, 4][..], 3));
        changed[1] = 30;
        replaced.fill(60);
        assert_eq!(queue.unmap(memory, &mut read[1..]), Err(CL_INVALID_VALUE));
        for mapped in [read, changed, replaced] {
            queue.unmap(memory, mapped).unwrap();
            assert_eq!(queue.unmap(memory, mapped), Err(CL_INVALID_VALUE));
        }
        assert_eq!(queue.contents(memory), [0, 1, 2, 30, 4, 5, 60, 60]);

        let both = CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION;
        assert_eq!(queue.map(memory, both, 0..1, &[]), Err(CL_INVALID_VALUE));
        assert_eq!(queue.map(memory, CL_MAP_READ, 0..0, &[]), Err(CL_INVALID_VALUE));
        let failed = user_event(cl.context.get());
        set_status(failed, -1);
        let outcome = queue.map(memory, CL_MAP_READ, 0..1, &[failed]);
        assert_eq!((outcome, count()), (Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), 0));
    });
}

#[test]
fn used_host_memory_is_where_maps_and_reads_in_place_land() {
    on_each_device(|cl| {
        let (queue, mut host) = (Queue(cl.queue.get()), vec![1; 4]);
        let memory = buffer_from(cl.context.get(), CL_MEM_USE_HOST_PTR, &mut host);
        wait(&[queue.fill(memory, &[2], 0..4, &[]).unwrap()]);
        if cl.kind == DeviceKind::Cpu {
            assert_eq!(host, [2; 4], "the CPU device works in place");
        }
        let mapped = queue.map(memory, CL_MAP_READ, 1..3, &[]).unwrap();
        assert_eq!((mapped.as_ptr(), &*mapped), (host[1..].as_ptr(), &[2; 2][..]));
        queue.unmap(memory, mapped).unwrap();

        queue.fill(memory, &[3], 0..4, &[]).unwrap();
        wait(&[queue.read(memory, 0, &mut host, &[]).unwrap()]);
        assert_eq!(host, [3; 4]);
    });
}

#[test]
fn a_blocking_write_frees_its_source_and_ends_earlier_commands() {
    on_each_device(|cl| {
        let (queue, memory) = (Queue(cl.queue.get()), counting(cl, 4));
        let write = |offset, value: u8| {
            let mut source = [value];
            let host = source.as_ptr().cast();
            let event =
                enqueue!(clEnqueueWriteBuffer(queue.0, memory, CL_TRUE, offset, 1, host), &[]);
            std::hint::black_box(&mut source).fill(0);
            assert_eq!(event.map(status), Ok(CL_COMPLETE));
        };
        let mut between = vec![0; 4];
        write(0, 10);
        write(1, 11);
        queue.read(memory, 0, &mut between, &[]).unwrap();
        write(2, 12);
        assert_eq!(between, [10, 11, 2, 3]);
        write(3, 13);
        let other = Queue::new(cl.context.get(), cl.device.id(), IN_ORDER);
        assert_eq!(other.contents(memory), [10, 11, 12, 13]);
    });
}
