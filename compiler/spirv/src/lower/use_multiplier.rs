//! For GPUs that multiply integers in a unit of its own, as quickly as they add. Hashes and ciphers
//! leave that unit idle, and wait for the one that shifts, does logic and adds.
//!
//! In a block where shifts and logic prevail, `x + y` becomes `x * 1 + y`, with a 1 that the driver
//! cannot see.

use cranelift_entity::EntitySet;
use scoria_ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Xor};
use scoria_ir::{Block, Function, Inst, Module, Op, Type, Value};

/// A block with fewer shifts and logical operations is not held up by them.
const FEWEST_OPERATIONS: usize = 32;

/// Gives the offset at which the argument block now has the 1, if the kernel reads it.
pub fn run(module: &mut Module) -> Option<u32> {
    let (offset, mut is_read) = (module.block_bytes, false);
    for function in module.functions.values_mut() {
        let mut sums = EntitySet::new();
        sums.extend(function.blocks.values().flat_map(|block| sums_to_move(function, block)));
        is_read |= !sums.is_empty();
        function.rewrite(|b, inst| {
            inst.results.first().filter(|&&result| sums.contains(result))?;
            let one = b.op(Op::Argument { offset }, &[], Type::I32);
            let product = b.binary(Mul, inst.args[0], one);
            Some([b.binary(Add, product, inst.args[1])].into())
        });
    }
    module.block_bytes += if is_read { 4 } else { 0 };
    is_read.then_some(offset)
}

/// Sums of mixed bits. Others may be indices, which the driver should be able to follow.
fn sums_to_move(function: &Function, block: &Block) -> Vec<Value> {
    let (mut shifts, mut logic, mut sums) = (0, 0, Vec::new());
    let mut mixed = std::collections::HashSet::new();
    let on_words = |inst: &&Inst| matches!(inst.results[..], [x] if function.ty(x) == Type::I32);
    for inst in block.insts.iter().filter(on_words) {
        match inst.op {
            Op::Ternary(_) | Op::Binary(Shl | LShr | AShr) => shifts += 1,
            Op::Binary(And | Or | Xor) => logic += 1,
            Op::Binary(Add) if inst.args.iter().any(|arg| mixed.contains(arg)) => {
                sums.push(inst.results[0])
            }
            _ => continue,
        }
        if matches!(inst.op, Op::Ternary(_) | Op::Binary(Xor | Add)) {
            mixed.insert(inst.results[0]);
        }
    }
    // One instruction does two steps of logic.
    if shifts + logic / 2 < sums.len().max(FEWEST_OPERATIONS) {
        sums.clear();
    }
    sums
}
