//! Buffers in host memory are not copied by a device that shares it.

use scoria_tests::commands::*;
use scoria_tests::prelude::*;
use scoria_tests::{Argument, enqueue};

#[repr(align(128))]
struct Aligned([u8; 256]);

/// Whether a kernel and the host see each other's writes with no map between them.
fn works_in_place(cl: &Session, flags: cl_mem_flags) -> bool {
    let (queue, mut host) = (Queue(cl.queue.get()), Aligned([1; 256]));
    let memory = buffer_from(cl.context.get(), flags, &mut host.0);
    let kernel = cl.kernel("kernel void add(global uchar *x) { x[0] += x[1]; }", "add");
    assert_eq!(memory.set(&kernel, 0), CL_SUCCESS);
    let add = || {
        enqueue!(clEnqueueNDRangeKernel(queue.0, kernel.get(), 1, null(), &1, null()), &[])
            .unwrap();
        queue.finish();
    };
    add();
    let mapped = queue.map(memory, CL_MAP_READ, 0..2, &[]).unwrap();
    assert_eq!(mapped, [2, 1]);
    let bytes = mapped.as_mut_ptr();
    wait(&[queue.unmap(memory, mapped).unwrap()]);
    // SAFETY: Scoria keeps the host's copy for as long as the buffer, and the queue is idle.
    unsafe { bytes.add(1).write(5) };
    add();
    // SAFETY: as above.
    unsafe { bytes.read() == 7 }
}

const FLAGS: [cl_mem_flags; 2] =
    [CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR];

#[test]
#[cfg_attr(windows, ignore = "Wine's Vulkan imports no memory")]
fn a_device_with_unified_memory_works_in_place() {
    on_each_device(|cl| {
        let unified =
            info!(cl_bool, clGetDeviceInfo(cl.device.id(), CL_DEVICE_HOST_UNIFIED_MEMORY));
        assert_eq!(FLAGS.map(|flags| works_in_place(cl, flags)), [unified == Ok(CL_TRUE); 2]);
    });
}

#[test]
fn a_gpu_that_imports_nothing_copies() {
    Child::new().env("SCORIA_VULKAN_DISABLE", "host_import").on(DeviceKind::Vulkan, |cl| {
        assert_eq!(FLAGS.map(|flags| works_in_place(cl, flags)), [false; 2]);
    });
}
