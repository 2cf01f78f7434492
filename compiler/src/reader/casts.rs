//! Conversions.

use scoria_ir::{BinaryOp, Builder, CastOp, Predicate, Space, Type, UnaryOp, Value, Values};

use super::body::Body;
use super::integer::Int;
use super::{Result, shape, unsupported};
use crate::llvm::{self, Opcode};

impl<'c> Body<'_, '_, 'c> {
    pub fn bitcast(&mut self, cast: llvm::Value<'c>) -> Result<Values> {
        let widths = shape::fields(cast.operand(0).ty())?.into_iter().map(|(_, width)| width);
        let parts: Vec<_> = self.parts(cast.operand(0))?.into_iter().zip(widths).collect();
        Ok(self.b.repack_fields(&parts, shape::fields(cast.ty())?))
    }

    pub fn cast(&mut self, cast: llvm::Value<'c>) -> Result<Values> {
        use Opcode::*;
        let (source, ty) = (cast.operand(0), shape::scalar(cast.ty())?);
        let (from, to) = (source.ty().scalar().int_bits(), cast.ty().scalar().int_bits());
        // Either extension would do; back ends can only look through the one that the flags match.
        let is_signed = matches!(cast.opcode(), Some(LLVMSExt | LLVMSIToFP | LLVMFPToSI))
            || cast.is_non_negative() && source.never_wraps() == (true, false);
        let (extension, to_float, to_integer) = match is_signed {
            true => (CastOp::SExt, CastOp::SignedToFloat, CastOp::FloatToSigned),
            false => (CastOp::ZExt, CastOp::UnsignedToFloat, CastOp::FloatToUnsigned),
        };
        let whole = |bits: u32| Type::integer(bits.next_power_of_two().max(8));
        self.by_lanes(cast.ty(), [source], |b, args| {
            let x = args[0][0];
            let result = match (from, to) {
                (Some(1), Some(_))
                    if ty.is_integer()
                        && shape::fields(cast.ty().scalar())? == [(ty, ty.bits())] =>
                {
                    let (one, zero) =
                        (b.constant(ty, if is_signed { !0 } else { 1 }), b.constant(ty, 0));
                    b.select(x, one, zero)
                }
                (Some(from), Some(to)) => {
                    return Ok(Int::from_parts(b, from, args[0])
                        .resize(b, extension, to)
                        .into_parts(b));
                }
                (Some(from), None) if ty.is_float() => {
                    let Some(whole) = whole(from) else { return unsupported(cast) };
                    let x = Int::from_parts(b, from, args[0]).resize(b, extension, whole.bits());
                    b.cast(to_float, x.limbs[0], ty)
                }
                (Some(_), None) => {
                    let address = b.to_bits(x, ty.as_integer());
                    b.from_bits(address, ty)
                }
                (None, Some(to)) => {
                    let x = match (b.ty(x).is_float(), whole(to)) {
                        (true, Some(whole)) => b.cast(to_integer, x, whole),
                        (true, None) => return unsupported(cast),
                        (false, _) => x,
                    };
                    return Ok(Int::of(b, x).resize(b, CastOp::ZExt, to).into_parts(b));
                }
                (None, None) if ty.is_float() => resize_float(b, x, ty),
                (None, None) => change_space(b, x, ty),
            };
            Ok([result][..].into())
        })
    }
}

pub fn change_space(b: &mut Builder, pointer: Value, ty: Type) -> Value {
    [Type::Ptr(Space::Generic), ty].into_iter().fold(pointer, |x, step| {
        if [ty, step].contains(&b.ty(x)) { x } else { b.cast(CastOp::ChangeSpace, x, step) }
    })
}

pub fn resize_float(b: &mut Builder, x: Value, ty: Type) -> Value {
    let single = match (b.ty(x), ty) {
        (Type::F16, Type::F64) => b.cast(CastOp::FloatResize, x, Type::F32),
        (Type::F64, Type::F16) => round_to_odd(b, x),
        _ => x,
    };
    b.cast(CastOp::FloatResize, single, ty)
}

/// The float that rounds to the same half as the double `x`: an inexact one has its last bit set.
fn round_to_odd(b: &mut Builder, x: Value) -> Value {
    let nearest = b.cast(CastOp::FloatResize, x, Type::F32);
    let back = b.cast(CastOp::FloatResize, nearest, Type::F64);
    let [exact, rounded] = [x, back].map(|x| b.unary(UnaryOp::FAbs, x));
    let [grew, is_inexact] = [Predicate::FLt, Predicate::FNe].map(|predicate| {
        let holds = b.compare(predicate, exact, rounded);
        b.to_bits(holds, Type::I32)
    });
    let bits = b.reinterpret(nearest, Type::I32);
    let toward_zero = b.binary(BinaryOp::Sub, bits, grew);
    let odd = b.binary(BinaryOp::Or, toward_zero, is_inexact);
    b.reinterpret(odd, Type::F32)
}
