//! LLVM's intrinsics on floats. Those that the IR lacks work on the bits where they can, which no
//! driver's algebra changes.

use scoria_ir::BinaryOp::{self, *};
use scoria_ir::{Builder, CastOp, Op, Predicate, TernaryOp, Type, UnaryOp, Value, Values};

use super::casts::resize_float;

/// The intrinsics that are one operation.
pub fn operation(name: &str) -> Option<Op> {
    Some(match name {
        "fabs" => Op::Unary(UnaryOp::FAbs),
        "sqrt" => Op::Unary(UnaryOp::Sqrt),
        "floor" => Op::Unary(UnaryOp::Floor),
        "ceil" => Op::Unary(UnaryOp::Ceil),
        "trunc" => Op::Unary(UnaryOp::Trunc),
        "rint" | "nearbyint" | "roundeven" => Op::Unary(UnaryOp::Rint),
        "minnum" | "minimumnum" => Op::Binary(FMin),
        "maxnum" | "maximumnum" => Op::Binary(FMax),
        "copysign" => Op::Binary(CopySign),
        "fma" => Op::Ternary(TernaryOp::Fma),
        "fmuladd" => Op::Ternary(TernaryOp::MulAdd),
        _ => return None,
    })
}

/// One lane of any other intrinsic, if `name` is known. `last` is the result's last field.
pub fn lower(b: &mut Builder, name: &str, args: &[Value], last: (Type, u32)) -> Option<Values> {
    let result = match (name, args) {
        ("canonicalize", &[x]) => x,
        ("round", &[x]) => round(b, x),
        ("minimum", &[x, y]) => extreme(b, FMin, x, y),
        ("maximum", &[x, y]) => extreme(b, FMax, x, y),
        ("ldexp", &[x, power]) => ldexp(b, x, power),
        ("frexp", &[x]) => return Some(frexp(b, x, last.0)[..].into()),
        ("is.fpclass", &[x, classes]) => is_in_classes(b, x, b.function.as_constant(classes)?),
        ("fptosi.sat", &[x]) if last.0.is_integer() => saturate(b, x, true, last),
        ("fptoui.sat", &[x]) if last.0.is_integer() => saturate(b, x, false, last),
        _ => return None,
    };
    Some([result][..].into())
}

/// A float with its bits, and the constants of its format.
struct Float {
    ty: Type,
    bits: Value,
    magnitude: Value,
    fraction_bits: u64,
    bias: u64,
}

impl Float {
    fn of(b: &mut Builder, x: Value) -> Self {
        let ty = b.ty(x);
        let (fraction_bits, bias) = match ty {
            Type::F16 => (10, 15),
            Type::F32 => (23, 127),
            _ => (52, 1023),
        };
        let bits = b.reinterpret(x, ty.as_integer());
        let magnitude = b.binary_constant(And, bits, ty.all_ones() >> 1);
        Self { ty, bits, magnitude, fraction_bits, bias }
    }

    /// The bits of two to this power.
    fn power(&self, exponent: i64) -> u64 {
        self.bias.wrapping_add_signed(exponent) << self.fraction_bits
    }

    fn smallest_normal(&self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(&self) -> u64 {
        self.power(self.bias as i64 + 1)
    }

    fn sign_bit(&self) -> u64 {
        1 << (self.ty.bits() - 1)
    }

    fn is_below(&self, b: &mut Builder, bits: u64) -> Value {
        b.compare_constant(Predicate::ULt, self.magnitude, bits)
    }

    fn with_magnitude(&self, b: &mut Builder, magnitude: Value) -> Value {
        let sign = b.binary_constant(And, self.bits, self.sign_bit());
        let bits = b.binary(Or, sign, magnitude);
        b.reinterpret(bits, self.ty)
    }
}

/// `constant` if the condition holds, else `x`.
fn replace_if(b: &mut Builder, condition: Value, constant: u64, x: Value) -> Value {
    let constant = b.constant(b.ty(x), constant);
    b.select(condition, constant, x)
}

/// Adds a half to the magnitude and clears the fraction.
fn round(b: &mut Builder, x: Value) -> Value {
    let x = Float::of(b, x);
    let exponent = b.binary_constant(LShr, x.magnitude, x.fraction_bits);
    let exponent = b.binary_constant(Sub, exponent, x.bias);
    let exponent = b.binary_constant(UMin, exponent, x.fraction_bits);
    let one = b.constant(x.ty.as_integer(), x.smallest_normal());
    let one = b.binary(LShr, one, exponent);
    let (half, whole) = (b.binary_constant(LShr, one, 1), b.binary_constant(Mul, one, u64::MAX));
    let raised = b.binary(Add, x.magnitude, half);
    let mut rounded = b.binary(And, raised, whole);
    for (limit, result) in [(x.power(0), x.power(0)), (x.power(-1), 0)] {
        let is_below = x.is_below(b, limit);
        rounded = replace_if(b, is_below, result, rounded);
    }
    x.with_magnitude(b, rounded)
}

/// A minimum or maximum that passes NaN on, and puts -0 below +0.
pub fn extreme(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    let (first, second) = (Float::of(b, x), Float::of(b, y));
    let merged = b.binary(if op == FMin { Or } else { And }, first.bits, second.bits);
    let (merged, plain) = (b.reinterpret(merged, first.ty), b.binary(op, x, y));
    let (equal, any_nan) =
        (b.compare(Predicate::FEq, x, y), b.compare(Predicate::FUnordered, x, y));
    let ordered = b.select(equal, merged, plain);
    replace_if(b, any_nan, first.infinity() | first.smallest_normal() >> 1, ordered)
}

/// A fraction from a half to below one, and the exponent as an integer of type `ty`.
fn frexp(b: &mut Builder, value: Value, ty: Type) -> [Value; 2] {
    let x = Float::of(b, value);
    // A denormal is shifted until its leading bit is where that of a normal number would be.
    let exponent_bits = u64::from(x.ty.bits()) - 1 - x.fraction_bits;
    let zeros = b.unary(UnaryOp::LeadingZeros, x.magnitude);
    let zeros = b.binary_constant(UMax, zeros, exponent_bits);
    let shift = b.binary_constant(Sub, zeros, exponent_bits);
    let normal = b.binary(Shl, x.magnitude, shift);
    let exponent = b.binary_constant(LShr, normal, x.fraction_bits);
    let exponent = b.binary(Sub, exponent, shift);
    let exponent = b.binary_constant(Sub, exponent, x.bias - 1);
    let exponent = b.resize(CastOp::SExt, exponent, ty);
    let fraction = b.binary_constant(And, normal, x.smallest_normal() - 1);
    let fraction = b.binary_constant(Or, fraction, x.power(-1));
    let fraction = x.with_magnitude(b, fraction);
    let is_special = is_in_classes(b, value, ZERO_INFINITY_OR_NAN);
    [b.select(is_special, value, fraction), replace_if(b, is_special, 0, exponent)]
}

/// Puts the new exponent into the bits. A denormal result is shifted and rounded to nearest even.
fn ldexp(b: &mut Builder, value: Value, power: Value) -> Value {
    let [fraction, exponent] = frexp(b, value, Type::I32);
    let x = Float::of(b, fraction);
    let integer = x.ty.as_integer();
    let power =
        b.resize(CastOp::SExt, power, if b.ty(power).bits() > 32 { Type::I64 } else { Type::I32 });
    let power = b.binary_constant(SMin, power, 4096);
    let power = b.binary_constant(SMax, power, -4096i64 as u64);
    let power = b.resize(CastOp::SExt, power, Type::I32);
    // One less than the result's exponent field, as the leading bit adds one to it.
    let field = b.binary(Add, exponent, power);
    let field = b.binary_constant(Add, field, x.bias - 2);
    let field = b.resize(CastOp::SExt, field, integer);
    let significand = b.binary_constant(Sub, x.magnitude, x.power(-2));

    let normal = b.binary_constant(Shl, field, x.fraction_bits);
    let normal = b.binary(Add, normal, significand);
    let shift = b.binary_constant(Mul, field, u64::MAX);
    let shift = b.binary_constant(UMin, shift, x.fraction_bits + 2);
    let (kept, one) = (b.binary(LShr, significand, shift), b.constant(integer, 1));
    let (odd, unit) = (b.binary(And, kept, one), b.binary(Shl, one, shift));
    let nudge = b.binary(Add, unit, odd);
    let nudge = b.binary(Sub, nudge, one);
    let nudge = b.binary_constant(LShr, nudge, 1);
    let denormal = b.binary(Add, significand, nudge);
    let denormal = b.binary(LShr, denormal, shift);

    let is_denormal = b.compare_constant(Predicate::SLt, field, 0);
    let is_finite = b.compare_constant(Predicate::SLt, field, 2 * x.bias);
    let (finite, infinity) =
        (b.select(is_denormal, denormal, normal), b.constant(integer, x.infinity()));
    let magnitude = b.select(is_finite, finite, infinity);
    let result = x.with_magnitude(b, magnitude);
    let is_special = is_in_classes(b, value, ZERO_INFINITY_OR_NAN);
    b.select(is_special, value, result)
}

const ZERO_INFINITY_OR_NAN: u64 = 0b10_0110_0111;

/// Each class is a range of magnitudes, with a bit in the mask for either sign. Neighbouring
/// classes are tested as one range.
fn is_in_classes(b: &mut Builder, x: Value, mask: u64) -> Value {
    let x = Float::of(b, x);
    let (infinity, quiet) = (x.infinity(), x.infinity() | x.smallest_normal() >> 1);
    let bounds = [0, 1, x.smallest_normal(), infinity, infinity + 1, quiet, x.sign_bit()];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| mask >> bit & 1 == 1));
    let sides = match positive == negative {
        true => vec![(x.magnitude, 0, positive)],
        false => vec![(x.bits, 0, positive), (x.bits, x.sign_bit(), negative)],
    };
    let mut result = b.constant(Type::Bool, 0);
    for (bits, base, classes) in sides {
        let mut first = 0;
        for run in classes.chunk_by(|a, b| a == b) {
            let (low, high) = (bounds[first], bounds[first + run.len()]);
            first += run.len();
            if run[0] {
                let above = b.binary_constant(Sub, bits, base + low);
                let within = b.compare_constant(Predicate::ULt, above, high - low);
                result = b.binary(Or, result, within);
            }
        }
    }
    result
}

fn saturate(b: &mut Builder, x: Value, signed: bool, (ty, bits): (Type, u32)) -> Value {
    let x = if b.ty(x) == Type::F16 { resize_float(b, x, Type::F32) } else { x };
    let (format, digits) = (Float::of(b, x), bits - u32::from(signed));
    let (highest, limit) = (u64::MAX >> (64 - digits), format.power(digits.into()));
    let (op, lowest, floor) = match signed {
        true => (CastOp::FloatToSigned, !highest, limit | format.sign_bit()),
        false => (CastOp::FloatToUnsigned, 0, 0),
    };
    let limit = b.constant(format.ty, limit);
    let cases = [
        (b.compare(Predicate::FLe, limit, x), highest),
        (b.compare_constant(Predicate::FLe, x, floor), lowest),
        (b.compare(Predicate::FUnordered, x, x), 0),
    ];
    let plain = b.cast(op, x, ty);
    let result =
        cases.into_iter().fold(plain, |rest, (holds, bits)| replace_if(b, holds, bits, rest));
    b.binary_constant(And, result, u64::MAX >> (64 - bits))
}
