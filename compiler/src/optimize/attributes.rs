//! Which calls LLVM may move.

use super::call_graph::{CallGraph, is_meeting};
use crate::llvm::AttributePlace::Function;
use crate::llvm::Module;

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
        let is_pure = function
            .attribute(Function, "memory")
            .is_some_and(|effects| effects.number() == Some(0));
        if is_pure && function.is_declaration() {
            function.add_attribute(Function, "speculatable");
        }
    }
}
