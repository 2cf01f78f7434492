//! Hints for unrolling: above all for the loops where it moves a private array into registers.
//!
//! That takes every index into the array to be made of constants and loop counters alone. The loops
//! that own those counters get the hint of `#pragma unroll`, which raises LLVM's limit on size.

use std::collections::HashSet;

use super::definitions;
use crate::address_space;
use crate::llvm::Opcode::*;
use crate::llvm::{Metadata, Module, Value, ValueKind};

const ENABLE: &str = "llvm.loop.unroll.enable";

/// A larger array would not fit in a GPU's registers.
const LARGEST_ARRAY_BYTES: u64 = 1024;

/// Gives up on an array whose indices are made of more instructions than this.
const SEARCH_LIMIT: usize = 4096;

/// LLVM obeys any count in a pragma, however large the code gets.
const LARGEST_COUNT: u64 = 1024;

/// Makes a pragma with a larger count one without, which LLVM weighs against its limit on size.
pub fn drop_large_counts(module: &Module) {
    let is_large_count = |property: &Metadata| {
        let [name, count] = property.items()[..] else { return false };
        name.as_text().is_some_and(|name| name == "llvm.loop.unroll.count")
            && count.as_constant().and_then(Value::as_int).is_some_and(|it| it > LARGEST_COUNT)
    };
    for branch in definitions(module).flat_map(Value::blocks).map(|block| block.terminator()) {
        if branch.attached("llvm.loop").is_some_and(|node| node.items().iter().any(is_large_count))
        {
            branch.attach("llvm.loop", Some(Metadata::loop_node(module.context(), ENABLE)));
        }
    }
}

pub fn hint_loops_over_private_arrays<'c>(module: &Module<'c>) -> Metadata<'c> {
    let hint = Metadata::loop_node(module.context(), ENABLE);
    let entries = definitions(module).filter_map(|function| function.blocks().next());
    let arrays = entries.flat_map(|entry| entry.instructions()).filter(|instruction| {
        instruction.opcode() == Some(LLVMAlloca)
            && module.data_layout().size_of(instruction.value_type()) <= LARGEST_ARRAY_BYTES
    });
    for counter in arrays.filter_map(counters_that_index).flatten() {
        // LLVM reads the hint on the branch back, and ignores it on the branch into the loop.
        for branch in counter.incoming().map(|(_, block)| block.terminator()) {
            if branch.attached("llvm.loop").is_none() {
                branch.attach("llvm.loop", Some(hint));
            }
        }
    }
    hint
}

/// A loop that could not be unrolled in full gains nothing from being unrolled in part.
pub fn remove_hint<'c>(module: &Module<'c>, hint: Metadata<'c>) {
    for branch in definitions(module).flat_map(Value::blocks).map(|block| block.terminator()) {
        if branch.attached("llvm.loop") == Some(hint) {
            branch.attach("llvm.loop", None);
        }
    }
}

/// The phis in the addresses of the array's accesses, unless it escapes or an index depends on data.
fn counters_that_index(array: Value) -> Option<Vec<Value>> {
    let mut seen = HashSet::from([array]);
    let mut pointers = vec![array];
    let (mut indices, mut counters) = (Vec::new(), Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode()? {
                LLVMLoad | LLVMICmp => {}
                LLVMStore if user.operand(0) != pointer => {}
                LLVMCall if user.callee()?.is_intrinsic() => {}
                LLVMGetElementPtr | LLVMPHI if seen.contains(&user) => {}
                opcode @ (LLVMGetElementPtr | LLVMPHI) => {
                    seen.insert(user);
                    pointers.push(user);
                    if opcode == LLVMPHI {
                        counters.push(user)
                    } else {
                        indices.extend(user.operands().skip(1))
                    }
                }
                _ => return None,
            }
        }
    }

    let limit = seen.len() + SEARCH_LIMIT;
    while let Some(value) = indices.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        if value.kind() != ValueKind::LLVMInstructionValueKind || seen.len() > limit {
            return None;
        }
        match value.opcode()? {
            LLVMPHI => counters.push(value),
            LLVMCall if !value.callee()?.is_intrinsic() => return None,
            // The search goes on through a load's address, which must lie in a constant table.
            LLVMLoad if value.operand(0).ty().address_space() != Some(address_space::CONSTANT) => {
                return None;
            }
            _ => {}
        }
        indices.extend(value.operands());
    }
    Some(counters)
}
