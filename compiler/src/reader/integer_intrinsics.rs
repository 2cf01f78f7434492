//! LLVM's intrinsics on integers, at any width.

use scoria_ir::BinaryOp::{self, *};
use scoria_ir::{Builder, CastOp, Op, Predicate, TernaryOp, UnaryOp, Value, Values};

use super::integer::Int;

/// One lane of an intrinsic, if `name` is known. The result's first member has `bits` bits.
pub fn lower(b: &mut Builder, name: &str, args: &[Int], bits: u32) -> Option<Values> {
    let result = match (name, args) {
        ("umin", [x, y]) => x.binary(b, UMin, y),
        ("umax", [x, y]) => x.binary(b, UMax, y),
        ("smin", [x, y]) => x.binary(b, SMin, y),
        ("smax", [x, y]) => x.binary(b, SMax, y),
        ("abs", [x, _]) => x.constant(b, 0).binary(b, Sub, x).binary(b, SMax, x),
        ("ctpop", [x]) => count(b, UnaryOp::Popcount, x),
        ("ctlz", [x, _]) => count(b, UnaryOp::LeadingZeros, x),
        ("cttz", [x, _]) => count(b, UnaryOp::TrailingZeros, x),
        ("bitreverse", [x]) => reverse(b, x, |b, limb| b.unary(UnaryOp::BitReverse, limb)),
        ("bswap", [x]) => reverse(b, x, swap_bytes),
        ("fshl", [x, y, z]) => funnel(b, TernaryOp::FunnelShl, x, y, z),
        ("fshr", [x, y, z]) => funnel(b, TernaryOp::FunnelShr, x, y, z),
        ("ucmp" | "scmp", [x, y]) => {
            let less = if name == "scmp" { Predicate::SLt } else { Predicate::ULt };
            let [above, below] = [y.compare(b, less, x), x.compare(b, less, y)]
                .map(|holds| Int::of(b, holds).resize(b, CastOp::ZExt, bits));
            above.binary(b, Sub, &below)
        }
        (_, [x, y]) => return checked(b, name, x, y),
        _ => return None,
    };
    Some(result.into_parts(b))
}

/// `sadd.with.overflow`, `usub.sat` and their kin.
fn checked(b: &mut Builder, name: &str, x: &Int, y: &Int) -> Option<Values> {
    let (operation, form) = name.split_once('.')?;
    let (op, signed) = match operation {
        "uadd" | "sadd" => (Add, operation == "sadd"),
        "usub" | "ssub" => (Sub, operation == "ssub"),
        "umul" | "smul" => (Mul, operation == "smul"),
        "ushl" | "sshl" => (Shl, operation == "sshl"),
        _ => return None,
    };
    let result = x.binary(b, op, y);
    let overflow = overflows(b, op, signed, x, y, &result);
    match form {
        "with.overflow" => Some(result.into_parts(b).into_iter().chain([overflow]).collect()),
        "sat" if signed => {
            let highest = x.constant(b, -1).binary_constant(b, LShr, 1);
            let sign = x.binary_constant(b, AShr, i64::from(x.bits) - 1);
            let limit = highest.binary(b, Xor, &sign);
            Some(Int::select(b, overflow, &limit, &result).into_parts(b))
        }
        "sat" => {
            let limit = x.constant(b, if op == Sub { 0 } else { -1 });
            Some(Int::select(b, overflow, &limit, &result).into_parts(b))
        }
        _ => None,
    }
}

fn overflows(b: &mut Builder, op: BinaryOp, signed: bool, x: &Int, y: &Int, result: &Int) -> Value {
    match (op, signed) {
        (Add, false) => result.compare(b, Predicate::ULt, x),
        (Sub, false) => x.compare(b, Predicate::ULt, y),
        (Add | Sub, true) => {
            let other = y.binary(b, Xor, if op == Add { result } else { x });
            x.binary(b, Xor, result).binary(b, And, &other).is_negative(b)
        }
        (Shl, _) => {
            result.binary(b, if signed { AShr } else { LShr }, y).compare(b, Predicate::Ne, x)
        }
        _ => {
            let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
            let [x, y, result] = [x, y, result].map(|n| n.resize(b, extension, 2 * n.bits));
            x.binary(b, Mul, &y).compare(b, Predicate::Ne, &result)
        }
    }
}

fn count(b: &mut Builder, op: UnaryOp, x: &Int) -> Int {
    let mut limbs = x.limbs.clone();
    if op == UnaryOp::LeadingZeros {
        limbs.reverse();
    }
    let first = b.unary(op, limbs[0]);
    let mut total = limbs[1..].iter().zip(1..).fold(first, |total, (&limb, seen)| {
        let own = b.unary(op, limb);
        let sum = b.binary(Add, total, own);
        let all_zeros = b.compare_constant(Predicate::Eq, total, 64 * seen);
        if op == UnaryOp::Popcount { sum } else { b.select(all_zeros, sum, total) }
    });
    match (op, x.spare_bits()) {
        (UnaryOp::LeadingZeros, spare) => total = b.binary_constant(Sub, total, spare.into()),
        (UnaryOp::TrailingZeros, 1..) => total = b.binary_constant(UMin, total, x.bits.into()),
        _ => {}
    }
    Int::of(b, total).resize(b, CastOp::ZExt, x.bits)
}

fn reverse(b: &mut Builder, x: &Int, in_limb: fn(&mut Builder, Value) -> Value) -> Int {
    let limbs = x.limbs.iter().rev().map(|&limb| in_limb(b, limb)).collect();
    let whole = Int { bits: x.bits + x.spare_bits(), limbs };
    whole.binary_constant(b, LShr, x.spare_bits().into()).resize(b, CastOp::ZExt, x.bits)
}

/// Swaps neighbouring bytes, then pairs of them, then the halves.
fn swap_bytes(b: &mut Builder, mut x: Value) -> Value {
    let ty = b.ty(x);
    let half = u64::from(ty.bits() / 2);
    for (step, mask) in [(8, 0x00ff_00ff_00ff_00ff), (16, 0x0000_ffff_0000_ffff)] {
        if step < half {
            let (low, high) = (b.binary_constant(And, x, mask), b.binary_constant(LShr, x, step));
            let (up, down) =
                (b.binary_constant(Shl, low, step), b.binary_constant(And, high, mask));
            x = b.binary(Or, up, down);
        }
    }
    let half = b.constant(ty, half);
    b.op(Op::Ternary(TernaryOp::FunnelShl), &[x, x, half], ty)
}

fn funnel(b: &mut Builder, op: TernaryOp, x: &Int, y: &Int, z: &Int) -> Int {
    if let (&[high], 0) = (&x.limbs[..], x.spare_bits()) {
        let result = b.op(Op::Ternary(op), &[high, y.limbs[0], z.limbs[0]], b.ty(high));
        return Int::of(b, result);
    }
    let (width, bits) = (i64::from(x.bits), 2 * x.bits);
    let [high, low, amount] = [x, y, z].map(|n| n.resize(b, CastOp::ZExt, bits));
    let mut amount = match x.bits.is_power_of_two() {
        true => amount.binary_constant(b, And, width - 1),
        false => amount.binary_constant(b, URem, width),
    };
    if op == TernaryOp::FunnelShl {
        amount = amount.constant(b, width).binary(b, Sub, &amount);
    }
    let both = high.binary_constant(b, Shl, width).binary(b, Or, &low);
    both.binary(b, LShr, &amount).resize(b, CastOp::ZExt, x.bits)
}
