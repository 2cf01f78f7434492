//! Identities that need no more than an instruction and those that define its operands.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{BinaryOp, CastOp, Flags, Function, Inst, Op, Predicate, Type, Value, fold};

pub type Definitions = SecondaryMap<Value, Option<Inst>>;

pub enum Outcome {
    /// The instruction's result equals this value.
    Value(Value),
    /// The instruction is now a simpler one.
    Changed,
}

/// Takes one step on a pure instruction.
pub fn reduce(
    function: &mut Function,
    definitions: &Definitions,
    inst: &mut Inst,
) -> Option<Outcome> {
    let (ty, operand_type) = (function.ty(inst.results[0]), function.ty(*inst.args.last()?));
    let constants: Option<SmallVec<u64, 3>> =
        inst.args.iter().map(|&arg| function.as_constant(arg)).collect();
    let mut algebra = Algebra { function, definitions, ty };
    if let Some(constants) = constants {
        return algebra.constant(fold::evaluate(inst.op, operand_type, &constants)?);
    }
    match (inst.op, &inst.args[..]) {
        (Op::Binary(op), &[x, y]) if !ty.is_float() => algebra.binary(inst, op, x, y),
        (Op::PtrAdd, &[pointer, bytes]) => match algebra.function.as_constant(bytes)? {
            0 => Some(Outcome::Value(pointer)),
            bytes => algebra.reassociate(inst, bytes),
        },
        (Op::Cast(op), &[x]) => algebra.cast(inst, op, x),
        (Op::Select, &[condition, x, y]) => algebra.select(condition, x, y),
        (Op::Compare(predicate), &[x, y]) => algebra.compare(inst, predicate, x, y),
        _ => None,
    }
}

fn change(inst: &mut Inst, op: Op, args: &[Value]) -> Option<Outcome> {
    (inst.op, inst.flags, inst.args) = (op, Flags::default(), args.into());
    Some(Outcome::Changed)
}

struct Algebra<'a> {
    function: &'a mut Function,
    definitions: &'a Definitions,
    /// The type of the result.
    ty: Type,
}

impl Algebra<'_> {
    fn constant(&mut self, bits: u64) -> Option<Outcome> {
        Some(Outcome::Value(self.function.constant(self.ty, bits)))
    }

    fn binary(&mut self, inst: &mut Inst, op: BinaryOp, x: Value, y: Value) -> Option<Outcome> {
        use BinaryOp::*;
        let associates = matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax);
        let ones = self.ty.all_ones();
        match (op, self.function.as_constant(x), self.function.as_constant(y)) {
            (_, Some(_), _) if associates => {
                inst.args.swap(0, 1);
                Some(Outcome::Changed)
            }
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
            | (Mul | UDiv | SDiv, _, Some(1)) => Some(Outcome::Value(x)),
            (Mul | And, _, Some(0))
            | (URem | SRem, _, Some(1))
            | (Shl | LShr | AShr, Some(0), _) => self.constant(0),
            (And, _, Some(bits)) if bits == ones => Some(Outcome::Value(x)),
            (Or, _, Some(bits)) if bits == ones => Some(Outcome::Value(y)),
            (And | Or | UMin | UMax | SMin | SMax, ..) if x == y => Some(Outcome::Value(x)),
            (Sub | Xor, ..) if x == y => self.constant(0),
            (_, _, Some(bits)) if associates => self.reassociate(inst, bits),
            _ => None,
        }
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn reassociate(&mut self, inst: &mut Inst, b: u64) -> Option<Outcome> {
        let inner = self.definitions[inst.args[0]].as_ref().filter(|inner| inner.op == inst.op)?;
        let (a, ty) = (self.function.as_constant(inner.args[1])?, self.ty.as_integer());
        let combined = self.function.constant(ty, fold::evaluate(inst.op, ty, &[a, b])?);
        // Wrap flags say more about an index than one saved addition is worth.
        let has_flags = inst.flags != Flags::default();
        if has_flags { None } else { change(inst, inst.op, &[inner.args[0], combined]) }
    }

    fn cast(&mut self, inst: &mut Inst, op: CastOp, x: Value) -> Option<Outcome> {
        use CastOp::*;
        let inner = self.definitions[x].as_ref()?;
        let Op::Cast(first) = inner.op else { return None };
        let source = inner.args[0];
        let source_type = self.function.ty(source);
        match (first, op) {
            (ZExt | SExt, Trunc)
            | (Bitcast, Bitcast)
            | (PtrToInt, IntToPtr)
            | (IntToPtr, PtrToInt)
            | (ChangeSpace, ChangeSpace)
                if source_type == self.ty =>
            {
                Some(Outcome::Value(source))
            }
            (ZExt | SExt, Trunc) if source_type.bits() > self.ty.bits() => {
                change(inst, Op::Cast(Trunc), &[source])
            }
            (ZExt | SExt | Trunc, Trunc) | (ZExt, ZExt | SExt) | (SExt, SExt) => {
                change(inst, inner.op, &[source])
            }
            _ => None,
        }
    }

    fn select(&mut self, condition: Value, x: Value, y: Value) -> Option<Outcome> {
        let value = match [condition, x, y].map(|value| self.function.as_constant(value)) {
            [Some(0), ..] => y,
            [Some(_), ..] => x,
            [_, Some(1), Some(0)] if self.ty == Type::Bool => condition,
            [_, Some(a), Some(b)] if a == b => x,
            _ if x == y => x,
            _ => return None,
        };
        Some(Outcome::Value(value))
    }

    fn compare(
        &mut self,
        inst: &mut Inst,
        predicate: Predicate,
        x: Value,
        y: Value,
    ) -> Option<Outcome> {
        let ty = self.function.ty(x);
        let outcome = |x, y| fold::evaluate(Op::Compare(predicate), ty, &[x, y]);
        if x == y {
            return self.constant(outcome(0, 0)?);
        }
        // A choice between two constants, compared with a third, depends on the condition alone.
        let select = self.definitions[x].as_ref().filter(|inner| inner.op == Op::Select)?;
        let side = |x| outcome(self.function.as_constant(x)?, self.function.as_constant(y)?);
        match (side(select.args[1])?, side(select.args[2])?) {
            (1, 0) => Some(Outcome::Value(select.args[0])),
            (0, 1) => {
                let all = self.function.constant(Type::Bool, 1);
                change(inst, Op::Binary(BinaryOp::Xor), &[select.args[0], all])
            }
            (both, _) => self.constant(both),
        }
    }
}
