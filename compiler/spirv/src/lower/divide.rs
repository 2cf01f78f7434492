//! Writes out 32-bit division by a variable. GPUs have no instruction for it, and a driver's routine
//! works out the divisor's reciprocal anew each time. In the open, that part is shared and hoisted.

use scoria_ir::BinaryOp::{AShr, Add, FMul, Mul, SDiv, SRem, Sub, UDiv, UMulHigh, URem, Xor};
use scoria_ir::{Builder, CastOp, Function, Op, Predicate, Type, UnaryOp, Value};

/// 2^32, less by enough that the estimate stays low with the 2.5 ULP that Vulkan allows.
const SCALE: f32 = 4_294_963_200.0;

pub fn run(function: &mut Function) {
    function.rewrite(|b, inst| {
        let (Op::Binary(op @ (UDiv | URem | SDiv | SRem)), &[x, y]) = (inst.op, &inst.args[..])
        else {
            return None;
        };
        if b.ty(x) != Type::I32 || b.function.as_constant(y).is_some() {
            return None;
        }
        let wanted = usize::from(matches!(op, URem | SRem));
        if matches!(op, UDiv | URem) {
            return Some([quotient_and_remainder(b, x, y)[wanted]].into());
        }
        let signs = [x, y].map(|x| b.binary_constant(AShr, x, 31));
        let [x, y] = [(x, signs[0]), (y, signs[1])].map(|(x, sign)| negate_if(b, x, sign));
        let magnitude = quotient_and_remainder(b, x, y)[wanted];
        let sign = if op == SRem { signs[0] } else { b.binary(Xor, signs[0], signs[1]) };
        Some([negate_if(b, magnitude, sign)].into())
    });
}

/// `sign` is all ones or zero.
fn negate_if(b: &mut Builder, x: Value, sign: Value) -> Value {
    let flipped = b.binary(Xor, x, sign);
    b.binary(Sub, flipped, sign)
}

/// One Newton step brings the estimate of 2^32 / y to less than 2 below it, so the quotient is at
/// most 2 too low.
fn quotient_and_remainder(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let divisor = b.cast(CastOp::UnsignedToFloat, y, Type::F32);
    let reciprocal = b.unary(UnaryOp::NativeRecip, divisor);
    let scaled = b.binary_constant(FMul, reciprocal, SCALE.to_bits().into());
    let estimate = b.cast(CastOp::FloatToUnsigned, scaled, Type::I32);
    let zero = b.constant(Type::I32, 0);
    let negated = b.binary(Sub, zero, y);
    let error = b.binary(Mul, negated, estimate);
    let step = b.binary(UMulHigh, estimate, error);
    let inverse = b.binary(Add, estimate, step);

    let mut quotient = b.binary(UMulHigh, x, inverse);
    let product = b.binary(Mul, quotient, negated);
    let mut remainder = b.binary(Add, x, product);
    for _ in 0..2 {
        let is_low = b.compare(Predicate::ULe, y, remainder);
        let (more, less) = (b.binary_constant(Add, quotient, 1), b.binary(Sub, remainder, y));
        (quotient, remainder) =
            (b.select(is_low, more, quotient), b.select(is_low, less, remainder));
    }
    [quotient, remainder]
}
