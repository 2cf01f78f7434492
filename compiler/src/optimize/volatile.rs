//! Takes `volatile` from private integers that are set once.
//!
//! Nothing outside the work-item can see them. Programs write it to stop some compiler from keeping
//! values in registers, and it would hide from us what work-items have in common. A float may be
//! volatile to fix its rounding, and a counter to make its loop take time, so those stay.

use crate::llvm::{Opcode, Value};

pub fn drop_from_settled_integers(function: Value) {
    let variables = function.instructions().filter(|i| i.opcode() == Some(Opcode::LLVMAlloca));
    for variable in variables.filter(|variable| variable.value_type().int_bits().is_some()) {
        let is_store = |user: &Value| user.opcode() == Some(Opcode::LLVMStore);
        let is_marker = |user: &Value| user.callee().is_some_and(Value::is_intrinsic);
        let accesses: Vec<_> =
            variable.users().into_iter().filter(|user| !is_marker(user)).collect();
        let (stores, others): (Vec<_>, Vec<_>) = accesses.iter().copied().partition(is_store);
        if matches!(stores[..], [store] if store.operand(0) != variable)
            && others.iter().all(|user| user.opcode() == Some(Opcode::LLVMLoad))
        {
            accesses.into_iter().for_each(Value::drop_volatile);
        }
    }
}
