//! Turns a choice between a constant and zero, by one bit of a word, into a mask. A GPU joins the
//! masking with the logic that follows, as in checksums and arithmetic on polynomials.

use cranelift_entity::SecondaryMap;
use scoria_ir::BinaryOp::{AShr, And, Shl, Xor};
use scoria_ir::{Function, Inst, Op, Predicate, Type, Value};

pub fn run(function: &mut Function) {
    let mut definitions = SecondaryMap::<Value, Option<Inst>>::new();
    for inst in function.insts().filter(|inst| matches!(inst.op, Op::Binary(And) | Op::Compare(_)))
    {
        definitions[inst.results[0]] = Some(inst.clone());
    }
    function.rewrite(|b, inst| {
        let (Op::Select, &[condition, yes, no]) = (inst.op, &inst.args[..]) else { return None };
        let with_constant = |value: Value, op: Op| {
            let inst = definitions[value].as_ref().filter(|inst| inst.op == op)?;
            Some((inst.args[0], b.function.as_constant(inst.args[1])?))
        };
        let (masked, 0) = with_constant(condition, Op::Compare(Predicate::Eq))? else {
            return None;
        };
        let (word, bit) = with_constant(masked, Op::Binary(And))?;
        let [if_clear, if_set] = [b.function.as_constant(yes)?, b.function.as_constant(no)?];
        if !bit.is_power_of_two()
            || if_clear.min(if_set) != 0
            || [b.ty(word), b.ty(yes)] != [Type::I32; 2]
        {
            return None;
        }
        let sign = b.binary_constant(Shl, word, (31 - bit.ilog2()).into());
        let mask = b.binary_constant(AShr, sign, 31);
        let change = b.binary_constant(And, mask, if_clear ^ if_set);
        Some([b.binary(Xor, change, yes)].into())
    });
}
