//! Which accesses LLVM may take to be independent.

use super::call_graph::CallGraph;
use super::definitions;
use crate::llvm::{AttributePlace, Metadata, Module, Opcode, Value};

/// LLVM believes that no call touches what a `restrict` pointer points at, but during a barrier
/// other work-items do. Returns the kernels that synchronise, for [`drop_restrict_if_written`].
pub fn drop_restrict_in_callees<'c>(graph: &CallGraph<'c>) -> Vec<Value<'c>> {
    let functions = graph.functions.iter().filter(|node| node.synchronizes).map(|node| node.value);
    let (kernels, callees): (Vec<_>, Vec<_>) = functions.partition(|function| function.is_kernel());
    for callee in callees {
        parameter_places(callee).for_each(|place| callee.remove_attribute(place, "noalias"));
    }
    kernels
}

/// Memory that no work-item writes stays the same across a barrier.
pub fn drop_restrict_if_written(kernel: Value) {
    for place in
        parameter_places(kernel).filter(|&place| kernel.attribute(place, "readonly").is_none())
    {
        kernel.remove_attribute(place, "noalias");
    }
}

fn parameter_places(function: Value) -> impl Iterator<Item = AttributePlace> {
    (0..function.parameters().len() as u32).map(AttributePlace::Parameter)
}

/// Tells LLVM that the named address spaces are disjoint, by giving each an alias type of its own.
pub fn separate_address_spaces(module: &Module) {
    let context = module.context();
    let zero = Metadata::constant(context.int_type(64).zero());
    let root = Metadata::node(context, &[Metadata::string(context, "address spaces")]);
    let tags = ["private", "global", "constant", "local"].map(|name| {
        let ty = Metadata::node(context, &[Metadata::string(context, name), root, zero]);
        Metadata::node(context, &[ty, ty, zero])
    });
    for instruction in definitions(module).flat_map(Value::instructions) {
        let pointer = match instruction.opcode() {
            Some(Opcode::LLVMLoad) => instruction.operand(0),
            Some(Opcode::LLVMStore) => instruction.operand(1),
            _ => continue,
        };
        instruction.attach(
            "tbaa",
            pointer.ty().address_space().and_then(|space| tags.get(space as usize).copied()),
        );
    }
}
