//! Where OpenCL leaves only a value unspecified, LLVM may delete the code around it. These guards
//! give each such operation some value before any pass sees it.

use crate::llvm::Opcode::*;
use crate::llvm::{Builder, IntPredicate, Value, ValueKind};

pub fn guard(function: Value) {
    for instruction in function.instructions() {
        let Some(opcode) = instruction.opcode() else { continue };
        if !matches!(opcode, LLVMShuffleVector | LLVMInsertElement) {
            replace_poison(instruction);
        }
        match opcode {
            LLVMUDiv | LLVMURem => guard_unsigned_division(instruction),
            LLVMSDiv | LLVMSRem => guard_signed_division(instruction),
            LLVMFPToSI | LLVMFPToUI => {
                let builder = Builder::before(instruction);
                let converted = builder.cast(opcode, instruction.operand(0), instruction.ty());
                instruction.replace_with(builder.freeze(converted));
            }
            _ => {}
        }
    }
}

/// Clang has already folded the likes of `1 / 0` and `(int)1e20f` to poison.
fn replace_poison(instruction: Value) {
    for (index, operand) in instruction.operands().enumerate() {
        if operand.kind() == ValueKind::LLVMPoisonValueKind {
            instruction.set_operand(index as u32, operand.ty().zero());
        }
    }
}

fn guard_unsigned_division(division: Value) {
    let (builder, divisor, ty) = (Builder::before(division), division.operand(1), division.ty());
    let is_zero = builder.compare(IntPredicate::LLVMIntEQ, divisor, ty.zero());
    division.set_operand(1, builder.select(is_zero, ty.int(1), divisor));
}

/// Divides by 1 in place of 0 or -1. The new divisor does not depend on the dividend, so it is
/// still uniform or loop-invariant if the old one was.
fn guard_signed_division(division: Value) {
    let (builder, ty) = (Builder::before(division), division.ty());
    let (dividend, divisor) = (division.operand(0), division.operand(1));
    let is_unsafe = builder.compare(
        IntPredicate::LLVMIntULT,
        builder.binary(LLVMAdd, divisor, ty.int(1)),
        ty.int(2),
    );
    let safe_divisor = builder.select(is_unsafe, ty.int(1), divisor);
    if division.opcode() == Some(LLVMSRem) || safe_divisor == divisor {
        return division.set_operand(1, safe_divisor);
    }
    let negates = builder.compare(IntPredicate::LLVMIntEQ, divisor, ty.int(-1));
    let quotient = builder.binary(LLVMSDiv, dividend, safe_divisor);
    let negated = builder.binary(LLVMSub, ty.zero(), dividend);
    division.replace_with(builder.select(negates, negated, quotient));
}
