//! Operators and comparisons.

use scoria_ir::{BinaryOp, Flags, Op, Predicate, Type, UnaryOp, Values};

use super::body::Body;
use super::integer::Int;
use super::{Result, shape, unsupported};
use crate::llvm::{self, IntPredicate, Opcode, RealPredicate};

fn flags(instruction: llvm::Value) -> Flags {
    let (signed, unsigned) = instruction.never_wraps();
    Flags {
        no_signed_wrap: signed || instruction.is_disjoint(),
        no_unsigned_wrap: unsigned || instruction.is_disjoint(),
        contract: instruction.may_contract(),
        relaxed: instruction.is_relaxed(),
        line: 0,
    }
}

impl<'c> Body<'_, '_, 'c> {
    /// Applies `op` to each lane, with the flags of `instruction`.
    pub fn apply(
        &mut self,
        op: Op,
        instruction: llvm::Value<'c>,
        operands: impl IntoIterator<Item = llvm::Value<'c>>,
    ) -> Result<Values> {
        let (ty, flags) = (shape::scalar(instruction.ty())?, flags(instruction));
        self.by_lanes(instruction.ty(), operands, |b, args| {
            Ok(b.inst(op, flags, &args.concat(), &[ty]))
        })
    }

    pub fn arithmetic(&mut self, value: llvm::Value<'c>) -> Result<Values> {
        use Opcode::*;
        let bits = value.ty().scalar().int_bits();
        let is_native = bits.is_none_or(|bits| Type::integer(bits).is_some_and(Type::is_integer));
        let op = match value.opcode() {
            Some(LLVMFNeg) => return self.apply(Op::Unary(UnaryOp::FNeg), value, value.operands()),
            Some(LLVMOr) if is_native && value.is_disjoint() => BinaryOp::Add,
            Some(LLVMAdd) => BinaryOp::Add,
            Some(LLVMSub) => BinaryOp::Sub,
            Some(LLVMMul) => BinaryOp::Mul,
            Some(LLVMUDiv) => BinaryOp::UDiv,
            Some(LLVMSDiv) => BinaryOp::SDiv,
            Some(LLVMURem) => BinaryOp::URem,
            Some(LLVMSRem) => BinaryOp::SRem,
            Some(LLVMShl) => BinaryOp::Shl,
            Some(LLVMLShr) => BinaryOp::LShr,
            Some(LLVMAShr) => BinaryOp::AShr,
            Some(LLVMAnd) => BinaryOp::And,
            Some(LLVMOr) => BinaryOp::Or,
            Some(LLVMXor) => BinaryOp::Xor,
            Some(LLVMFAdd) => BinaryOp::FAdd,
            Some(LLVMFSub) => BinaryOp::FSub,
            Some(LLVMFMul) => BinaryOp::FMul,
            Some(LLVMFDiv) => BinaryOp::FDiv,
            _ => return unsupported(value),
        };
        let is_logic = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        match bits {
            Some(bits) if !is_native => self.by_lanes(value.ty(), value.operands(), |b, args| {
                if is_logic {
                    return Ok(args[0]
                        .iter()
                        .zip(args[1])
                        .map(|(&x, &y)| b.binary(op, x, y))
                        .collect());
                }
                let [x, y] = [0, 1].map(|index| Int::from_parts(b, bits, args[index]));
                Ok(x.binary(b, op, &y).into_parts(b))
            }),
            _ => self.apply(Op::Binary(op), value, value.operands()),
        }
    }

    /// Pointers too.
    pub fn compare_integers(&mut self, compare: llvm::Value<'c>) -> Result<Values> {
        use IntPredicate::*;
        let (predicate, order) = match compare.int_predicate() {
            LLVMIntEQ => (Predicate::Eq, [0, 1]),
            LLVMIntNE => (Predicate::Ne, [0, 1]),
            LLVMIntULT => (Predicate::ULt, [0, 1]),
            LLVMIntULE => (Predicate::ULe, [0, 1]),
            LLVMIntSLT => (Predicate::SLt, [0, 1]),
            LLVMIntSLE => (Predicate::SLe, [0, 1]),
            LLVMIntUGT => (Predicate::ULt, [1, 0]),
            LLVMIntUGE => (Predicate::ULe, [1, 0]),
            LLVMIntSGT => (Predicate::SLt, [1, 0]),
            LLVMIntSGE => (Predicate::SLe, [1, 0]),
        };
        let bits =
            shape::fields(compare.operand(0).ty().scalar())?.iter().map(|field| field.1).sum();
        self.by_lanes(compare.ty(), compare.operands(), |b, args| {
            let [x, y] = order.map(|index| Int::from_parts(b, bits, args[index]));
            Ok([x.compare(b, predicate, &y)][..].into())
        })
    }

    pub fn compare_floats(&mut self, compare: llvm::Value<'c>) -> Result<Values> {
        use RealPredicate::*;
        let (predicate, order) = match compare.real_predicate() {
            LLVMRealPredicateFalse => return self.zeros(compare.ty()),
            LLVMRealPredicateTrue => return self.parts(compare.ty().int(-1)),
            LLVMRealOEQ => (Predicate::FEq, [0, 1]),
            LLVMRealONE => (Predicate::FNe, [0, 1]),
            LLVMRealOLT => (Predicate::FLt, [0, 1]),
            LLVMRealOLE => (Predicate::FLe, [0, 1]),
            LLVMRealOGT => (Predicate::FLt, [1, 0]),
            LLVMRealOGE => (Predicate::FLe, [1, 0]),
            LLVMRealORD => (Predicate::FOrdered, [0, 1]),
            LLVMRealUEQ => (Predicate::FUnorderedEq, [0, 1]),
            LLVMRealUNE => (Predicate::FUnorderedNe, [0, 1]),
            LLVMRealULT => (Predicate::FUnorderedLt, [0, 1]),
            LLVMRealULE => (Predicate::FUnorderedLe, [0, 1]),
            LLVMRealUGT => (Predicate::FUnorderedLt, [1, 0]),
            LLVMRealUGE => (Predicate::FUnorderedLe, [1, 0]),
            LLVMRealUNO => (Predicate::FUnordered, [0, 1]),
        };
        self.by_lanes(compare.ty(), order.map(|index| compare.operand(index)), |b, args| {
            Ok([b.compare(predicate, args[0][0], args[1][0])][..].into())
        })
    }
}
