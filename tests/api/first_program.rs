//! The calls of a newcomer's first program.

use scoria_tests::prelude::*;

#[test]
fn a_kernel_scales_a_buffer() {
    on_each_device(|cl| {
        let source = "kernel void scale(global int *x, int by) { x[get_global_id(0)] *= by; }";
        let numbers = cl.buffer(&[1, 2, 3, 4]);
        cl.launch(&cl.kernel(source, "scale"), &[&numbers, &10], &[4], &[]);
        assert_eq!(cl.read(&numbers), [10, 20, 30, 40]);
    });
}

#[test]
fn a_buffer_knows_its_size_and_cannot_be_empty() {
    on_each_device(|cl| {
        let create = |size| create!(clCreateBuffer(cl.context.get(), 0, size, null_mut()));
        assert_eq!(create(0), Err(CL_INVALID_BUFFER_SIZE));
        let buffer = create(64).unwrap();
        assert_eq!(info!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE)), Ok(64));
        assert_eq!(cl!(clReleaseMemObject(buffer)), CL_SUCCESS);
    });
}
