//! Evaluates operations on constants. Float arithmetic is left to the device.

use crate::{BinaryOp, CastOp, Op, Predicate, TernaryOp, Type, UnaryOp};

/// `ty` is the type of the last operand. The result may have bits beyond its own type.
pub fn evaluate(op: Op, ty: Type, args: &[u64]) -> Option<u64> {
    match (op, args) {
        (Op::Unary(op), &[x]) => unary(op, ty, x),
        (Op::Binary(op), &[x, y]) => binary(op, ty, x, y),
        (Op::Ternary(op @ (TernaryOp::FunnelShl | TernaryOp::FunnelShr)), &[x, y, z]) => {
            let (width, amount) = (ty.bits(), (z % u64::from(ty.bits())) as u32);
            let right = if op == TernaryOp::FunnelShl { width - amount } else { amount };
            Some(((u128::from(x) << width | u128::from(y)) >> right) as u64)
        }
        (Op::Compare(predicate), &[x, y]) => compare(predicate, ty, x, y).map(u64::from),
        (Op::Select, &[condition, x, y]) => Some(if condition != 0 { x } else { y }),
        (Op::Cast(op), &[x]) => match op {
            CastOp::SExt => Some(ty.sign_extend(x) as u64),
            CastOp::Trunc | CastOp::ZExt | CastOp::Bitcast => Some(x),
            CastOp::PtrToInt | CastOp::IntToPtr => Some(x),
            CastOp::ChangeSpace if x == 0 => Some(0),
            _ => None,
        },
        (Op::PtrAdd, &[pointer, bytes]) => Some(pointer.wrapping_add(bytes)),
        _ => None,
    }
}

fn unary(op: UnaryOp, ty: Type, x: u64) -> Option<u64> {
    let spare = 64 - ty.bits();
    Some(match op {
        UnaryOp::Popcount => x.count_ones().into(),
        UnaryOp::LeadingZeros => (x.leading_zeros() - spare).into(),
        UnaryOp::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::BitReverse => x.reverse_bits() >> spare,
        UnaryOp::FNeg => x ^ 1 << (ty.bits() - 1),
        UnaryOp::FAbs => x & ty.all_ones() >> 1,
        _ => return None,
    })
}

fn binary(op: BinaryOp, ty: Type, x: u64, y: u64) -> Option<u64> {
    let (signed_x, signed_y) = (ty.sign_extend(x), ty.sign_extend(y));
    Some(match op {
        BinaryOp::Add => x.wrapping_add(y),
        BinaryOp::Sub => x.wrapping_sub(y),
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::UMulHigh => ((u128::from(x) * u128::from(y)) >> ty.bits()) as u64,
        BinaryOp::SMulHigh => ((i128::from(signed_x) * i128::from(signed_y)) >> ty.bits()) as u64,
        BinaryOp::UDiv => x.checked_div(y)?,
        BinaryOp::SDiv => signed_x.checked_div(signed_y)? as u64,
        BinaryOp::URem => x.checked_rem(y)?,
        BinaryOp::SRem => signed_x.checked_rem(signed_y)? as u64,
        BinaryOp::Shl => x.wrapping_shl(y as u32),
        BinaryOp::LShr => x.wrapping_shr(y as u32),
        BinaryOp::AShr => signed_x.wrapping_shr(y as u32) as u64,
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::UMin => x.min(y),
        BinaryOp::UMax => x.max(y),
        BinaryOp::SMin => signed_x.min(signed_y) as u64,
        BinaryOp::SMax => signed_x.max(signed_y) as u64,
        _ => return None,
    })
}

fn compare(predicate: Predicate, ty: Type, x: u64, y: u64) -> Option<bool> {
    Some(match predicate {
        Predicate::Eq => x == y,
        Predicate::Ne => x != y,
        Predicate::ULt => x < y,
        Predicate::ULe => x <= y,
        Predicate::SLt => ty.sign_extend(x) < ty.sign_extend(y),
        Predicate::SLe => ty.sign_extend(x) <= ty.sign_extend(y),
        _ => return None,
    })
}
