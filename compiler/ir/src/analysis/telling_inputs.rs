//! Whether a kernel is worth compiling again for the values of its integer inputs, and for which.
//!
//! An input is *telling* if it reaches a divisor, a factor, a call or a decision within a loop.

use cranelift_entity::EntitySet;

use super::{Cfg, Loops};
use crate::{BinaryOp, Module, Op, Query, Terminator, Type, Value};

/// A longer kernel takes too long to compile on the chance of a gain.
const LONGEST: usize = 3000;

/// The offsets of the telling words in the argument block. It is empty if only the global size is
/// telling, and `None` if nothing is, or if knowing more could change how floats are rounded.
pub fn telling_words(module: &Module) -> Option<Vec<u32>> {
    let rounds_freely = module.insts().any(|inst| inst.flags.contract || inst.flags.relaxed);
    if module.insts().count() > LONGEST || rounds_freely {
        return None;
    }
    let function = &module.functions[module.kernel()];
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    let (mut telling, mut changed) = (EntitySet::<Value>::new(), true);
    while std::mem::take(&mut changed) {
        for (id, block) in cfg.order.iter().rev().map(|&id| (id, &function.blocks[id])) {
            if let Terminator::Branch(condition, _) = block.terminator
                && loops.innermost[id].is_some()
            {
                changed |= telling.insert(condition);
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    changed |= telling.contains(param) && telling.insert(arg);
                }
            }
            for inst in block.insts.iter().rev() {
                let args = match inst.op {
                    op if op.is_pure() && telling.contains(inst.results[0]) => &inst.args[..],
                    op if op.is_integer_division() => &inst.args[1..],
                    Op::Binary(BinaryOp::Mul) if function.as_constant(inst.args[1]).is_none() => {
                        &inst.args
                    }
                    Op::Call(_) => &inst.args,
                    _ => &[],
                };
                for &arg in args.iter().filter(|&&arg| !function.ty(arg).is_float()) {
                    changed |= telling.insert(arg);
                }
            }
        }
    }

    let (mut words, mut uses_size) = (Vec::new(), false);
    for inst in function.insts().filter(|i| i.results.iter().any(|&r| telling.contains(r))) {
        match inst.op {
            Op::Argument { offset } if function.ty(inst.results[0]) == Type::I32 => {
                words.push(offset)
            }
            op => uses_size |= matches!(op, Op::Query(Query::GlobalSize(_))),
        }
    }
    (uses_size || !words.is_empty()).then_some(words)
}
