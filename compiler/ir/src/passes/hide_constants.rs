//! Keeps approximate operations on the device, whatever becomes known about the integer inputs.
//!
//! A compiler that sees a constant operand computes the result itself, and gets other last bits than
//! the hardware. So each operand that might turn out constant is mixed with a zero that only the
//! launch knows. All variants of the kernel then round alike.

use cranelift_entity::EntitySet;

use crate::{BinaryOp, CastOp, Function, Inst, Op, Query, Type, UnaryOp, Value};

pub fn hide_constants(function: &mut Function) {
    let suspects = suspects(function);
    function.rewrite(|b, inst| {
        let last =
            *inst.args.last().filter(|&&last| is_loose(inst.op) && suspects.contains(last))?;
        let ty = b.ty(last);
        let dimensions = b.op(Op::Query(Query::WorkDimensions), &[], Type::I32);
        let zero = b.binary_constant(BinaryOp::LShr, dimensions, 2);
        let zero = b.resize(CastOp::ZExt, zero, ty.as_integer());
        let bits = b.reinterpret(last, ty.as_integer());
        let hidden = b.binary(BinaryOp::Xor, bits, zero);
        let mut args = inst.args.clone();
        args[inst.args.len() - 1] = b.reinterpret(hidden, ty);
        Some(b.inst(inst.op, inst.flags, &args, &b.function.types(&inst.results)))
    });
}

/// The result is not the same everywhere for every last operand.
fn is_loose(op: Op) -> bool {
    use UnaryOp::*;
    matches!(
        op,
        Op::Unary(
            Sqrt | NativeRecip | NativeRsqrt | NativeExp2 | NativeLog2 | NativeSin | NativeCos
        ) | Op::Binary(BinaryOp::FDiv)
            | Op::Cast(CastOp::FloatToSigned | CastOp::FloatToUnsigned)
    )
}

/// The values, constants aside, that unrolling and known inputs might make constant.
fn suspects(function: &Function) -> EntitySet<Value> {
    let mut suspects = EntitySet::new();
    suspects.extend(function.params().iter().copied());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in function.blocks.values() {
            for inst in &block.insts {
                if is_suspect(function, inst, &suspects) {
                    inst.results.iter().for_each(|&result| changed |= suspects.insert(result));
                }
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    let may_be = suspects.contains(arg) || function.as_constant(arg).is_some();
                    changed |= may_be && suspects.insert(param);
                }
            }
        }
    }
    suspects
}

fn is_suspect(function: &Function, inst: &Inst, suspects: &EntitySet<Value>) -> bool {
    let may_be = |&arg: &Value| suspects.contains(arg) || function.as_constant(arg).is_some();
    let is_float = inst.results.first().is_some_and(|&result| function.ty(result).is_float());
    match inst.op {
        Op::Argument { .. } => !is_float,
        Op::Query(query) => matches!(query, Query::GlobalSize(_)),
        // What the kernel stores, a compiler may pass straight to a load.
        Op::Load(access) => !access.invariant,
        Op::Select => {
            suspects.contains(inst.args[0]) && inst.args[1..].iter().any(may_be)
                || inst.args[1..].iter().any(|&arg| suspects.contains(arg))
        }
        op if is_loose(op) => false,
        op if !op.is_pure() => true,
        _ if function.ty(inst.args.first().copied().unwrap_or(inst.results[0])).is_float() => {
            inst.args.iter().all(may_be)
        }
        // One operand can settle an integer, as in a product with zero.
        _ => inst.args.iter().any(|&arg| suspects.contains(arg)),
    }
}
