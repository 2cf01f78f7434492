//! SPIR-V that the kernel tests do not reach, as their translator never writes it.
#![cfg(unix)]

use std::fmt::Write;

use opencl3::kernel::Kernel;
use opencl3::memory::Image;
use scoria_tests::prelude::*;
use scoria_tests::spirv::{Module, assemble};

const VALUES: &str = "%pair = OpTypeStruct %uint %uint
                      %bytes = OpTypeVector %uchar 4
                      %true = OpConstantTrue %bool
                      %two_three = OpConstantComposite %uint2 %2 %3
                      %largest = OpConstant %uint 0x7fffffff
                      %minus_seven = OpConstant %float -7
                      %two = OpConstant %float 2
                      %four = OpConstant %float 4";

/// Steps that each give the next an `%x`, and the word that the last gives.
type Case = (&'static [&'static str], i32);

/// These are allowed in `OpSpecConstantOp` too.
const CONSTANT_CASES: &[Case] = &[
    (&["SMod %uint %minus7 %3"], 2),
    (&["SMod %uint %7 %minus3"], -2),
    (&["SMod %uint %6 %minus3"], 0),
    (&["SRem %uint %minus7 %3"], -1),
    (&["SDiv %uint %minus7 %2"], -3),
    (&["UDiv %uint %minus2 %2"], i32::MAX),
    (&["ShiftRightArithmetic %uint %minus8 %2"], -2),
    (&["SNegate %uint %5", "Not %uint %x"], 4),
    (&["UConvert %uchar %minus2", "SConvert %uint %x"], -2),
    (&["UConvert %uchar %minus2", "UConvert %uint %x"], 254),
    (&["SLessThan %bool %minus1 %1", "LogicalEqual %bool %x %true", "Select %uint %x %4 %5"], 4),
    (&["ULessThan %bool %minus1 %1", "LogicalNot %bool %x", "Select %uint %x %4 %5"], 4),
    (&["FMod %float %minus_seven %four", "ConvertFToS %uint %x"], 1),
    (&["FRem %float %minus_seven %four", "ConvertFToS %uint %x"], -3),
    (&["FDiv %float %minus_seven %two", "FNegate %float %x", "Bitcast %uint %x"], 0x40600000),
    (&["ConvertSToF %float %minus3", "FSub %float %x %two", "ConvertFToS %uint %x"], -5),
    (&["Bitcast %ulong %two_three", "ShiftRightLogical %ulong %x %31", "UConvert %uint %x"], 6),
    (&["IMul %uint2 %two_three %two_three", "CompositeExtract %uint %x 1"], 9),
    (
        &[
            "CompositeInsert %uint2 %9 %two_three 0",
            "VectorShuffle %uint4 %x %two_three 3 0 0xffffffff 2",
            "CompositeExtract %uint %x 1",
        ],
        9,
    ),
];

const OTHER_CASES: &[Case] = &[
    (&["IAddCarry %pair %minus1 %2", "CompositeExtract %uint %x 1"], 1),
    (&["ISubBorrow %pair %2 %2", "CompositeExtract %uint %x 1"], 0),
    (&["ISubBorrow %pair %2 %3", "CompositeExtract %uint %x 1"], 1),
    (&["UMulExtended %pair %minus1 %4", "CompositeExtract %uint %x 1"], 3),
    (&["SMulExtended %pair %minus1 %4", "CompositeExtract %uint %x 1"], -1),
    (&["SatConvertSToU %uchar %minus2", "UConvert %uint %x"], 0),
    (&["SatConvertUToS %uchar %minus2", "UConvert %uint %x"], 127),
    (&["SDot %uint %minus2 %minus3 PackedVectorFormat4x8Bit"], 9),
    (&["UDot %uint %minus2 %2 PackedVectorFormat4x8Bit"], 508),
    (&["Bitcast %bytes %minus2", "SUDot %uint %x %x"], -2 * 254 - 3 * 255),
    (&["SDotAccSat %uint %2 %3 %largest PackedVectorFormat4x8Bit"], i32::MAX),
    (&["UDotAccSat %uint %2 %3 %minus2 PackedVectorFormat4x8Bit"], -1),
    (&["BitFieldSExtract %uint %24 %3 %2"], -1),
    (&["BitFieldUExtract %uint %24 %3 %2"], 3),
    (&["BitFieldInsert %uint %1 %7 %4 %2"], 49),
    (&["SConvert %ulong %minus1", "BitCount %uint %x"], 64),
    (&["FMul %float %minus_seven %two", "FSub %float %four %x", "ConvertFToS %uint %x"], 18),
    (&["FMul %float %minus_seven %two", "FSub %float %x %four", "ConvertFToS %uint %x"], -18),
    (&["CompositeConstruct %uint4 %1 %two_three %4", "VectorExtractDynamic %uint %x %2"], 3),
];

fn results(cl: &Session, module: Module, words: usize, items: usize) -> Vec<i32> {
    let program = cl.try_build_il(&module.assemble(), "").unwrap();
    let out = cl.zeroed(words);
    cl.launch(&Kernel::create(&program, "k").unwrap(), &[&out], &[items], &[items]);
    cl.read(&out)
}

fn check(cl: &Session, cases: &[Case], as_constants: bool) {
    let (mut declarations, mut body) = (format!("{VALUES}\n"), String::new());
    for (case, (steps, _)) in cases.iter().enumerate() {
        let mut last = String::new();
        for (index, step) in steps.iter().enumerate() {
            let step = step.replace("%x", &last);
            let [op, ty, operands] = step.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!() };
            last = format!("%step{case}_{index}");
            _ = match as_constants {
                true => writeln!(declarations, "{last} = OpSpecConstantOp {ty} {op} {operands}"),
                false => writeln!(body, "{last} = Op{step}"),
            };
        }
        _ = writeln!(body, "%place{case} = OpPtrAccessChain %global_uint %out %{case}");
        _ = writeln!(body, "OpStore %place{case} {last}");
    }
    let module = Module { declarations: &declarations, body: &body, ..Module::default() };
    for (&(steps, expected), result) in cases.iter().zip(results(cl, module, cases.len(), 1)) {
        assert_eq!(result, expected, "{steps:?}, as constants: {as_constants}");
    }
}

#[test]
fn instructions_and_constant_operations_give_the_specified_values() {
    on_each_device(|cl| {
        check(cl, CONSTANT_CASES, true);
        check(cl, CONSTANT_CASES, false);
        check(cl, OTHER_CASES, false);
    });
}

#[test]
fn variables_can_point_at_later_ones_and_into_themselves() {
    on_each_device(|cl| {
        let declarations = "OpTypeForwardPointer %link CrossWorkgroup
                            %node = OpTypeStruct %uint %link
                            %link = OpTypePointer CrossWorkgroup %node
                            %global_link = OpTypePointer CrossWorkgroup %link
                            %first_value = OpConstantComposite %node %5 %second
                            %first = OpVariable %link CrossWorkgroup %first_value
                            %second_value = OpConstantComposite %node %6 %first
                            %second = OpVariable %link CrossWorkgroup %second_value
                            %next = OpSpecConstantOp %global_link InBoundsPtrAccessChain %first %0 %1";
        let body = "%found = OpLoad %link %next
                    %place = OpAccessChain %global_uint %found %0
                    OpCopyMemory %out %place";
        assert_eq!(results(cl, Module { declarations, body, ..Module::default() }, 1, 1), [6]);
    });
}

#[test]
fn a_struct_of_undefined_members_is_no_initializer() {
    on_each_device(|cl| {
        let declarations = "%unset = OpUndef %uint
                            %pair = OpTypeStruct %uint %uint
                            %unset_pair = OpConstantComposite %pair %unset %unset
                            %local_pair = OpTypePointer Workgroup %pair
                            %local_uint = OpTypePointer Workgroup %uint
                            %shared = OpVariable %local_pair Workgroup %unset_pair";
        let body = "%second = OpAccessChain %local_uint %shared %1
                    OpStore %second %7 Volatile
                    OpCopyMemory %out %second";
        assert_eq!(results(cl, Module { declarations, body, ..Module::default() }, 1, 1), [7]);
    });
}

/// As SYCL's compilers write it: a built-in in global memory, and blocks out of order.
#[test]
fn a_phi_follows_a_switch_on_a_lane_of_a_built_in() {
    on_each_device(|cl| {
        let module = Module {
            annotations: "OpDecorate %ids BuiltIn GlobalInvocationId",
            declarations: "%ulong3 = OpTypeVector %ulong 3
                           %global_ulong3 = OpTypePointer CrossWorkgroup %ulong3
                           %global_ulong = OpTypePointer CrossWorkgroup %ulong
                           %ids = OpVariable %global_ulong3 CrossWorkgroup",
            body: "%lane = OpAccessChain %global_ulong %ids %0
                   %id = OpLoad %ulong %lane
                   OpSwitch %id %other 1 %join 3 %join
                   %later = OpLabel
                   %twice = OpIAdd %uint %narrow %narrow
                   OpBranch %join
                   %other = OpLabel
                   %narrow = OpUConvert %uint %id
                   OpBranch %later
                   %join = OpLabel
                   %result = OpPhi %uint %9 %entry %twice %later
                   %place = OpPtrAccessChain %global_uint %out %id
                   OpStore %place %result",
            ..Module::default()
        };
        assert_eq!(results(cl, module, 5, 5), [0, 9, 4, 9, 8]);
    });
}

#[test]
fn images_are_sampled_measured_and_written() {
    on_each_device(|cl| {
        let module = assemble(
            r#"OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %k "k"
            %void = OpTypeVoid
            %uint = OpTypeInt 32 0
            %uint2 = OpTypeVector %uint 2
            %uint4 = OpTypeVector %uint 4
            %readable = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
            %writable = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
            %sampler = OpTypeSampler
            %sampled = OpTypeSampledImage %readable
            %kernel = OpTypeFunction %void %readable %writable
            %clamping = OpConstantSampler %sampler ClampToEdge 0 Nearest
            %zero = OpConstantNull %uint
            %origin = OpConstantNull %uint2
            %k = OpFunction %void None %kernel
            %from = OpFunctionParameter %readable
            %to = OpFunctionParameter %writable
            %entry = OpLabel
            %size = OpImageQuerySizeLod %uint2 %from %zero
            %both = OpSampledImage %sampled %from %clamping
            %corner = OpImageSampleExplicitLod %uint4 %both %size Lod %zero
            %red = OpCompositeExtract %uint %corner 0
            %order = OpImageQueryOrder %uint %from
            %colour = OpCompositeConstruct %uint4 %red %size %order
            OpImageWrite %to %origin %colour
            OpReturn
            OpFunctionEnd"#,
        );
        let image = |texels: &[[i8; 4]]| {
            let mut format = cl_image_format {
                image_channel_order: CL_RGBA,
                image_channel_data_type: CL_SIGNED_INT8,
            };
            let (context, host) = (cl.context.get(), texels.as_ptr() as *mut c_void);
            let (flags, width) = (CL_MEM_COPY_HOST_PTR, texels.len());
            Image::new(
                create!(clCreateImage2D(context, flags, &mut format, width, 1, 0, host)).unwrap(),
            )
        };
        let (from, to) = (image(&[[1; 4], [2; 4], [-3; 4]]), image(&[[0; 4]]));
        let kernel = Kernel::create(&cl.try_build_il(&module, "").unwrap(), "k").unwrap();
        cl.launch(&kernel, &[&from, &to], &[1], &[]);
        let (written, origin, region) = (cl.zeroed::<i8>(4), [0; 3], [1; 3]);
        let (queue, at, region) = (cl.queue.get(), origin.as_ptr(), region.as_ptr());
        let copy = cl!(clEnqueueCopyImageToBuffer(
            queue,
            to.get(),
            written.get(),
            at,
            region,
            0,
            0,
            null(),
            null_mut()
        ));
        assert_eq!((copy, cl.read(&written)), (CL_SUCCESS, vec![-3, 3, 1, 5]));
    });
}
