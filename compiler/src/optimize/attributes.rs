//! What LLVM and the reader are told about functions.

use super::call_graph::{CallGraph, is_meeting};
use super::definitions;
use crate::llvm::AttributePlace::Function;
use crate::llvm::{Metadata, Module, Value};

/// Pure functions that clang calls but does not describe. The reader lowers them.
const CLANG_CONVERSIONS: [&str; 4] =
    ["__to_global", "__to_local", "__to_private", "__translate_sampler_initializer"];

/// Leaves `convergent` only where work-items meet. Clang puts it on everything, and LLVM neither
/// hoists nor merges such calls.
pub fn mark_synchronization(module: &Module, graph: &CallGraph) {
    let declarations =
        module.functions().filter(|function| function.is_declaration() && !function.is_intrinsic());
    let declarations = declarations.map(|function| (function, is_meeting(&function.name())));
    for (function, meets) in
        declarations.chain(graph.functions.iter().map(|node| (node.value, node.meets)))
    {
        if meets {
            function.add_attribute(Function, "convergent");
            continue;
        }
        function.remove_attribute(Function, "convergent");
        for call in function.calls() {
            call.remove_attribute(Function, "convergent");
        }
        if CLANG_CONVERSIONS.contains(&&*function.name()) && function.is_declaration() {
            // With no value, the first is `memory(none)`.
            for name in ["memory", "nounwind", "willreturn"] {
                function.add_attribute(Function, name);
            }
        }
        let is_pure = function
            .attribute(Function, "memory")
            .is_some_and(|effects| effects.number() == Some(0));
        if is_pure && function.is_declaration() {
            function.add_attribute(Function, "speculatable");
        }
    }
}

/// Gives each kernel its answer to `CL_KERNEL_ATTRIBUTES`. One from SPIR-V comes with an empty one.
pub fn describe_kernels(module: &Module) {
    let lacks_answer = |kernel: &Value| kernel.attribute(Function, "scoria-attributes").is_none();
    for kernel in definitions(module).filter(|function| function.is_kernel()).filter(lacks_answer) {
        let describe = |name: &str| {
            let values: Vec<_> = kernel
                .attached(name)?
                .items()
                .into_iter()
                .filter_map(Metadata::as_constant)
                .collect();
            let text = match values[..] {
                [sample, signed] => type_name(sample, signed.as_int() == Some(1)),
                _ => values
                    .iter()
                    .filter_map(|size| Some(size.as_int()?.to_string()))
                    .collect::<Vec<_>>()
                    .join(","),
            };
            Some(format!("{name}({text})"))
        };
        let names = ["vec_type_hint", "work_group_size_hint", "reqd_work_group_size"];
        let attributes: Vec<_> = names.into_iter().filter_map(describe).collect();
        kernel.add_text_attribute("scoria-attributes", &attributes.join(" "));
    }
}

fn type_name(sample: Value, signed: bool) -> String {
    let scalar = sample.ty().scalar();
    let name = match scalar.int_bits() {
        Some(8) => "char".into(),
        Some(16) => "short".into(),
        Some(32) => "int".into(),
        Some(64) => "long".into(),
        _ => scalar.to_string(),
    };
    let sign = if scalar.int_bits().is_some() && !signed { "u" } else { "" };
    format!("{sign}{name}{}", sample.ty().lanes().map_or_default(|lanes| lanes.to_string()))
}
