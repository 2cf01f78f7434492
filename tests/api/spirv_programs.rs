//! Programs from SPIR-V: their constants, links, binaries and execution modes.
#![cfg(unix)]

use std::ffi::CStr;
use std::fs;

use opencl3::kernel::Kernel;
use opencl3::program::Program;
use scoria_tests::prelude::*;
use scoria_tests::spirv::{Module, assemble};

const STORE_SEVEN: Module =
    Module { annotations: "", declarations: "", functions: "", body: "OpStore %out %7" };

/// What one work-item of a kernel stores.
fn run(cl: &Session, program: cl_program, name: &CStr) -> u32 {
    let kernel = Kernel::new(create!(clCreateKernel(program, name.as_ptr())).unwrap());
    let out = cl.zeroed::<u32>(1);
    cl.launch(&kernel, &[&out], &[1], &[]);
    cl.read(&out)[0]
}

fn set_constant<T>(program: &Program, id: u32, value: T) -> cl_int {
    let value = (&raw const value).cast();
    cl!(clSetProgramSpecializationConstant(program.get(), id, size_of::<T>(), value))
}

fn compiled(cl: &Session, mut program: Program) -> Program {
    program.compile(&[cl.device.id()], "", &[], &[]).unwrap();
    program
}

fn link(cl: &Session, parts: &[&Program]) -> Result<cl_program, cl_int> {
    let parts: Vec<_> = parts.iter().map(|part| part.get()).collect();
    let (context, count, parts) = (cl.context.get(), parts.len() as u32, parts.as_ptr());
    create!(clLinkProgram(context, 0, null(), null(), count, parts, None, null_mut()))
}

#[test]
fn a_program_gives_back_its_module_and_a_binary() {
    on_each_device(|cl| {
        let module = STORE_SEVEN.assemble();
        let program = cl.try_build_il(&module, "").unwrap();
        assert_eq!(info!(Vec<u8>, clGetProgramInfo(program.get(), CL_PROGRAM_IL)), Ok(module));
        assert_eq!(program.get_source().unwrap(), "");
        assert_eq!(run(cl, program.get(), c"k"), 7);

        let binary = program.get_binaries().unwrap().remove(0);
        let again = Program::create_and_build_from_binary(&cl.context, &[&binary], "").unwrap();
        assert_eq!(info!(Vec<u8>, clGetProgramInfo(again.get(), CL_PROGRAM_IL)), Ok(vec![]));
        assert_eq!(run(cl, again.get(), c"k"), 7);
    });
}

#[test]
fn a_cached_module_needs_no_compiler_process() {
    fn count_children(cl: &Session) {
        assert_eq!(run(cl, cl.try_build_il(&STORE_SEVEN.assemble(), "").unwrap().get(), c"k"), 7);
        let threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
        let lists = threads.filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
        println!("children: {}", lists.collect::<String>().split_whitespace().count());
    }
    let child = Child::new();
    assert!(child.on(DeviceKind::Cpu, count_children).stdout.contains("children: 1"));
    assert!(child.on(DeviceKind::Cpu, count_children).stdout.contains("children: 0"));
}

#[test]
fn constants_take_the_latest_values_at_each_build() {
    on_each_device(|cl| {
        let module = Module {
            annotations: "OpDecorate %length SpecId 10
                          OpDecorate %doubles SpecId 11
                          OpDecorate %wide SpecId 12",
            declarations: "%length = OpSpecConstant %uint 3
                           %doubles = OpSpecConstantFalse %bool
                           %wide = OpSpecConstant %ulong 0
                           %twice = OpSpecConstantOp %uint IMul %length %2
                           %chosen = OpSpecConstantOp %uint Select %doubles %twice %length
                           %array = OpTypeArray %uint %chosen
                           %pointer = OpTypePointer Function %array",
            body: "%table = OpVariable %pointer Function
                   %bytes = OpSizeOf %uint %table
                   %high = OpShiftRightLogical %ulong %wide %32
                   %narrow = OpUConvert %uint %high
                   %sum = OpIAdd %uint %bytes %narrow
                   OpStore %out %sum",
            ..Module::default()
        };
        let mut program = cl.load_il(&module.assemble()).unwrap();
        let result = |program: &mut Program| {
            program.build(&[cl.device.id()], "").unwrap();
            run(cl, program.get(), c"k")
        };
        assert_eq!(result(&mut program), 12);
        assert_eq!([set_constant(&program, 10, 9), set_constant(&program, 10, 5)], [0, 0]);
        assert_eq!(run(cl, program.get(), c"k"), 12);
        assert_eq!(result(&mut program), 20);
        assert_eq!(set_constant(&program, 11, 2_u8), CL_SUCCESS);
        assert_eq!(set_constant(&program, 12, 1000_u64 << 32), CL_SUCCESS);
        assert_eq!(result(&mut program), 1040);

        assert_eq!(set_constant(&program, 13, 0), CL_INVALID_SPEC_ID);
        assert_eq!(set_constant(&program, 10, 0_u64), CL_INVALID_VALUE);
        let no_value = cl!(clSetProgramSpecializationConstant(program.get(), 10, 4, null()));
        assert_eq!(no_value, CL_INVALID_VALUE);
        assert_eq!(set_constant(&cl.build("kernel void k() {}", ""), 10, 0), CL_INVALID_PROGRAM);
    });
}

#[test]
fn modules_and_sources_link_with_each_other() {
    on_each_device(|cl| {
        let source = "constant uint base = 100;
                      uint triple(uint);
                      kernel void fill(global uint *out) { *out = triple(5); }";
        let source = compiled(cl, Program::create_from_source(&cl.context, source).unwrap());
        let caller = Module {
            annotations: r#"OpDecorate %fill LinkageAttributes "fill" Import
                            OpDecorate %base LinkageAttributes "base" Import"#,
            declarations: "%constant_uint = OpTypePointer UniformConstant %uint
                           %base = OpVariable %constant_uint UniformConstant",
            functions: "%fill = OpFunction %void None %kernel
                        %place = OpFunctionParameter %global_uint
                        OpFunctionEnd",
            body: "%none = OpFunctionCall %void %fill %out
                   %filled = OpLoad %uint %out
                   %more = OpLoad %uint %base
                   %sum = OpIAdd %uint %filled %more
                   OpStore %out %sum",
        };
        let library = assemble(
            r#"OpMemoryModel Physical64 OpenCL
            OpDecorate %triple LinkageAttributes "triple" LinkOnceODR
            %uint = OpTypeInt 32 0
            %three = OpConstant %uint 3
            %unary = OpTypeFunction %uint %uint
            %triple = OpFunction %uint None %unary
            %x = OpFunctionParameter %uint
            %entry = OpLabel
            %product = OpIMul %uint %x %three
            OpReturnValue %product
            OpFunctionEnd"#,
        );
        let [caller, library] =
            [caller.assemble(), library].map(|module| compiled(cl, cl.load_il(&module).unwrap()));
        let whole = link(cl, &[&caller, &library, &library, &source]).unwrap();
        assert_eq!([run(cl, whole, c"fill"), run(cl, whole, c"k")], [15, 115]);
        assert_eq!(link(cl, &[&caller, &source]).err(), Some(CL_LINK_PROGRAM_FAILURE));
    });
}

#[test]
fn execution_modes_bind_launches() {
    on_each_device(|cl| {
        let kernel = |annotations| {
            let module = Module { annotations, ..STORE_SEVEN }.assemble();
            let kernel = Kernel::create(&cl.try_build_il(&module, "").unwrap(), "k").unwrap();
            (kernel, cl.zeroed::<u32>(1))
        };
        let launch = |(kernel, out): &(Kernel, Buffer<u32>), local: &[usize]| {
            set_arguments(kernel, &[out]);
            cl.enqueue(kernel, &[], &[256], local).map(|event| event.wait().unwrap())
        };
        let sized = kernel("OpExecutionModeId %k LocalSizeId %8 %1 %1");
        assert_eq!(sized.0.get_compile_work_group_size(cl.device.id()).unwrap(), [8, 1, 1]);
        assert_eq!(sized.0.attributes().unwrap(), "");
        assert_eq!(
            [launch(&sized, &[8]), launch(&sized, &[4])],
            [Ok(()), Err(CL_INVALID_WORK_GROUP_SIZE)]
        );

        if cl.has("__opencl_c_subgroups") {
            let counted = kernel("OpExecutionMode %k SubgroupsPerWorkgroup 2");
            let (kernel, device, query) =
                (counted.0.get(), cl.device.id(), CL_KERNEL_COMPILE_NUM_SUB_GROUPS);
            assert_eq!(
                info!(usize, clGetKernelSubGroupInfo(kernel, device, query, 0, null())),
                Ok(2)
            );
            assert_eq!(
                [launch(&counted, &[]), launch(&counted, &[1])],
                [Ok(()), Err(CL_INVALID_WORK_GROUP_SIZE)]
            );
        }
    });
}

#[test]
fn a_device_takes_the_capabilities_that_it_lists() {
    const GROUP_NON_UNIFORM: u32 = 61;
    on_each_device(|cl| {
        let list = |name| info!(Vec<*mut u8>, clGetDeviceInfo(cl.device.id(), name)).unwrap();
        let first_set = list(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS)[0];
        // SAFETY: the list holds terminated strings, which live as long as the device.
        assert_eq!(unsafe { CStr::from_ptr(first_set.cast()) }, c"OpenCL.std");
        assert!(cl.device.il_version().unwrap().ends_with("SPIR-V_1.3 SPIR-V_1.4"));

        let listed = info!(Vec<u32>, clGetDeviceInfo(cl.device.id(), CL_DEVICE_SPIRV_CAPABILITIES));
        let is_listed = listed.unwrap().contains(&GROUP_NON_UNIFORM);
        assert_eq!(is_listed, cl.has("__opencl_c_subgroups"));
        let module = assemble("OpCapability GroupNonUniform OpMemoryModel Physical64 OpenCL");
        match cl.try_build_il(&module, "") {
            Ok(_) => assert!(is_listed),
            Err((_, log)) => assert!(!is_listed && log.contains("GroupNonUniform"), "{log}"),
        }
    });
}
