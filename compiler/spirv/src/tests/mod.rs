//! Every module made here goes through `spirv-val`. What the modules compute is tested on devices,
//! by the kernel tests.

mod control;
mod operations;
mod snapshots;

use std::io::Write;
use std::process::Command;

use scoria_interface::{FIRST_ADDRESS, VulkanCode, VulkanVariant};
use scoria_ir::{Builder, Function, MemoryAccess, Module, Object, Op, Space, Type, Value};

/// The floor, with no optional feature.
fn bare() -> VulkanVariant {
    VulkanVariant { push_constant_bytes: 128, ..VulkanVariant::default() }
}

fn full() -> VulkanVariant {
    VulkanVariant {
        int8: true,
        int16: true,
        float16: true,
        float64: true,
        global_int64_atomics: true,
        local_int64_atomics: true,
        global_float_atomic_add: true,
        explicit_local_layout: true,
        memory_model: true,
        preserve_specials: [true; 3],
        preserve_denormals: [true; 3],
        round_to_even: [true; 3],
        cuts_loops: false,
        folds_zeros: true,
        speculates_loads: false,
        waits_at_fences: false,
        suspends_at_barriers: false,
        has_spare_multiplier: true,
        may_interleave: None,
        small_buffers: true,
        group_size: None,
        push_constant_bytes: 256,
    }
}

/// A kernel with 64 bytes of arguments, two private objects and a local one, of 128 bytes each.
fn kernel(build: impl FnOnce(&mut Builder)) -> Module {
    let mut function = Function::new("test".into(), Vec::new());
    build(&mut Builder { block: function.entry(), function: &mut function });
    let objects = [(Space::Private, 0), (Space::Private, 128), (Space::Local, 0)]
        .map(|(space, offset)| Object { space, address: FIRST_ADDRESS + offset, bytes: 128 });
    Module {
        functions: [function].into_iter().collect(),
        objects: objects.into_iter().collect(),
        block_bytes: 64,
    }
}

fn argument(builder: &mut Builder, offset: u32, ty: Type) -> Value {
    builder.op(Op::Argument { offset }, &[], ty)
}

/// Stores a number through the first argument.
fn output(builder: &mut Builder, value: Value) {
    let out = argument(builder, 0, Type::Ptr(Space::Global));
    builder.store(MemoryAccess::aligned(8), out, &[value]);
}

fn compile(module: Module, variant: &VulkanVariant) -> VulkanCode {
    scoria_ir::verify(&module).unwrap();
    let code = crate::generate(module, variant).unwrap();
    let bytes: Vec<_> = code.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&bytes).unwrap();
    let mut validator = Command::new("spirv-val");
    validator.args(["--target-env", "vulkan1.2"]).arg(file.path());
    let verdict = validator.output().expect("spirv-val is installed");
    assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
    code
}

fn text(module: Module, variant: &VulkanVariant) -> String {
    crate::disassemble(&compile(module, variant).spirv)
}
