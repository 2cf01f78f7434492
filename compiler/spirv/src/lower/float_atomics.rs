//! Turns atomic float additions that the device lacks into compare-and-exchange loops.

use scoria_interface::VulkanVariant;
use scoria_ir::{
    AtomicOp, BinaryOp, Edge, Function, Op, Ordering, Predicate, Space, Terminator, Type, Values,
};
use smallvec::smallvec;

pub fn run(function: &mut Function, variant: &VulkanVariant) {
    function.rewrite(|builder, inst| {
        let Op::Atomic(AtomicOp::FAdd, ordering, scope) = inst.op else { return None };
        let (pointer, addend) = (inst.args[0], inst.args[1]);
        let (float, integer) = (builder.ty(addend), builder.ty(addend).as_integer());
        let global = builder.ty(pointer) == Type::Ptr(Space::Global);
        if variant.global_float_atomic_add && global && float == Type::F32 {
            return None;
        }

        let [attempt, done] = [(); 2].map(|()| builder.function.new_block());
        let load = Op::Atomic(AtomicOp::Load, Ordering::Relaxed, scope);
        let first = builder.op(load, &[pointer], integer);
        builder.terminate(Terminator::jump(attempt, smallvec![first]));

        builder.block = attempt;
        let expected = builder.function.add_param(attempt, integer);
        let old = builder.reinterpret(expected, float);
        let sum = builder.binary(BinaryOp::FAdd, old, addend);
        let new = builder.reinterpret(sum, integer);
        let exchange = Op::Atomic(AtomicOp::CompareExchange, ordering, scope);
        let found = builder.op(exchange, &[pointer, expected, new], integer);
        let stored = builder.compare(Predicate::Eq, found, expected);
        let edges = [
            Edge { target: done, args: Values::new() },
            Edge { target: attempt, args: smallvec![found] },
        ];
        builder.terminate(Terminator::Branch(stored, edges));

        builder.block = done;
        Some(smallvec![old])
    });
}
