//! Turns the byte address of a local or private access into an array index.
//!
//! Shifting the finished address would hide its parts from the driver, which could then neither
//! fold a constant into the access nor see which element is meant. So each 32-bit sum and product
//! is also kept as `(variable << shift) + constant`, and the index is built from those parts. What
//! no access needs is dropped with the rest of the unused code.

use rspirv::spirv::{self, Word};
use scoria_ir::{BinaryOp, Inst, Op, Type, Value};

use super::function::Emitter;

/// Below this, a constant part cannot make the variable part of an address wrap.
const LARGEST_PART: i64 = 1 << 28;

/// A value as a signed integer, exactly.
#[derive(Clone, Copy)]
pub struct Linear {
    /// The variable and its shift.
    scaled: Option<(Word, u32)>,
    constant: i64,
}

impl Emitter<'_, '_> {
    /// The index of the element of `size` bytes at `pointer + offset`.
    pub fn index(&mut self, pointer: Value, offset: i64, size: u32) -> Word {
        let Linear { scaled, constant } = self.linear(pointer);
        let (constant, wanted) = (constant + offset, size.trailing_zeros());
        let elements = (constant >> wanted) as u64;
        let variable = match scaled {
            None => return self.out.word(elements as u32),
            Some((variable, shift)) if shift >= wanted => self.shift_left(variable, shift - wanted),
            Some((variable, shift)) => {
                let bytes = self.shift_left(variable, shift);
                let bytes = self.unless_zero(spirv::Op::IAdd, bytes, constant as u64 % size as u64);
                self.unless_zero(spirv::Op::ShiftRightArithmetic, bytes, wanted.into())
            }
        };
        self.unless_zero(spirv::Op::IAdd, variable, elements)
    }

    pub fn track_address(&mut self, inst: &Inst) {
        let [result] = inst.results[..] else { return };
        if self.function.ty(result).bits() != 32 {
            return;
        }
        let factor = || self.function.as_constant(inst.args[1]).map(|c| Type::I32.sign_extend(c));
        let linear = match inst.op {
            Op::ObjectAddress(object) => {
                let constant = self.shader.module.objects[object].address.into();
                Some(Linear { scaled: None, constant })
            }
            Op::PtrAdd => self.sum(inst),
            _ if !inst.flags.no_signed_wrap => None,
            Op::Binary(BinaryOp::Add) => self.sum(inst),
            Op::Binary(BinaryOp::Mul) => factor().and_then(|c| self.product(inst.args[0], c)),
            Op::Binary(BinaryOp::Shl) => {
                factor().and_then(|c| self.product(inst.args[0], 1 << (c & 31)))
            }
            _ => None,
        };
        self.linear[result] = linear.filter(|linear| linear.constant.abs() < LARGEST_PART);
    }

    fn linear(&mut self, value: Value) -> Linear {
        match (self.linear[value], self.function.as_constant(value)) {
            (Some(linear), _) => linear,
            (_, Some(bits)) => Linear { scaled: None, constant: Type::I32.sign_extend(bits) },
            _ => Linear { scaled: Some((self.value(value), 0)), constant: 0 },
        }
    }

    fn sum(&mut self, inst: &Inst) -> Option<Linear> {
        let (x, y) = (self.linear(inst.args[0]), self.linear(inst.args[1]));
        let constant = x.constant + y.constant;
        let scaled = match (x.scaled, y.scaled) {
            (Some((_, 0)), Some((_, 0))) if constant == 0 => return None,
            (Some(x), Some(y)) => {
                let common = x.1.min(y.1);
                let terms = [x, y].map(|(term, shift)| self.shift_left(term, shift - common));
                Some((self.out.op(spirv::Op::IAdd, Type::I32, &terms), common))
            }
            (x, y) => x.or(y),
        };
        Some(Linear { scaled, constant })
    }

    fn product(&mut self, value: Value, factor: i64) -> Option<Linear> {
        let linear = self.linear(value);
        let (variable, shift) = linear.scaled?;
        let zeros = factor.trailing_zeros();
        if shift + zeros >= 32 {
            return None;
        }
        let variable = match factor >> zeros {
            1 => variable,
            odd => self.out.op_constant(spirv::Op::IMul, Type::I32, variable, odd as u64),
        };
        Some(Linear { scaled: Some((variable, shift + zeros)), constant: linear.constant * factor })
    }

    fn shift_left(&mut self, x: Word, bits: u32) -> Word {
        self.unless_zero(spirv::Op::ShiftLeftLogical, x, bits.into())
    }

    fn unless_zero(&mut self, op: spirv::Op, x: Word, y: u64) -> Word {
        if y == 0 { x } else { self.out.op_constant(op, Type::I32, x, y) }
    }
}
