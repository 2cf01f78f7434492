//! Orders memory without fences, for a driver that runs each one as a barrier.
//!
//! That driver runs on x86, whose accesses keep their order except for a load after a store.
//! Volatile accesses keep it in the driver's compiler too, and an exchange is a full fence.

use scoria_ir::{AtomicOp, Function, Module, Op, Ordering, Space, Type, Values};

pub fn is_needed(module: &Module) -> bool {
    module.insts().any(|inst| match inst.op {
        Op::Atomic(_, ordering, _) => ordering != Ordering::Relaxed,
        op => matches!(op, Op::Fence(_)),
    })
}

pub fn run(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let mut new = inst.clone();
        match &mut new.op {
            Op::Fence(_) => return Some(Values::new()),
            Op::Atomic(op, ordering, _) => {
                *ordering = Ordering::Relaxed;
                if *op == AtomicOp::Store {
                    *op = AtomicOp::Exchange;
                    builder.op(new.op, &inst.args, builder.ty(inst.args[1]));
                    return Some(Values::new());
                }
            }
            Op::Load(access) | Op::Store(access) => {
                let is_shared = builder.ty(inst.args[0]) != Type::Ptr(Space::Private);
                access.volatile |= is_shared && !access.invariant;
            }
            _ => return None,
        }
        builder.push(new);
        Some(Values::new())
    });
}
