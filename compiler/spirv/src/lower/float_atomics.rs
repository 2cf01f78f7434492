//! Turns atomic float additions that the device lacks into compare-and-exchange loops.

use scoria_interface::VulkanVariant;
use scoria_ir::{AtomicOp, BinaryOp, Function, Op, Space, Type};

pub fn run(function: &mut Function, variant: &VulkanVariant) {
    function.rewrite(|builder, inst| {
        let Op::Atomic(AtomicOp::FAdd, ordering, scope) = inst.op else { return None };
        let (pointer, addend) = (inst.args[0], inst.args[1]);
        let float = builder.ty(addend);
        let global = builder.ty(pointer) == Type::Ptr(Space::Global);
        if variant.global_float_atomic_add && global && float == Type::F32 {
            return None;
        }
        let old = builder.update_atomically(pointer, float, ordering, scope, |builder, old| {
            builder.binary(BinaryOp::FAdd, old, addend)
        });
        Some([old].into())
    });
}
