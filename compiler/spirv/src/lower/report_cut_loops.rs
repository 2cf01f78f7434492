//! Finds out whether the driver has ended a loop early.
//!
//! Old lavapipe gives all the loops of an invocation 65,535 iterations between them, after which
//! each runs once. So the kernel ends with a loop of two iterations, and counts them.

use scoria_ir::{
    BinaryOp, Builder, MemoryAccess, Module, Op, Predicate, Space, Terminator, Type, Values,
};

/// Gives the offset at which the argument block now holds the address to report to, if the kernel
/// has loops.
pub fn run(module: &mut Module) -> Option<u32> {
    if !module.has_loops() {
        return None;
    }
    let offset = module.add_argument(Type::Ptr(Space::Global));
    let kernel = module.kernel();
    let function = &mut module.functions[kernel];
    let end = function.new_block();
    for (_, block) in function.blocks.iter_mut().filter(|&(id, _)| id != end) {
        if let Terminator::Return(_) = block.terminator {
            block.terminator = Terminator::jump(end, Values::new());
        }
    }

    let builder = &mut Builder { function, block: end };
    let fault = builder.op(Op::Argument { offset }, &[], Type::Ptr(Space::Global));
    // The address is even, but the driver cannot know that, and so cannot unroll the loop.
    let address = builder.to_bits(fault, Type::I32);
    let zero = builder.binary_constant(BinaryOp::And, address, 1);
    let two = builder.binary_constant(BinaryOp::Add, zero, 2);
    let count = builder.repeat_until(&[zero], |builder, count| {
        let count = builder.binary_constant(BinaryOp::Add, count[0], 1);
        (builder.compare_constant(Predicate::Eq, count, 2), [count].into())
    });
    let cut = builder.compare(Predicate::Ne, count[0], two);
    let report = |builder: &mut Builder| {
        let one = builder.constant(Type::I32, 1);
        builder.store(MemoryAccess::aligned(4), fault, &[one]);
        Values::new()
    };
    builder.if_else(cut, report, |_| Values::new());
    Some(offset)
}
