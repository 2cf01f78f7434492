//! For GPUs that multiply integers in a unit of its own, as quickly as they add. Hashes and ciphers
//! leave that unit idle, and wait for the one that shifts, does logic and adds.
//!
//! In a block where shifts and logic prevail, `x + y` becomes `x * 1 + y`, with a 1 that the driver
//! cannot see. And a choice between a constant and zero by one bit becomes a product with that bit.

use cranelift_entity::{EntitySet, SecondaryMap};
use scoria_ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Xor};
use scoria_ir::{Block, Builder, Function, Inst, Op, Predicate, Query, Type, Value};
use smallvec::smallvec;

/// A block with fewer shifts and logical operations is not held up by them.
const FEWEST_OPERATIONS: usize = 32;

pub fn run(function: &mut Function) {
    let mut sums = EntitySet::new();
    sums.extend(function.blocks.values().flat_map(|block| sums_to_move(function, block)));
    let mut definitions = SecondaryMap::<Value, Option<Inst>>::new();
    function.rewrite(|b, inst| {
        let result = *inst.results.first()?;
        definitions[result] = Some(inst.clone());
        if !sums.contains(result) {
            return Some(smallvec![product_with_bit(b, inst, &definitions)?]);
        }
        let dimensions = b.op(Op::Query(Query::WorkDimensions), &[], Type::I32);
        let up_to_seven = b.binary_constant(Add, dimensions, 4);
        let one = b.binary_constant(LShr, up_to_seven, 2);
        let product = b.binary(Mul, inst.args[0], one);
        Some(smallvec![b.binary(Add, product, inst.args[1])])
    });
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

/// Matches `(x & 1) == 0 ? 0 : constant`.
fn product_with_bit(
    b: &mut Builder,
    inst: &Inst,
    definitions: &SecondaryMap<Value, Option<Inst>>,
) -> Option<Value> {
    let (Op::Select, &[condition, zero, factor]) = (inst.op, &inst.args[..]) else { return None };
    let constant = |value| b.function.as_constant(value);
    let left_of = |value: Value, op: Op, right: u64| {
        let inst = definitions[value].as_ref()?;
        (inst.op == op && constant(inst.args[1]) == Some(right)).then(|| inst.args[0])
    };
    let bit = left_of(condition, Op::Compare(Predicate::Eq), 0)?;
    left_of(bit, Op::Binary(And), 1)?;
    let matches = [b.ty(bit), b.ty(factor)] == [Type::I32; 2]
        && constant(zero) == Some(0)
        && constant(factor).is_some();
    matches.then(|| b.binary(Mul, bit, factor))
}
