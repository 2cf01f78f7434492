//! Shared virtual memory and device addresses: where devices work in place, and where they copy and
//! translate.

use opencl3::kernel::Kernel;
use scoria_tests::commands::*;
use scoria_tests::prelude::*;
use scoria_tests::{Argument, SharedPointer, enqueue, extension_function};

fn everywhere(body: fn(&Session)) {
    on_each_device(body);
    Child::new().env("SCORIA_VULKAN_DISABLE", "host_import").on(DeviceKind::Vulkan, body);
}

fn allocate(context: cl_context, words: usize) -> &'static mut [u64] {
    let start = cl!(clSVMAlloc(context, 0, 8 * words, 0));
    assert!(!start.is_null() && start.addr().is_multiple_of(128));
    // SAFETY: the memory is never freed, and the tests map it around each use.
    unsafe { std::slice::from_raw_parts_mut(start.cast(), words) }
}

fn mapped<T>(queue: Queue, words: &mut [u64], user: impl FnOnce(&mut [u64]) -> T) -> T {
    let (start, both) = (words.as_mut_ptr().cast(), CL_MAP_READ | CL_MAP_WRITE);
    enqueue!(clEnqueueSVMMap(queue.0, CL_TRUE, both, start, size_of_val(words)), &[]).unwrap();
    let result = user(words);
    enqueue!(clEnqueueSVMUnmap(queue.0, start), &[]).unwrap();
    result
}

fn address(word: &u64) -> u64 {
    std::ptr::from_ref(word) as u64
}

fn tell(kernel: &Kernel, name: cl_kernel_exec_info, addresses: &[u64]) {
    let (size, list) = (size_of_val(addresses), addresses.as_ptr().cast());
    assert_eq!(cl!(clSetKernelExecInfo(kernel.get(), name, size, list)), CL_SUCCESS);
}

/// Doubles each value of a list, and reverses it.
const REVERSE: &str = "
    typedef struct Node { global struct Node *next; ulong value; } Node;
    kernel void reverse(global Node *head) {
        global Node *done = 0, *node = head->next;
        while (node) {
            global Node *next = node->next;
            node->value *= 2, node->next = done;
            done = node, node = next;
        }
        head->next = done;
    }";

/// A head and so many nodes, each in an allocation of its own.
fn make_list(context: cl_context, queue: Queue, count: u64) -> Vec<&'static mut [u64]> {
    let mut nodes: Vec<_> = (0..=count).map(|_| allocate(context, 2)).collect();
    let mut next = 0;
    for (value, node) in (0..).zip(nodes.iter_mut().rev()) {
        mapped(queue, node, |node| node.copy_from_slice(&[next, value]));
        next = address(&node[0]);
    }
    nodes
}

fn values_of(queue: Queue, nodes: &mut [&mut [u64]]) -> Vec<u64> {
    let (mut values, mut next) = (Vec::new(), mapped(queue, nodes[0], |head| head[0]));
    while next != 0 {
        let node = nodes.iter_mut().find(|node| address(&node[0]) == next).unwrap();
        let [onward, value] = mapped(queue, node, |node| [node[0], node[1]]);
        values.push(value);
        next = onward;
    }
    values
}

#[test]
fn pointers_in_memory_hold_on_both_sides_whether_or_not_they_are_declared() {
    everywhere(|cl| {
        let (context, queue, kernel) =
            (cl.context.get(), Queue(cl.queue.get()), cl.kernel(REVERSE, "reverse"));
        for count in [1, 2, 37] {
            let mut nodes = make_list(context, queue, count);
            tell(&kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[]);
            cl.launch(&kernel, &[&SharedPointer(address(&nodes[0][0]))], &[1], &[]);
            assert!(values_of(queue, &mut nodes).into_iter().eq((0..count).map(|n| 2 * n)));
            let inside: Vec<_> = nodes[1..].iter().map(|node| address(&node[1])).collect();
            tell(&kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &inside);
            cl.enqueue(&kernel, &[], &[1], &[]).unwrap();
            assert!(values_of(queue, &mut nodes).into_iter().eq((0..count).rev().map(|n| 4 * n)));
        }
    });
}

#[test]
fn a_clone_reaches_the_allocations_named_to_it() {
    everywhere(|cl| {
        let source = "kernel void k(global ulong *link) { ++*(global ulong *)*link; }";
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let [link, first, second] = [(); 3].map(|()| allocate(context, 1));
        let original = cl.kernel(source, "k");
        set_arguments(&original, &[&SharedPointer(address(&link[0]))]);
        tell(&original, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[address(&first[0])]);
        let clone = Kernel::new(create!(clCloneKernel(original.get())).unwrap());
        tell(&original, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[address(&second[0])]);
        // The CTS launches its clone with the link still on `second`, which is undefined.
        for (kernel, target, value) in [(&original, second, 10), (&clone, first, 20)] {
            mapped(queue, target, |words| words[0] = value);
            mapped(queue, link, |words| words[0] = address(&target[0]));
            cl.enqueue(kernel, &[], &[1], &[]).unwrap();
            assert_eq!(mapped(queue, target, |words| words[0]), value + 1);
        }
    });
}

#[test]
fn a_list_passes_between_the_devices_of_one_context() {
    Child::new().env("SCORIA_VULKAN_DISABLE", "host_import").run(|| {
        let devices = both_devices();
        let context =
            opencl3::context::Context::from_devices(&devices, &[], None, null_mut()).unwrap();
        let program =
            opencl3::program::Program::create_and_build_from_source(&context, REVERSE, "");
        let kernel = Kernel::create(&program.unwrap(), "reverse").unwrap();
        let queues = devices.map(|device| Queue::new(context.get(), device, IN_ORDER));
        let mut nodes = make_list(context.get(), queues[1], 5);
        set_arguments(&kernel, &[&SharedPointer(address(&nodes[0][0]))]);
        let mut last = queues[1].marker(&[]).unwrap();
        for queue in [queues[0], queues[1], queues[0], queues[1]] {
            last = enqueue!(clEnqueueTask(queue.0, kernel.get()), &[last]).unwrap();
        }
        assert_eq!(wait(&[last]), CL_SUCCESS);
        assert_eq!(values_of(queues[0], &mut nodes), [64, 48, 32, 16, 0]);
    });
}

#[test]
fn a_kernel_sees_the_hosts_addresses_from_anywhere_in_an_allocation_to_its_end() {
    everywhere(|cl| {
        let source = "
            typedef struct { global ulong *begin, *end; } Span;
            kernel void k(global ulong *middle, Span span, global ulong *out) {
                for (global ulong *p = span.begin; p != span.end; p++) *p += middle[-3];
                out[0] = (ulong)middle, out[1] = (ulong)(span.end - 1), out[2] = span.end - span.begin;
                out[3] = *(global ulong *)((ulong)middle - 16), out[4] = span.begin == middle;
            }";
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        // Allocators lay blocks of this size end to end.
        let [small, other, _] = [(); 3].map(|()| allocate(context, 32));
        mapped(queue, small, |words| words.iter_mut().zip(10..).for_each(|(it, n)| *it = n));
        mapped(queue, other, |words| words.fill(1));
        let (middle, begin, out) = (address(&small[3]), address(&other[0]), cl.zeroed::<u64>(5));
        let arguments: [&dyn Argument; 3] = [&SharedPointer(middle), &[begin, begin + 256], &out];
        cl.launch(&cl.kernel(source, "k"), &arguments, &[1], &[]);
        assert_eq!(cl.read(&out), [middle, begin + 248, 32, 11, 0]);
        assert_eq!(mapped(queue, other, |words| words.to_vec()), [11; 32]);
    });
}

#[test]
fn copies_fills_and_buffers_work_on_the_same_bytes() {
    everywhere(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let (words, mut host) = (allocate(context, 8), [1u64, 2, 3, 4, 0, 0, 0, 0]);
        let (shared, own) = (words.as_mut_ptr(), host.as_mut_ptr());
        let copy = |to: *mut u64, from: *mut u64, count: usize| {
            enqueue!(clEnqueueSVMMemcpy(queue.0, CL_TRUE, to.cast(), from.cast(), 8 * count), &[])
                .map(drop)
        };
        copy(shared, own, 4).unwrap();
        copy(shared.wrapping_add(4), shared, 4).unwrap();
        let (last, nine) = (shared.wrapping_add(7).cast(), std::ptr::from_ref(&9u64).cast());
        enqueue!(clEnqueueSVMMemFill(queue.0, last, nine, 8, 8), &[]).unwrap();

        let over = create!(clCreateBuffer(
            context,
            CL_MEM_USE_HOST_PTR,
            16,
            shared.wrapping_add(1).cast()
        ))
        .unwrap();
        assert_eq!(info!(cl_bool, clGetMemObjectInfo(over, CL_MEM_USES_SVM_POINTER)), Ok(CL_TRUE));
        assert_eq!(info!(usize, clGetMemObjectInfo(over, CL_MEM_OFFSET)), Ok(0));
        let kernel =
            cl.kernel("kernel void k(global ulong *x) { x[get_global_id(0)] *= 10; }", "k");
        // The third word is beyond the buffer, but within the allocation.
        cl.launch(&kernel, &[&over], &[3], &[]);
        copy(own, shared, 8).unwrap();
        assert_eq!(host, [1, 20, 30, 40, 1, 2, 3, 9]);

        assert_eq!(copy(shared.wrapping_add(1), shared, 2), Err(CL_MEM_COPY_OVERLAP));
        assert_eq!(copy(own, shared.wrapping_add(1), 8), Err(CL_INVALID_VALUE));
        assert!(last_message().contains("leave their allocation"));
        for (flags, size, alignment) in
            [(0, 0, 0), (0, usize::MAX, 0), (0, 8, 3), (CL_MEM_SVM_ATOMICS, 8, 0)]
        {
            assert!(cl!(clSVMAlloc(context, flags, size, alignment)).is_null());
            assert!(last_message().starts_with("clSVMAlloc"));
        }
    });
}

#[test]
fn memory_that_is_freed_in_use_lasts_and_is_then_refused() {
    everywhere(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let kernel = cl.kernel("kernel void k(global ulong *x, global ulong *y) { *y = *x; }", "k");
        let (word, out, gate) = (allocate(context, 1), cl.zeroed::<u64>(1), user_event(context));
        mapped(queue, word, |word| word[0] = 7);
        queue.marker(&[gate]).unwrap();
        cl.launch(&kernel, &[&SharedPointer(address(&word[0])), &out], &[1], &[]);
        cl!(clSVMFree(context, word.as_mut_ptr().cast()));
        set_status(gate, CL_COMPLETE);
        assert_eq!(cl.read(&out), [7]);

        cl!(clSVMFree(context, word.as_mut_ptr().cast()));
        assert!(last_message().contains("is not an allocation"));
        if cl.kind == DeviceKind::Vulkan {
            assert_eq!(cl.enqueue(&kernel, &[], &[1], &[]).err(), Some(CL_INVALID_KERNEL_ARGS));
        }
    });
}

#[test]
fn the_cpu_shares_any_memory_while_a_kernel_runs() {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    Child::new().on(DeviceKind::Cpu, |cl| {
        let source = "kernel void k(global atomic_uint *turn) {
            for (uint n = 1; n < 9; n += 2) {
                while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_devices) != n) {}
                atomic_store_explicit(turn, n + 1, memory_order_release, memory_scope_all_devices);
            }
        }";
        let (kernel, turn) = (Kernel::create(&cl.build(source, "-cl-std=CL3.0"), "k").unwrap(), AtomicU32::new(0));
        let event = cl.launch(&kernel, &[&SharedPointer(turn.as_ptr() as u64)], &[1], &[]);
        for n in [0, 2, 4, 6] {
            eventually(|| turn.compare_exchange(n, n + 1, SeqCst, SeqCst).is_ok());
        }
        event.wait().unwrap();
        assert_eq!(turn.into_inner(), 8);
    });
}

#[test]
fn buffers_with_device_addresses_are_reached_through_memory() {
    everywhere(|cl| {
        let (context, queue) = (cl.context.get(), Queue(cl.queue.get()));
        let pinned = |words: &[u64]| {
            let (properties, host) =
                ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], words.as_ptr().cast_mut().cast());
            let (flags, size) = (CL_MEM_COPY_HOST_PTR, size_of_val(words));
            let memory = create!(clCreateBufferWithProperties(
                context,
                properties.as_ptr(),
                flags,
                size,
                host
            ))
            .unwrap();
            (memory, info!(u64, clGetMemObjectInfo(memory, CL_MEM_DEVICE_ADDRESS_EXT)).unwrap())
        };
        let (node, at) = pinned(&[0, 21]);
        let (_, head) = pinned(&[0, 0, at, 0]);
        let kernel = cl.kernel(REVERSE, "reverse");
        // SAFETY: the function of that name has this type.
        let set: extern "C" fn(cl_kernel, cl_uint, u64) -> cl_int =
            unsafe { std::mem::transmute(extension_function("clSetKernelArgDevicePointerEXT")) };
        assert_eq!(set(kernel.get(), 0, head + 16), CL_SUCCESS);
        tell(&kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[at]);
        cl.enqueue(&kernel, &[], &[1], &[]).unwrap();
        assert_eq!(queue.contents(node)[8], 42);
        let (properties, shared) =
            ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], allocate(context, 2));
        let (list, host) = (properties.as_ptr(), shared.as_mut_ptr().cast());
        let over =
            create!(clCreateBufferWithProperties(context, list, CL_MEM_USE_HOST_PTR, 16, host));
        assert_eq!(
            info!(u64, clGetMemObjectInfo(over.unwrap(), CL_MEM_DEVICE_ADDRESS_EXT)),
            Ok(host as u64)
        );
        let plain =
            info!(u64, clGetMemObjectInfo(buffer(context, 0, 4), CL_MEM_DEVICE_ADDRESS_EXT));
        assert_eq!(plain, Err(CL_INVALID_OPERATION));
    });
}
