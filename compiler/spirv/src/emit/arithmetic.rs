//! The operations on numbers that Vulkan has. `lower::expand` has replaced the others.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, GlslStd450Op as Library, Op, Word};
use scoria_ir::{BinaryOp, CastOp, Inst, Predicate, TernaryOp, Type, UnaryOp, Value};

use super::function::{Emitter, Words};
use super::writer::ids;

impl Emitter<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, inst: &Inst) -> Word {
        match op {
            UnaryOp::Popcount => self.core(Op::BitCount, inst),
            UnaryOp::BitReverse => self.core(Op::BitReverse, inst),
            // Both searches give -1 for zero.
            UnaryOp::LeadingZeros => {
                let operands = [self.out.word(31), self.library(Library::FindUMsb, inst)];
                self.out.op(Op::ISub, Type::I32, &operands)
            }
            UnaryOp::TrailingZeros => {
                let operands = [self.out.word(32), self.library(Library::FindILsb, inst)];
                self.library_op(Library::UMin, Type::I32, &operands)
            }
            UnaryOp::FNeg => self.precise(inst, |this| this.core(Op::FNegate, inst)),
            UnaryOp::FAbs => self.library(Library::FAbs, inst),
            UnaryOp::Sqrt => self.precise(inst, |this| this.library(Library::Sqrt, inst)),
            UnaryOp::Floor => self.library(Library::Floor, inst),
            UnaryOp::Ceil => self.library(Library::Ceil, inst),
            UnaryOp::Trunc => self.library(Library::Trunc, inst),
            UnaryOp::Rint => self.library(Library::RoundEven, inst),
            UnaryOp::NativeRecip => {
                let operands =
                    [self.out.constant(Type::F32, 1f32.to_bits().into()), self.first(inst)];
                self.out.op(Op::FDiv, Type::F32, &operands)
            }
            UnaryOp::NativeRsqrt => self.library(Library::InverseSqrt, inst),
            UnaryOp::NativeExp2 => self.library(Library::Exp2, inst),
            UnaryOp::NativeLog2 => self.library(Library::Log2, inst),
            UnaryOp::NativeSin => self.library(Library::Sin, inst),
            UnaryOp::NativeCos => self.library(Library::Cos, inst),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, inst: &Inst) -> Word {
        let logical = self.function.ty(inst.results[0]) == Type::Bool;
        match op {
            BinaryOp::Add => self.core(Op::IAdd, inst),
            BinaryOp::Sub => self.core(Op::ISub, inst),
            BinaryOp::Mul => self.core(Op::IMul, inst),
            BinaryOp::UMulHigh => self.high_word(Op::UMulExtended, inst),
            BinaryOp::SMulHigh => self.high_word(Op::SMulExtended, inst),
            BinaryOp::UDiv => self.core(Op::UDiv, inst),
            BinaryOp::SDiv => self.core(Op::SDiv, inst),
            BinaryOp::URem => self.core(Op::UMod, inst),
            BinaryOp::Shl => self.core(Op::ShiftLeftLogical, inst),
            BinaryOp::LShr => self.core(Op::ShiftRightLogical, inst),
            BinaryOp::AShr => self.core(Op::ShiftRightArithmetic, inst),
            BinaryOp::And if logical => self.core(Op::LogicalAnd, inst),
            BinaryOp::Or if logical => self.core(Op::LogicalOr, inst),
            BinaryOp::Xor if logical => self.core(Op::LogicalNotEqual, inst),
            BinaryOp::And => self.core(Op::BitwiseAnd, inst),
            BinaryOp::Or => self.core(Op::BitwiseOr, inst),
            BinaryOp::Xor => self.core(Op::BitwiseXor, inst),
            BinaryOp::UMin => self.library(Library::UMin, inst),
            BinaryOp::UMax => self.library(Library::UMax, inst),
            BinaryOp::SMin => self.library(Library::SMin, inst),
            BinaryOp::SMax => self.library(Library::SMax, inst),
            BinaryOp::FAdd => self.precise(inst, |this| this.core(Op::FAdd, inst)),
            BinaryOp::FSub => self.precise(inst, |this| this.core(Op::FSub, inst)),
            BinaryOp::FMul => self.precise(inst, |this| this.core(Op::FMul, inst)),
            BinaryOp::FDiv => self.precise(inst, |this| this.core(Op::FDiv, inst)),
            BinaryOp::FMin => self.library(Library::NMin, inst),
            BinaryOp::FMax => self.library(Library::NMax, inst),
            BinaryOp::SRem | BinaryOp::CopySign => unreachable!("{op:?} has been expanded"),
        }
    }

    pub fn ternary(&mut self, op: TernaryOp, inst: &Inst) -> Word {
        match op {
            TernaryOp::Fma => {
                let result = self.library(Library::Fma, inst);
                self.out.decorate_last(Decoration::NoContraction);
                result
            }
            TernaryOp::MulAdd => self.precise(inst, |this| this.library(Library::Fma, inst)),
            TernaryOp::FunnelShl | TernaryOp::FunnelShr => unreachable!("{op:?} has been expanded"),
        }
    }

    pub fn compare(&mut self, predicate: Predicate, inst: &Inst) -> Word {
        let op = match predicate {
            Predicate::Eq => Op::IEqual,
            Predicate::Ne => Op::INotEqual,
            Predicate::ULt => Op::ULessThan,
            Predicate::ULe => Op::ULessThanEqual,
            Predicate::SLt => Op::SLessThan,
            Predicate::SLe => Op::SLessThanEqual,
            Predicate::FEq => Op::FOrdEqual,
            Predicate::FNe => Op::FOrdNotEqual,
            Predicate::FLt => Op::FOrdLessThan,
            Predicate::FLe => Op::FOrdLessThanEqual,
            Predicate::FUnorderedEq => Op::FUnordEqual,
            Predicate::FUnorderedNe => Op::FUnordNotEqual,
            Predicate::FUnorderedLt => Op::FUnordLessThan,
            Predicate::FUnorderedLe => Op::FUnordLessThanEqual,
            Predicate::FUnordered => return self.any_nan(inst),
            Predicate::FOrdered => {
                let unordered = self.any_nan(inst);
                return self.out.op(Op::LogicalNot, Type::Bool, &[unordered]);
            }
        };
        self.core(op, inst)
    }

    pub fn cast(&mut self, op: CastOp, inst: &Inst) -> Word {
        match op {
            // NVIDIA's driver 580 narrows the arithmetic behind a short, and if it then finds a byte
            // swap, gives 0 for it. An operand that it cannot narrow stops that.
            CastOp::Trunc if self.function.ty(inst.results[0]) == Type::I16 => {
                let operands = [self.first(inst), self.opaque_zero()];
                let word = self.out.op(Op::BitwiseXor, Type::I32, &operands);
                self.out.op(Op::UConvert, Type::I16, &[word])
            }
            CastOp::Trunc | CastOp::ZExt => self.core(Op::UConvert, inst),
            CastOp::SExt => self.core(Op::SConvert, inst),
            // The same driver skips the rounding if the half is widened again, unless it is hidden.
            CastOp::FloatResize if self.function.ty(inst.results[0]) == Type::F16 => {
                let half = self.precise(inst, |this| this.core(Op::FConvert, inst));
                let zero = self.opaque_zero();
                let operands = [(Op::Bitcast, half), (Op::UConvert, zero)]
                    .map(|(op, operand)| self.out.op(op, Type::I16, &[operand]));
                let bits = self.out.op(Op::BitwiseXor, Type::I16, &operands);
                self.out.op(Op::Bitcast, Type::F16, &[bits])
            }
            CastOp::FloatResize => self.precise(inst, |this| this.core(Op::FConvert, inst)),
            CastOp::FloatToSigned => self.core(Op::ConvertFToS, inst),
            CastOp::FloatToUnsigned => self.core(Op::ConvertFToU, inst),
            CastOp::SignedToFloat => self.core(Op::ConvertSToF, inst),
            CastOp::UnsignedToFloat => self.core(Op::ConvertUToF, inst),
            CastOp::Bitcast => self.core(Op::Bitcast, inst),
            CastOp::PtrToInt | CastOp::IntToPtr => self.first(inst),
            CastOp::ChangeSpace => unreachable!("back ends see no generic pointers"),
        }
    }

    /// The instruction as one SPIR-V instruction with the same operands.
    pub fn core(&mut self, op: Op, inst: &Inst) -> Word {
        let args = self.operands(inst);
        self.out.op(op, self.function.ty(inst.results[0]), &args)
    }

    fn library(&mut self, op: Library, inst: &Inst) -> Word {
        let args = self.operands(inst);
        self.library_op(op, self.function.ty(inst.results[0]), &args)
    }

    fn library_op(&mut self, op: Library, ty: Type, args: &[Word]) -> Word {
        let name =
            vec![Operand::IdRef(self.shader.library), Operand::LiteralExtInstInteger(op as u32)];
        let ty = self.out.ty(ty);
        self.out.pure(Op::ExtInst, ty, [name, ids(args)].concat())
    }

    /// Vulkan lets drivers fuse and reassociate all float arithmetic that does not forbid it.
    fn precise(&mut self, inst: &Inst, write: impl FnOnce(&mut Self) -> Word) -> Word {
        let result = write(self);
        if !inst.flags.contract && !inst.flags.relaxed {
            self.out.decorate_last(Decoration::NoContraction);
        }
        result
    }

    /// Hides the zeros of float arithmetic from a driver that would fold them wrongly.
    fn operands(&mut self, inst: &Inst) -> Words {
        let folds = self.shader.variant.folds_zeros
            && matches!(inst.op, scoria_ir::Op::Binary(_) | scoria_ir::Op::Ternary(_));
        let operand = |&arg: &Value| {
            let ty = self.function.ty(arg);
            if !folds || !ty.is_float() || self.function.as_constant(arg) != Some(0) {
                return self.value(arg);
            }
            let zero = self.opaque_zero();
            self.out.op(Op::ConvertSToF, ty, &[zero])
        };
        inst.args.iter().map(operand).collect()
    }

    fn first(&mut self, inst: &Inst) -> Word {
        self.value(inst.args[0])
    }

    fn high_word(&mut self, op: Op, inst: &Inst) -> Word {
        let (pair, args) = (self.out.structure(&[Type::I32; 2]), self.values(&inst.args));
        let product = self.out.pure(op, pair, ids(&args));
        self.out.extract(Type::I32, product, 1)
    }

    fn any_nan(&mut self, inst: &Inst) -> Word {
        let args = self.values(&inst.args);
        let nans = [args[0], args[1]].map(|arg| self.out.op(Op::IsNan, Type::Bool, &[arg]));
        self.out.op(Op::LogicalOr, Type::Bool, &nans)
    }
}
