//! LLVM's operations on constants. It has expressions for few of them, and the length of an array
//! must be known here.

use half::f16;

use crate::Result;
use crate::types::Type;
use crate::values::Value;

pub fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

fn signed(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

fn real(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// A double has over twice a float's digits, so rounding a second time changes no sum, product or
/// quotient.
fn rounded(real: f64, width: u32) -> u64 {
    match width {
        16 => f16::from_f64(real).to_bits().into(),
        32 => (real as f32).to_bits().into(),
        _ => real.to_bits(),
    }
}

/// Applies `operation` to the bits of each lane.
pub fn lanes<const N: usize>(
    ty: &Type,
    operands: [&Value; N],
    operation: impl Fn([u64; N]) -> Option<u64>,
) -> Result<Value> {
    let lane = |index| {
        let mut bits = [0; N];
        for (bits, x) in bits.iter_mut().zip(operands) {
            *bits =
                if x.ty.lanes() > 1 { x.constant_member(index)?.as_bits() } else { x.as_bits() }?;
        }
        Some(Value::splat(ty.scalar(), operation(bits)?))
    };
    match (0..ty.lanes().into()).map(lane).collect::<Option<Vec<_>>>() {
        Some(lanes) if lanes.len() > 1 => Ok(Value::composite(ty, lanes)),
        Some(lanes) => Ok(lanes[0].clone()),
        None => refuse!("it cannot be evaluated as a constant"),
    }
}

/// What SPIR-V leaves undefined, such as a division by zero, gives 0.
pub fn binary(op: &str, width: u32, x: u64, y: u64) -> Option<u64> {
    let (signed_x, signed_y) = (signed(x, width), signed(y, width));
    let (real_x, real_y) = (real(x, width), real(y, width));
    Some(match op.trim_prefix("icmp ").split(' ').next()? {
        "add" => x.wrapping_add(y),
        "sub" => x.wrapping_sub(y),
        "mul" => x.wrapping_mul(y),
        "udiv" => x.checked_div(y).unwrap_or(0),
        "urem" => x.checked_rem(y).unwrap_or(0),
        "sdiv" => signed_x.checked_div(signed_y).unwrap_or(0) as u64,
        "srem" => signed_x.checked_rem(signed_y).unwrap_or(0) as u64,
        "shl" => x.wrapping_shl(y as u32),
        "lshr" => x.wrapping_shr(y as u32),
        "ashr" => signed_x.wrapping_shr(y as u32) as u64,
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "eq" => (x == y).into(),
        "ne" => (x != y).into(),
        "ult" => (x < y).into(),
        "ule" => (x <= y).into(),
        "ugt" => (x > y).into(),
        "uge" => (x >= y).into(),
        "slt" => (signed_x < signed_y).into(),
        "sle" => (signed_x <= signed_y).into(),
        "sgt" => (signed_x > signed_y).into(),
        "sge" => (signed_x >= signed_y).into(),
        "fadd" => rounded(real_x + real_y, width),
        "fsub" => rounded(real_x - real_y, width),
        "fmul" => rounded(real_x * real_y, width),
        "fdiv" => rounded(real_x / real_y, width),
        "frem" => rounded(real_x % real_y, width),
        _ => return None,
    })
}

/// `None` where an address takes part.
pub fn cast(op: &str, x: &Value, ty: &Type) -> Option<Value> {
    let (from, to) = (x.ty.bits(), ty.bits());
    if op == "bitcast" {
        return reinterpret(x, ty);
    }
    let from_integer = |integer: i128| match to {
        32 => (integer as f32).to_bits().into(),
        _ => rounded(integer as f64, to),
    };
    let convert = |[bits]: [u64; 1]| {
        Some(match op {
            "trunc" | "zext" => bits,
            "sext" => signed(bits, from) as u64,
            "fpext" | "fptrunc" => rounded(real(bits, from), to),
            "fptoui" => real(bits, from) as u64,
            "fptosi" => real(bits, from) as i64 as u64,
            "uitofp" => from_integer(bits.into()),
            "sitofp" => from_integer(signed(bits, from).into()),
            _ => return None,
        })
    };
    lanes(ty, [x], convert).ok()
}

/// Takes numbers of the same total width.
fn reinterpret(x: &Value, ty: &Type) -> Option<Value> {
    let mut bytes = Vec::new();
    for index in 0..x.ty.lanes().into() {
        let bits = x.as_bits().or_else(|| x.constant_member(index)?.as_bits())?;
        bytes.extend(bits.to_le_bytes().into_iter().take(x.ty.scalar().bytes as usize));
    }
    let lanes = bytes.chunks(ty.scalar().bytes as usize).map(|bytes| {
        Value::splat(ty.scalar(), bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    });
    let lanes: Vec<_> = lanes.collect();
    if ty.lanes() > 1 { Some(Value::composite(ty, lanes)) } else { lanes.into_iter().next() }
}
