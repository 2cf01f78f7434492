//! SPIR-V modules that are damaged, wrong or out of all proportion.
#![cfg(unix)]

use std::fmt::Write;

use scoria_tests::prelude::*;
use scoria_tests::spirv::{Module, assemble};

#[track_caller]
fn assert_refused(cl: &Session, module: Module, cause: &str) {
    let (code, log) = cl.try_build_il(&module.assemble(), "").expect_err(cause);
    assert!(code == CL_BUILD_PROGRAM_FAILURE && log.contains(cause), "no `{cause}` in: {log}");
}

#[test]
fn what_has_not_the_form_of_a_module_makes_no_program() {
    let mut child = Child::new();
    let outcome = child.env("SCORIA_LOG", "error").on(DeviceKind::Cpu, |cl| {
        let good = Module::default().assemble();
        let with_word = |index: usize, word: u32| {
            [&good[..4 * index], &word.to_le_bytes(), &good[4 * index + 4..]].concat()
        };
        for module in [
            Vec::new(),
            b"kernel void k() {}".into(),
            good[..12].into(),
            good[..good.len() - 1].into(),
            with_word(1, 0x10900),
            with_word(3, 5),
            with_word(5, 17),
            with_word(5, 0xffff0011),
            with_word(5, 0x2fff0),
            assemble(""),
            assemble("OpMemoryModel Physical32 OpenCL"),
        ] {
            assert_eq!(cl.load_il(&module).err(), Some(CL_INVALID_VALUE));
        }
        for (start, length) in [(null(), good.len()), (good.as_ptr(), usize::MAX)] {
            let made = create!(clCreateProgramWithIL(cl.context.get(), start.cast(), length));
            assert_eq!(made, Err(CL_INVALID_VALUE));
        }
    });
    for cause in
        ["magic number", "version 1.9", "bound of 5", "have 0 words", "65520", "Physical32"]
    {
        assert!(outcome.stderr.contains(cause), "no `{cause}` in: {}", outcome.stderr);
    }
}

#[test]
fn the_log_names_what_is_wrong() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        for (body, cause) in [
            ("%x = OpFAdd %uint %1 %2", "OpFAdd, at byte"),
            ("%x = OpIAdd %ulong %1 %2", "the type i32, where i64 is needed"),
            ("%x = OpIAdd %uint %1 %uint", "is no value"),
            ("%x = OpCompositeExtract %uint %1 0", "has no member 0"),
            ("%x = OpExtInst %float %std s_abs %1", "s_abs cannot make float of (i32)"),
            ("%x = OpExtInst %uint %std sin %1", "'sin' is not defined"),
            ("%x = OpFunctionCall %void %k", "takes 1 values, not 0"),
            ("%x = OpFunctionCall %void %k %out", "is recursive"),
            ("OpStore %out %1 Aligned 3", "3 is no alignment"),
            ("OpKill", "OpKill is not supported"),
            ("OpReturn", "in no block"),
            ("OpBranch %nowhere %next = OpLabel", "undefined value"),
            ("OpStore %out %x %x = OpIAdd %uint %1 %2", "does not dominate"),
        ] {
            assert_refused(cl, Module { body, ..Module::default() }, cause);
        }
        for (declarations, cause) in [
            ("%x = OpTypeVector %uint 5", "no vectors of 5"),
            ("%x = OpTypeStruct %x", "is no type"),
            ("%x = OpTypePipe ReadOnly", "OpTypePipe"),
            ("%x = OpSpecConstantOp %uint IAdd %x %1", "not a constant defined above"),
        ] {
            assert_refused(cl, Module { declarations, ..Module::default() }, cause);
        }
    });
}

/// The compiler writes the bodies of some built-ins, going by their names.
#[test]
fn a_built_in_cannot_be_imported_with_another_type() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        for name in ["_Z6vload4mPU3AS1Kf", "_Z7shuffleDv4_fDv4_j", "_Z3sinDv4_f", "_Z3cosf"] {
            let annotations = &format!("OpDecorate %f LinkageAttributes \"{name}\" Import");
            let functions = "%f = OpFunction %void None %kernel
                             %parameter = OpFunctionParameter %global_uint
                             OpFunctionEnd";
            let body = "%x = OpFunctionCall %void %f %out";
            let module = Module { annotations, functions, body, ..Module::default() };
            let (code, log) = cl.try_build_il(&module.assemble(), "").unwrap_err();
            assert!(code == CL_BUILD_PROGRAM_FAILURE && !log.contains("Scoria"), "{log}");
        }
    });
}

#[test]
fn a_small_module_cannot_stand_for_a_vast_one() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        let nest = |levels: u32, length: u32| {
            let mut text =
                "%t0 = OpTypeStruct %uint\n%c0 = OpConstantComposite %t0 %1\n".to_owned();
            for (inner, outer) in (0..levels).zip(1..) {
                let members = format!(" %c{inner}").repeat(length as usize);
                _ = writeln!(text, "%t{outer} = OpTypeArray %t{inner} %{length}");
                _ = writeln!(text, "%c{outer} = OpConstantComposite %t{outer}{members}");
            }
            text
        };
        let refuse = |declarations: &str, body, cause| {
            assert_refused(cl, Module { declarations, body, ..Module::default() }, cause);
        };
        refuse(&nest(36, 2), "", "times its size");
        refuse(&nest(300, 1), "", "nest more than 255 deep");
        let array =
            |length| format!("%n = OpConstant %ulong {length} %array = OpTypeArray %uint %n");
        refuse(&array(1_u64 << 62), "", "the type takes more than");
        refuse(&array(1 << 30), "%x = OpLoad %array %out", "scalars");
    });
}
