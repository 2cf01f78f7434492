//! Swaps the instructions that a device lacks, or does less well than OpenCL asks, for library
//! code. This follows optimisation, which both folds such instructions and makes new ones.

use scoria_interface::{Failure, Target, TargetKind};
use scoria_shaders::Piece;

use super::emit::{Emitter, shaped_like};
use super::signature::mangle;
use crate::llvm::Opcode::*;
use crate::llvm::{Builder, Module, Value};
use crate::math_mode::MathMode;

/// Intrinsics that no back end has, and that programs reach through clang's `__builtin_` names.
const LIBRARY_MATH: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log",
    "log10", "log2", "pow", "round", "sin", "sinh", "tan", "tanh",
];

pub fn replace_missing_arithmetic(
    module: &Module,
    target: &Target,
    mode: MathMode,
) -> Result<(), Failure> {
    // The stand-ins may use missing instructions themselves, though never in a circle.
    loop {
        let mut replaced = false;
        for function in module.functions() {
            for instruction in Vec::from_iter(function.instructions()) {
                replaced |= replace(module, instruction, target, mode);
            }
        }
        if !replaced {
            return Ok(());
        }
        super::link(module, target, mode)?;
    }
}

fn replace<'c>(module: &Module<'c>, old: Value<'c>, target: &Target, mode: MathMode) -> bool {
    let Some(operation) = operation(old) else { return false };
    let operands: Vec<_> = match old.callee() {
        Some(_) => old.arguments().collect(),
        None => old.operands().collect(),
    };
    let builder = Builder::before(old);
    let emitter = Emitter { module, builder: &builder };
    let new = if let Some(symbol) = stand_in(old, &operation, &operands, target, mode) {
        emitter.map(&symbol, old.ty(), &operands)
    } else if needs_float(old, &operation, target) {
        emitter.compute_in_float(old, &operation, &operands)
    } else {
        return false;
    };
    if new != old {
        old.replace_with(new);
    }
    true
}

/// What a floating-point instruction does. An intrinsic goes by its own name.
fn operation(instruction: Value) -> Option<String> {
    let name = match instruction.opcode()? {
        LLVMFAdd | LLVMFSub | LLVMFMul => "binary",
        LLVMFDiv => "divide",
        LLVMFRem => "fmod",
        LLVMFCmp | LLVMFPToSI | LLVMFPToUI => "from_real",
        LLVMSIToFP | LLVMUIToFP => "to_real",
        LLVMFPExt | LLVMFPTrunc => "resize",
        LLVMCall if bits(instruction).is_some() => {
            let name = instruction.callee().filter(|callee| callee.is_intrinsic())?.name();
            return name.split('.').nth(1).map(String::from);
        }
        _ => return None,
    };
    Some(name.into())
}

fn bits(value: Value) -> Option<u32> {
    value.ty().scalar().float_bits()
}

/// The library function that must do the instruction's work, if any.
fn stand_in(
    instruction: Value,
    operation: &str,
    operands: &[Value],
    target: &Target,
    mode: MathMode,
) -> Option<String> {
    let device = target.arithmetic;
    let (from, to) = (bits(*operands.first()?)?, bits(instruction)?);
    let inexact_float = to == 32 && !device.exact_float_division && !instruction.may_approximate();
    let wants_exact =
        (to == 64 && !device.exact_double_division) || (inexact_float && mode.exact_divide_sqrt);
    // The reciprocal of a divisor past Vulkan's range is a denormal.
    let is_flushed_reciprocal =
        !device.float_denormals && operands[0] == operands[0].ty().float(1.0);
    let rounds = if to == 64 { device.double_rounding } else { device.rounding };
    let name = match (operation, from, to) {
        ("resize", 16, 64) => "__soft_to_double",
        ("resize", 64, 16) => "__soft_to_half",
        ("resize", 16, 32) if !device.half_conversion => "__soft_to_float",
        ("resize", 32, 16) if !device.half_conversion => "__soft_to_half",
        ("fma", ..) if !device.fused_fma => "__soft_fma",
        ("fma", 16, _) if target.kind == TargetKind::Cpu => "__soft_fma",
        ("minnum", 16, _) if target.kind == TargetKind::Cpu => "__soft_min",
        ("maxnum", 16, _) if target.kind == TargetKind::Cpu => "__soft_max",
        ("floor", ..) if !rounds => "__soft_floor",
        ("ceil", ..) if !rounds => "__soft_ceil",
        ("trunc", ..) if !rounds => "__soft_trunc",
        ("rint" | "nearbyint" | "roundeven", ..) if !rounds => "__soft_rint",
        ("divide", ..) if wants_exact => "__exact_divide",
        ("sqrt", ..) if wants_exact => "__exact_sqrt",
        ("divide", ..) if inexact_float && !is_flushed_reciprocal => "__full_range_divide",
        ("fmod", ..) => "fmod",
        ("powi", ..) => "pown",
        _ if LIBRARY_MATH.contains(&operation) => operation,
        _ => return None,
    };
    let code = |&operand| match bits(operand) {
        Some(16) => "Dh",
        Some(32) => "f",
        Some(_) => "d",
        None => "i",
    };
    Some(mangle(name, &String::from_iter(operands.iter().map(code))))
        .filter(|symbol| Piece::defining(symbol).is_some())
}

/// Whether this is arithmetic on halves that the device cannot do as such.
fn needs_float(instruction: Value, operation: &str, target: &Target) -> bool {
    let subject = if operation == "from_real" { instruction.operand(0) } else { instruction };
    bits(subject) == Some(16)
        && match operation {
            "resize" | "fabs" | "copysign" => false,
            "divide" | "sqrt" if !target.arithmetic.exact_float_division => true,
            "fmuladd" if target.kind == TargetKind::Cpu => true,
            "floor" | "ceil" | "trunc" | "rint" if !target.arithmetic.rounding => true,
            "binary" | "fmuladd" => !target.arithmetic.half_arithmetic,
            _ => !target.arithmetic.half_conversion,
        }
}

impl<'c> Emitter<'_, 'c> {
    /// A float has over twice a half's digits, so rounding a second time changes no result.
    fn compute_in_float(
        &self,
        old: Value<'c>,
        operation: &str,
        operands: &[Value<'c>],
    ) -> Value<'c> {
        let float = shaped_like(old.ty(), self.module.context().float_type(32));
        let widen = |&operand| match bits(operand) {
            Some(_) => self.builder.cast(LLVMFPExt, operand, float),
            None => operand,
        };
        let wide: Vec<_> = operands.iter().map(widen).collect();
        let opcode = old.opcode().expect("an instruction has an opcode");
        let result = match operation {
            "from_real" => {
                (0..).zip(wide).for_each(|(index, operand)| old.set_operand(index, operand));
                return old;
            }
            "to_real" => self.builder.cast(opcode, wide[0], float),
            "binary" | "divide" => self.builder.binary(opcode, wide[0], wide[1]),
            intrinsic => self.map(&format!("llvm.{intrinsic}.f32"), float, &wide),
        };
        self.builder.cast(LLVMFPTrunc, result, old.ty())
    }
}
