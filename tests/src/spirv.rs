//! SPIR-V modules for tests, from assembly text.

use std::fs;
use std::process::Command;

/// What opens every module: the capabilities that all devices have.
const HEADER: &str = "OpCapability Addresses
                      OpCapability Kernel
                      OpCapability Linkage
                      OpCapability Int8
                      OpCapability Int16
                      OpCapability Int64\n";

/// Assembles the header and then `text`, without validating it.
#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (source, module) = (folder.path().join("text"), folder.path().join("module"));
    fs::write(&source, format!("{HEADER}{text}")).unwrap();
    let mut assembler = Command::new("spirv-as");
    assembler.args(["--target-env", "spv1.4"]).arg(source).arg("-o").arg(&module);
    let output = assembler.output().expect("spirv-as is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read(module).unwrap()
}

/// A module with the kernel `k(global uint *out)`, and these parts. It already has the common
/// types, such as `%uint` and `%uint4`, and constants such as `%7` and `%minus7`.
#[derive(Default)]
pub struct Module<'a> {
    pub annotations: &'a str,
    pub declarations: &'a str,
    pub functions: &'a str,
    pub body: &'a str,
}

impl Module<'_> {
    #[track_caller]
    pub fn assemble(&self) -> Vec<u8> {
        let Self { annotations, declarations, functions, body } = self;
        let number = |n| format!("%{n} = OpConstant %uint {n}\n");
        let negative = |n: u32| format!("%minus{n} = OpConstant %uint {}\n", n.wrapping_neg());
        let numbers: String = (0..=32).map(number).chain((1..=8).map(negative)).collect();
        assemble(&format!(
            r#"%std = OpExtInstImport "OpenCL.std"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %k "k"
            {annotations}
            %void = OpTypeVoid
            %bool = OpTypeBool
            %uchar = OpTypeInt 8 0
            %uint = OpTypeInt 32 0
            %ulong = OpTypeInt 64 0
            %float = OpTypeFloat 32
            %uint2 = OpTypeVector %uint 2
            %uint4 = OpTypeVector %uint 4
            %global_uint = OpTypePointer CrossWorkgroup %uint
            %kernel = OpTypeFunction %void %global_uint
            {numbers}{declarations}
            {functions}
            %k = OpFunction %void None %kernel
            %out = OpFunctionParameter %global_uint
            %entry = OpLabel
            {body}
            OpReturn
            OpFunctionEnd"#
        ))
    }
}
