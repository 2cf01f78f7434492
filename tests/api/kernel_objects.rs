//! Kernel objects, their arguments and their launches.

use opencl3::kernel::Kernel;
use scoria_tests::prelude::*;

const MIXED: &str = "
    kernel void k(global long *restrict out, char a, local volatile uchar *b, constant int *c,
                  local long4 *d, float3 e) {
        local int own[3];
        size_t i = get_local_id(0);
        own[i] = 100, b[i] = 10, d[i] = 1000;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = a + b[2 - i] + own[2 - i] + d[2 - i].w + (long)e.z + (c ? *c : 0) + (size_t)d % 32;
    }";

#[test]
fn arguments_of_every_kind_arrive_and_are_cloned() {
    on_each_device(|cl| {
        let (kernel, out) = (cl.kernel(MIXED, "k"), cl.zeroed::<i64>(3));
        let (none, e) = (null_mut::<c_void>(), [0.0_f32, 0.0, 20_000.0, 0.0]);
        set_arguments(&kernel, &[&out, &1_i8, &Local(3), &none, &Local(96), &e]);
        let clone = Kernel::new(create!(clCloneKernel(kernel.get())).unwrap());

        cl.launch(&kernel, &[&out, &2_i8, &Local(3), &cl.buffer(&[300_000])], &[3], &[3]);
        assert_eq!(cl.read(&out), [321_112; 3]);
        cl.enqueue(&clone, &[], &[3], &[3]).unwrap();
        assert_eq!(cl.read(&out), [21_111; 3]);
        // The kernel did not keep the buffer that was released.
        assert_eq!(cl.enqueue(&kernel, &[], &[3], &[3]).err(), Some(CL_INVALID_KERNEL_ARGS));
    });
}

#[test]
fn wrong_arguments_are_refused() {
    on_each_device(|cl| {
        let kernel = cl.kernel(MIXED, "k");
        let set = |index, size, value: Option<&*mut c_void>| {
            let value = value.map_or(null(), |value| std::ptr::from_ref(value).cast());
            cl!(clSetKernelArg(kernel.get(), index, size, value))
        };
        let (ours, foreign) = (cl.zeroed::<u8>(8), Session::open(cl.kind).zeroed::<u8>(8));
        assert_eq!(set(6, 8, Some(&ours.get())), CL_INVALID_ARG_INDEX);
        assert_eq!(set(0, 4, Some(&ours.get())), CL_INVALID_ARG_SIZE);
        assert_eq!(set(0, 8, Some(&kernel.get())), CL_INVALID_MEM_OBJECT);
        assert_eq!(set(0, 8, Some(&foreign.get())), CL_INVALID_CONTEXT);
        assert_eq!(set(1, 8, Some(&ours.get())), CL_INVALID_ARG_SIZE);
        assert_eq!(set(1, 1, None), CL_INVALID_ARG_VALUE);
        assert_eq!(set(2, 8, Some(&ours.get())), CL_INVALID_ARG_VALUE);
        assert_eq!(cl.enqueue(&kernel, &[], &[3], &[3]).err(), Some(CL_INVALID_KERNEL_ARGS));

        let huge = Local(usize::MAX);
        set_arguments(&kernel, &[&ours, &1_i8, &huge, &ours, &huge, &[0_f32; 4]]);
        assert_eq!(cl.enqueue(&kernel, &[], &[3], &[3]).err(), Some(CL_OUT_OF_RESOURCES));
    });
}

#[test]
fn a_kernel_describes_itself() {
    on_each_device(|cl| {
        let kernel = Kernel::create(&cl.build(MIXED, "-cl-kernel-arg-info"), "k").unwrap();
        assert_eq!((kernel.function_name().unwrap(), kernel.num_args().unwrap()), ("k".into(), 6));
        let described = [0, 2, 3, 5].map(|index| {
            let (name, type_name) = (kernel.get_arg_name(index), kernel.get_arg_type_name(index));
            (
                format!("{} {}", type_name.unwrap(), name.unwrap()),
                kernel.get_arg_address_qualifier(index).unwrap(),
                kernel.get_arg_type_qualifier(index).unwrap() as cl_uint,
            )
        });
        let expected = [
            ("long* out".into(), CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_RESTRICT),
            ("uchar* b".into(), CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE),
            ("int* c".into(), CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST),
            ("float3 e".into(), CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
        ];
        assert_eq!(described, expected);

        let local_bytes = || kernel.get_local_mem_size(null_mut()).unwrap();
        assert!((12..=32).contains(&local_bytes()));
        cl!(clSetKernelArg(kernel.get(), 4, 960, null()));
        assert!((972..=1100).contains(&local_bytes()));
        // The program lives on in its kernel.
        let program = kernel.program().unwrap();
        assert_eq!(info!(usize, clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS)), Ok(1));
    });
}

#[test]
fn wrong_ranges_are_refused_and_empty_ones_do_nothing() {
    on_each_device(|cl| {
        let program = cl.build(
            "kernel void any(global int *x) { *x = 1; }
             __attribute__((reqd_work_group_size(4, 2, 1)))
             kernel void fixed(global int *x) { *x = get_local_size(0) * get_local_size(1); }",
            "",
        );
        let [any, fixed] = ["any", "fixed"].map(|name| Kernel::create(&program, name).unwrap());
        let out = cl.zeroed::<i32>(1);
        [&any, &fixed].into_iter().for_each(|kernel| set_arguments(kernel, &[&out]));
        let error = |kernel, offset: &[_], global: &[_], local: &[_]| {
            cl.enqueue(kernel, offset, global, local).err().unwrap_or(CL_SUCCESS)
        };
        let most = cl.device.max_work_group_size().unwrap();
        assert_eq!(error(&any, &[], &[], &[]), CL_INVALID_WORK_DIMENSION);
        assert_eq!(error(&any, &[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
        assert_eq!(error(&any, &[usize::MAX], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
        assert_eq!(error(&any, &[], &[1 << 40; 3], &[]), CL_INVALID_GLOBAL_WORK_SIZE);
        assert_eq!(error(&any, &[], &[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(error(&any, &[], &[10], &[0]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(error(&any, &[], &[most, 2], &[most, 2]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(error(&any, &[], &[1 << 33], &[1 << 33]), CL_INVALID_WORK_ITEM_SIZE);
        assert_eq!(error(&fixed, &[], &[8, 8], &[2, 4]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(error(&fixed, &[], &[6, 8], &[]), CL_INVALID_WORK_GROUP_SIZE);

        cl.enqueue(&any, &[], &[4, 0], &[]).unwrap().wait().unwrap();
        assert_eq!(cl.read(&out), [0]);
        assert_eq!(error(&fixed, &[], &[8, 8], &[]), CL_SUCCESS);
        assert_eq!(cl.read(&out), [8]);
    });
}

#[test]
fn the_last_groups_may_be_smaller() {
    on_each_device(|cl| {
        let source = "kernel void k(global int *x) {
            x[get_global_linear_id()] += get_local_size(0) * 10 + get_local_size(1);
        }";
        let kernel = Kernel::create(&cl.build(source, "-cl-std=CL3.0"), "k").unwrap();
        let out = cl.zeroed::<i32>(12);
        cl.launch(&kernel, &[&out], &[4, 3], &[3, 2]);
        assert_eq!(cl.read(&out), [32, 32, 32, 12, 32, 32, 32, 12, 31, 31, 31, 11]);
    });
}

#[test]
fn a_programs_data_is_aligned_and_relocated() {
    on_each_device(|cl| {
        let source = "constant int numbers[2] __attribute__((aligned(2048))) = {7, 42};
            constant int *constant pointers[2] = {&numbers[1], &numbers[0]};
            kernel void k(global int *x) {
                constant int *p = pointers[get_global_id(0)];
                x[get_global_id(0)] = *p + (size_t)p % 2048 * 100;
            }";
        let out = cl.zeroed::<i32>(2);
        cl.launch(&cl.kernel(source, "k"), &[&out], &[2], &[]);
        assert_eq!(cl.read(&out), [442, 7]);
    });
}

#[test]
fn printf_is_flushed_with_its_event_and_bounded() {
    for kind in DeviceKind::under_test() {
        let outcome = Child::new().on(kind, |cl| {
            let source = r#"kernel void one() { printf("%s %.1v2hlf\n", "at", (float2)(1, 2)); }
                kernel void flood() { printf("<%v8ld>\n", (long8)7); }"#;
            let program = cl.build(source, "");
            cl.launch(&Kernel::create(&program, "one").unwrap(), &[], &[1], &[]).wait().unwrap();
            println!("after");
            cl.launch(&Kernel::create(&program, "flood").unwrap(), &[], &[1 << 17], &[]);
            cl.queue.finish().unwrap();
        });
        let (_, flood) = outcome.stdout.split_once("at 1.0,2.0\nafter\n").unwrap();
        assert!(flood.lines().all(|line| line == "<7,7,7,7,7,7,7,7>"));
        assert!((1 << 13..1 << 17).contains(&flood.lines().count()));
    }
}

#[test]
fn the_suggested_group_size_is_the_one_that_a_launch_gets() {
    on_each_device(|cl| {
        let source = "kernel void k(global ulong *x) {
            if (!get_global_id(0) && !get_global_id(1))
                x[0] = get_local_size(0), x[1] = get_local_size(1);
        }";
        let (kernel, out, global) = (cl.kernel(source, "k"), cl.zeroed::<usize>(2), [96, 50]);
        cl.launch(&kernel, &[&out], &global, &[]);

        let name = c"clGetKernelSuggestedLocalWorkSizeKHR".as_ptr();
        let address = cl!(clGetExtensionFunctionAddressForPlatform(platform().id(), name));
        let (queue, mut size) = (cl.queue.get(), [0; 2]);
        // SAFETY: the address is null or that function's, and each array has two values.
        let status = unsafe {
            let suggest: clGetKernelSuggestedLocalWorkSizeKHR_t = std::mem::transmute(address);
            suggest.unwrap()(queue, kernel.get(), 2, null(), global.as_ptr(), size.as_mut_ptr())
        };
        assert_eq!((status, size.to_vec()), (CL_SUCCESS, cl.read(&out)));
    });
}
