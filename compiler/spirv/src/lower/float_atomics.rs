//! Turns atomic float additions that the device lacks into compare-and-exchange loops.

use scoria_interface::VulkanVariant;
use scoria_ir::{AtomicOp, BinaryOp, Function, Op, Ordering, Predicate, Space, Type};

pub fn run(function: &mut Function, variant: &VulkanVariant) {
    function.rewrite(|builder, inst| {
        let Op::Atomic(AtomicOp::FAdd, ordering, scope) = inst.op else { return None };
        let (pointer, addend) = (inst.args[0], inst.args[1]);
        let (float, integer) = (builder.ty(addend), builder.ty(addend).as_integer());
        let global = builder.ty(pointer) == Type::Ptr(Space::Global);
        if variant.global_float_atomic_add && global && float == Type::F32 {
            return None;
        }

        let load = Op::Atomic(AtomicOp::Load, Ordering::Relaxed, scope);
        let exchange = Op::Atomic(AtomicOp::CompareExchange, ordering, scope);
        let first = builder.op(load, &[pointer], integer);
        let found = builder.repeat_until(&[first], |builder, expected| {
            let old = builder.reinterpret(expected[0], float);
            let sum = builder.binary(BinaryOp::FAdd, old, addend);
            let new = builder.reinterpret(sum, integer);
            let found = builder.op(exchange, &[pointer, expected[0], new], integer);
            (builder.compare(Predicate::Eq, found, expected[0]), [found].into())
        });
        Some([builder.reinterpret(found[0], float)].into())
    });
}
