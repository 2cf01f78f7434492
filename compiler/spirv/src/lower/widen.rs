//! Computes 8- and 16-bit integers in 32 bits, with zeros above.
//!
//! That is how most GPUs hold them anyway, and it needs no feature. The narrow types remain only
//! beside the loads and stores that the device has for them, and as the bits of a half.

use scoria_ir::BinaryOp::{self, AShr, LShr, Mul, Shl};
use scoria_ir::{Builder, CastOp, Function, Op, Predicate, Type, UnaryOp, Value, Values};

use super::is_narrow;

/// Runs after `expand`, with one element in each narrow access.
pub fn run(function: &mut Function) {
    let before = function.values.clone();
    let types = function.values.values_mut().map(|value| &mut value.ty);
    types.chain(&mut function.results).filter(|ty| is_narrow(**ty)).for_each(|ty| *ty = Type::I32);

    function.rewrite(|builder, inst| {
        let [from, to] = [inst.args.last(), inst.results.first()].map(|v| v.map(|&v| before[v].ty));
        let ty = from.into_iter().chain(to).find(|&ty| is_narrow(ty))?;
        let mut narrow = Narrow { builder, ty };
        let result = match (inst.op, &inst.args[..]) {
            (Op::Unary(op), &[x]) => narrow.unary(op, x)?,
            (Op::Binary(op), &[x, y]) => narrow.binary(op, x, y)?,
            (Op::Compare(predicate @ (Predicate::SLt | Predicate::SLe)), &[x, y]) => {
                let [x, y] = [x, y].map(|x| narrow.signed(x));
                builder.compare(predicate, x, y)
            }
            (Op::Cast(op), &[x]) => narrow.cast(op, x, to?),
            (Op::Load(access), &[pointer]) => {
                let number = builder.load(access, pointer, ty, 1)[0];
                builder.cast(CastOp::ZExt, number, Type::I32)
            }
            (Op::Store(access), &[pointer, x]) => {
                let number = builder.cast(CastOp::Trunc, x, ty);
                builder.store(access, pointer, &[number]);
                return Some(Values::new());
            }
            _ => return None,
        };
        Some([result].into())
    });
}

struct Narrow<'a, 'function> {
    builder: &'a mut Builder<'function>,
    /// The operand's type if that is narrow, or else the result's.
    ty: Type,
}

impl Narrow<'_, '_> {
    fn spare_bits(&self) -> u64 {
        (32 - self.ty.bits()).into()
    }

    fn signed(&mut self, x: Value) -> Value {
        let top = self.builder.binary_constant(Shl, x, self.spare_bits());
        self.builder.binary_constant(AShr, top, self.spare_bits())
    }

    fn cut(&mut self, x: Value, ty: Type) -> Value {
        self.builder.binary_constant(BinaryOp::And, x, ty.all_ones())
    }

    fn unary(&mut self, op: UnaryOp, mut x: Value) -> Option<Value> {
        if op == UnaryOp::TrailingZeros {
            x = self.builder.binary_constant(BinaryOp::Or, x, 1 << self.ty.bits());
            return Some(self.builder.unary(op, x));
        }
        let correction = match op {
            UnaryOp::LeadingZeros => BinaryOp::Sub,
            UnaryOp::BitReverse => LShr,
            _ => return None,
        };
        let whole = self.builder.unary(op, x);
        Some(self.builder.binary_constant(correction, whole, self.spare_bits()))
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
        use BinaryOp::{Add, SDiv, SMax, SMin, SMulHigh, Sub, UMulHigh};
        let (x, y) = match op {
            Add | Sub | Mul | Shl | UMulHigh => (x, y),
            SMulHigh | SDiv | SMin | SMax => (self.signed(x), self.signed(y)),
            AShr => (self.signed(x), y),
            _ => return None,
        };
        let result = if let UMulHigh | SMulHigh = op {
            let product = self.builder.binary(Mul, x, y);
            self.builder.binary_constant(LShr, product, self.ty.bits().into())
        } else {
            self.builder.binary(op, x, y)
        };
        Some(self.cut(result, self.ty))
    }

    fn cast(&mut self, op: CastOp, mut x: Value, to: Type) -> Value {
        if let CastOp::SExt | CastOp::SignedToFloat = op {
            x = self.signed(x);
        }
        let held = if is_narrow(to) { Type::I32 } else { to };
        let result = match op {
            CastOp::Bitcast if to == Type::F16 => return self.builder.from_bits(x, to),
            CastOp::Bitcast => return self.builder.to_bits(x, held),
            CastOp::ZExt => return self.builder.resize(op, x, held),
            CastOp::Trunc | CastOp::SExt => self.builder.resize(op, x, held),
            _ => self.builder.cast(op, x, held),
        };
        if is_narrow(to) { self.cut(result, to) } else { result }
    }
}
