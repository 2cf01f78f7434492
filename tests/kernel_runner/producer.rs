//! Turns a kernel test into SPIR-V with the Khronos translator, as an application's build would.

use std::fs;
use std::process::Command;

use scoria_interface::Options;

use crate::case::Case;

/// The translator reads only the bitcode of its own release, and with typed pointers.
const CLANG: &str = "clang-15 --target=spir64 -Xclang -no-opaque-pointers -w -fno-vectorize \
                     -fno-slp-vectorize -emit-llvm -c";
const TRANSLATOR: &str = "llvm-spirv-15 --spirv-max-version=1.4 --spirv-ext=-all,\
                          +SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,\
                          +SPV_KHR_bit_instructions,+SPV_KHR_integer_dot_product,\
                          +SPV_KHR_subgroup_rotate";

/// `None` if the tools fail, as they do on much optimised code.
pub fn module(case: &Case, optimised: bool) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let [source, bitcode, module] =
        ["test.cl", "test.bc", "test.spv"].map(|f| folder.path().join(f));
    fs::write(&source, &case.source).unwrap();
    let Options { version, clang_arguments, .. } = Options::parse(&case.options, false).unwrap();
    let language = format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10);
    let level = if optimised { "-O2" } else { "-O0" };

    let mut clang = command(CLANG);
    clang.args(case.requires.iter().map(|name| format!("-D{name}=1")));
    clang.args([&language, level]).args(clang_arguments).arg(source).arg("-o").arg(&bitcode);
    let mut translator = command(TRANSLATOR);
    translator.arg(bitcode).arg("-o").arg(&module);
    let succeeds = |mut tool: Command| tool.output().expect("it is installed").status.success();
    [clang, translator].into_iter().all(succeeds).then(|| fs::read(module).unwrap())
}

fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}
