//! Arithmetic, logic and bit operations.

use rspirv::spirv::{FPFastMathMode, Op};

use super::Outcome;
use crate::Result;
use crate::annotations::Mark;
use crate::library::Sign::{Signed, Unsigned};
use crate::translator::Translator;
use crate::types::Type;
use crate::values::Value;

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, ty: &Type) -> Outcome {
        let mut plain = |name: &str, test| {
            let [x, y] = self.next_pair(test)?;
            self.binary(&self.with_flags(name), &x, &y)
        };
        let value = match op {
            Op::IAdd => plain("add", Type::is_int),
            Op::ISub => plain("sub", Type::is_int),
            Op::IMul => plain("mul", Type::is_int),
            Op::UDiv => plain("udiv", Type::is_int),
            Op::SDiv => plain("sdiv", Type::is_int),
            Op::UMod => plain("urem", Type::is_int),
            Op::SRem => plain("srem", Type::is_int),
            Op::BitwiseAnd => plain("and", Type::is_int),
            Op::BitwiseOr => plain("or", Type::is_int),
            Op::BitwiseXor => plain("xor", Type::is_int),
            Op::LogicalAnd => plain("and", Type::is_bool),
            Op::LogicalOr => plain("or", Type::is_bool),
            Op::FDiv => plain("fdiv", Type::is_float),
            Op::FRem => plain("frem", Type::is_float),
            Op::FAdd => self.float_sum("fadd"),
            Op::FSub => self.float_sum("fsub"),
            Op::FMul | Op::VectorTimesScalar => self.float_product(op),
            Op::SMod => self.modulo("srem", Type::is_int),
            Op::FMod => self.modulo("frem", Type::is_float),
            Op::ShiftLeftLogical => self.shift("shl"),
            Op::ShiftRightLogical => self.shift("lshr"),
            Op::ShiftRightArithmetic => self.shift("ashr"),
            Op::SNegate => {
                let x = self.next_such(Type::is_int)?;
                self.binary(&self.with_flags("sub"), &Value::zero(&x.ty), &x)
            }
            Op::FNegate => self.next_such(Type::is_float).and_then(|x| self.negate(&x)),
            Op::Not | Op::LogicalNot => {
                let x = self.next_such(if op == Op::Not { Type::is_int } else { Type::is_bool })?;
                self.binary_constant("xor", &x, u64::MAX)
            }
            Op::Any => self.next_such(Type::is_bool).and_then(|x| self.reduce("or", &x)),
            Op::All => self.next_such(Type::is_bool).and_then(|x| self.reduce("and", &x)),
            Op::Dot => self.float_dot(),
            Op::SDot | Op::SDotAccSat => self.integer_dot(op, ty, [true, true]),
            Op::UDot | Op::UDotAccSat => self.integer_dot(op, ty, [false, false]),
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(op, ty, [true, false]),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.double_width(op, ty)
            }
            Op::BitCount => self.bits("popcount", 1, 0).and_then(|x| self.resize(x, ty, false)),
            Op::BitReverse => self.bits("bit_reverse", 1, 0),
            Op::BitFieldInsert => self.bits("bitfield_insert", 2, 2),
            Op::BitFieldSExtract => self.bits("bitfield_extract_signed", 1, 2),
            Op::BitFieldUExtract => self.bits("bitfield_extract_unsigned", 1, 2),
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// An LLVM operation, with the freedoms that the decorations and the build options give it.
    fn with_flags(&self, name: &str) -> String {
        let decorations = self.annotations.of(self.result);
        let mode = |bit| decorations.fast_math.is_some_and(|mode| mode.contains(bit));
        let option = |name| self.options.has(name);
        let fast = mode(FPFastMathMode::FAST) || option("-cl-fast-relaxed-math");
        let (finite, loose) =
            (option("-cl-finite-math-only"), option("-cl-unsafe-math-optimizations"));
        let flags: &[_] = match name {
            "add" | "sub" | "mul" | "shl" => &[
                (" nuw", decorations.has(Mark::NoUnsignedWrap)),
                (" nsw", decorations.has(Mark::NoSignedWrap)),
            ],
            "fadd" | "fsub" | "fmul" | "fdiv" => &[
                (" fast", fast),
                (" reassoc nsz arcp afn", loose),
                (" nnan", finite || mode(FPFastMathMode::NOT_NAN)),
                (" ninf", finite || mode(FPFastMathMode::NOT_INF)),
                (" nsz", option("-cl-no-signed-zeros") || mode(FPFastMathMode::NSZ)),
                (" arcp", mode(FPFastMathMode::ALLOW_RECIP)),
                (" reassoc", mode(FPFastMathMode::ALLOW_REASSOC)),
                (" contract", loose || option("-cl-mad-enable")),
                (" contract", mode(FPFastMathMode::ALLOW_CONTRACT)),
            ],
            _ => &[],
        };
        flags.iter().filter(|(_, is_on)| *is_on).fold(name.into(), |text, (flag, _)| text + flag)
    }

    fn negate(&mut self, x: &Value) -> Result<Value> {
        if self.body.is_some() {
            return self.instruction(&x.ty, format_args!("fneg {x}"));
        }
        let sign_bit = 1 << (x.ty.bits() - 1);
        crate::fold::lanes(&x.ty, [x], |[bits]| Some(bits ^ sign_bit))
    }

    fn float_product(&mut self, op: Op) -> Result<Value> {
        let (x, mut y) = (self.next_such(Type::is_float)?, self.next_value()?);
        if op == Op::VectorTimesScalar {
            y = self.compose(&x.ty, vec![y; x.ty.lanes() as usize])?;
        }
        let product = self.binary(&self.with_flags("fmul"), &x, &y)?;
        if let (Some(body), true) = (&mut self.body, self.may_contract) {
            body.products.insert(self.result, [x, y]);
        }
        Ok(product)
    }

    /// A product is fused here, as clang does it, and not by a flag. The result is then the same
    /// whatever the later stages know, which lets the kernel be specialised.
    fn float_sum(&mut self, name: &str) -> Result<Value> {
        let ids = self.operands.0;
        let (terms, operation) = (self.next_pair(Type::is_float)?, self.with_flags(name));
        let product =
            |side: usize| Some((side, self.body.as_ref()?.products.get(&ids[side])?.clone()));
        let Some((side, [x, y])) = product(0).or_else(|| product(1)).filter(|_| operation == name)
        else {
            return self.binary(&operation, &terms[0], &terms[1]);
        };
        let mut operands = [x, y, terms[1 - side].clone()];
        if name == "fsub" {
            let subtracted = &mut operands[if side == 0 { 2 } else { 0 }];
            *subtracted = self.negate(subtracted)?;
        }
        self.intrinsic("fmuladd", &terms[0].ty, &operands)
    }

    /// The remainder that has the sign of the divisor.
    fn modulo(&mut self, name: &str, test: fn(&Type) -> bool) -> Result<Value> {
        let [x, y] = self.next_pair(test)?;
        let remainder = self.binary(name, &x, &y)?;
        let integers = Type::int(x.ty.bits()).with_lanes(x.ty.lanes());
        let bits = self.cast("bitcast", &remainder, &integers)?;
        let divisor_bits = self.cast("bitcast", &y, &integers)?;
        let signs = self.binary("xor", &bits, &divisor_bits)?;
        let differs = self.binary_constant("icmp slt", &signs, 0)?;
        let sum = self.binary(if x.ty.is_float() { "fadd" } else { "add" }, &remainder, &y)?;
        let (magnitude, zero) = match x.ty.is_float() {
            true => (self.binary_constant("shl", &bits, 1)?, self.negate(&remainder)?),
            false => (bits, remainder.clone()),
        };
        let is_zero = self.binary_constant("icmp eq", &magnitude, 0)?;
        let moved = self.select(&is_zero, &zero, &sum)?;
        self.select(&differs, &moved, &remainder)
    }

    /// Too long a shift gives some value in SPIR-V, and poison in LLVM.
    fn shift(&mut self, name: &str) -> Result<Value> {
        let (x, count) = (self.next_value()?, self.next_value()?);
        let (count, mask) = (self.resize(count, &x.ty, false)?, u64::from(x.ty.bits() - 1));
        let count = match count.as_bits() {
            Some(count) => Value::splat(&x.ty, count & mask),
            None => self.binary_constant("and", &count, mask)?,
        };
        self.binary(&self.with_flags(name), &x, &count)
    }

    fn float_dot(&mut self) -> Result<Value> {
        let vectors = self.next_pair(Type::is_float)?;
        if vectors[0].ty.lanes() <= 4 {
            return self.library("dot", vectors[0].ty.scalar(), &vectors, &[Signed]);
        }
        let products = self.binary("fmul", &vectors[0], &vectors[1])?;
        self.reduce("fadd", &products)
    }

    /// The result may have any width, unlike that of `dot` in OpenCL C.
    fn integer_dot(&mut self, op: Op, ty: &Type, signed: [bool; 2]) -> Result<Value> {
        ensure!(ty.is_int() && ty.lanes() == 1, "its result cannot be {ty}");
        let mut vectors = self.next_pair(Type::is_int)?;
        for (vector, signed) in vectors.iter_mut().zip(signed) {
            if vector.ty == Type::int(32) {
                *vector = self.cast("bitcast", vector, &Type::int(8).with_lanes(4))?;
            }
            *vector = self.resize(vector.clone(), &ty.with_lanes(vector.ty.lanes()), signed)?;
        }
        let products = self.binary("mul", &vectors[0], &vectors[1])?;
        let sum = self.reduce("add", &products)?;
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let terms = [sum, self.next_of(ty)?];
        self.library("add_sat", ty, &terms, &[if signed[0] { Signed } else { Unsigned }])
    }

    /// The operations that give a low and a high part.
    fn double_width(&mut self, op: Op, ty: &Type) -> Result<Value> {
        let operands = self.next_pair(Type::is_int)?;
        let [x, y] = &operands;
        let (low, high) = if let Op::IAddCarry | Op::ISubBorrow = op {
            let low = self.binary(if op == Op::IAddCarry { "add" } else { "sub" }, x, y)?;
            let carry = self.binary("icmp ult", if op == Op::IAddCarry { &low } else { x }, y)?;
            (low, self.cast("zext", &carry, &x.ty)?)
        } else {
            let sign = if op == Op::SMulExtended { Signed } else { Unsigned };
            (self.binary("mul", x, y)?, self.library("mul_hi", &x.ty, &operands, &[sign])?)
        };
        self.compose(ty, vec![low, high])
    }

    /// Calls a function that takes so many integers of one type, and then so many bit positions.
    fn bits(&mut self, function: &str, integers: usize, positions: usize) -> Result<Value> {
        let mut arguments = vec![self.next_such(Type::is_int)?];
        let ty = arguments[0].ty.clone();
        for index in 1..integers + positions {
            arguments.push(if index < integers {
                self.next_of(&ty)
            } else {
                self.next_unsigned(32)
            }?);
        }
        self.library(function, &ty, &arguments, &[Unsigned])
    }
}
