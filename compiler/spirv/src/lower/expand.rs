//! Writes out the operations that Vulkan lacks, or has for some operands only.

use scoria_ir::BinaryOp::{Add, And, LShr, Mul, Or, Shl, Sub};
use scoria_ir::{
    BinaryOp, Builder, CastOp, Function, Op, Predicate, TernaryOp, Type, UnaryOp, Value,
};

pub fn run(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let wide = builder.ty(*inst.args.first()?) == Type::I64;
        let result = match (inst.op, &inst.args[..]) {
            (Op::Unary(op), &[x]) if wide => count_bits(builder, op, x),
            (Op::Binary(BinaryOp::UMulHigh), &[x, y]) if wide => unsigned_high(builder, x, y),
            (Op::Binary(BinaryOp::SMulHigh), &[x, y]) if wide => signed_high(builder, x, y),
            // Vulkan leaves the remainder of negative operands undefined.
            (Op::Binary(BinaryOp::SRem), &[x, y]) => {
                let quotient = builder.binary(BinaryOp::SDiv, x, y);
                let product = builder.binary(Mul, quotient, y);
                builder.binary(Sub, x, product)
            }
            (Op::Binary(BinaryOp::CopySign), &[x, y]) => copy_sign(builder, x, y),
            (Op::Ternary(TernaryOp::FunnelShl), &[high, low, amount]) => {
                funnel(builder, (Shl, high), (LShr, low), amount)
            }
            (Op::Ternary(TernaryOp::FunnelShr), &[high, low, amount]) => {
                funnel(builder, (LShr, low), (Shl, high), amount)
            }
            _ => return None,
        };
        Some([result].into())
    });
}

/// Vulkan's bit operations take 32 bits only.
fn count_bits(builder: &mut Builder, op: UnaryOp, x: Value) -> Value {
    let halves = builder.repack(&[x], &[Type::I32; 2]);
    let [low, high] = [halves[0], halves[1]].map(|half| builder.unary(op, half));
    if op == UnaryOp::BitReverse {
        return builder.repack(&[high, low], &[Type::I64])[0];
    }
    let mut count = builder.binary(Add, low, high);
    if op != UnaryOp::Popcount {
        let first = if op == UnaryOp::LeadingZeros { high } else { low };
        let empty = builder.compare_constant(Predicate::Eq, first, 32);
        count = builder.select(empty, count, first);
    }
    builder.cast(CastOp::ZExt, count, Type::I64)
}

/// Long multiplication in two digits of 32 bits. No partial sum overflows.
fn unsigned_high(builder: &mut Builder, x: Value, y: Value) -> Value {
    let digits = |builder: &mut Builder, x| {
        (builder.binary_constant(And, x, u32::MAX.into()), builder.binary_constant(LShr, x, 32))
    };
    let step = |builder: &mut Builder, x, y, carry| {
        let product = builder.binary(Mul, x, y);
        builder.binary(Add, product, carry)
    };
    let ((x_low, x_high), (y_low, y_high)) = (digits(builder, x), digits(builder, y));
    let lowest = builder.binary(Mul, x_low, y_low);
    let (_, carry) = digits(builder, lowest);
    let first = step(builder, x_high, y_low, carry);
    let (middle, first_carry) = digits(builder, first);
    let second = step(builder, x_low, y_high, middle);
    let (_, second_carry) = digits(builder, second);
    let high = step(builder, x_high, y_high, first_carry);
    builder.binary(Add, high, second_carry)
}

/// Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
fn signed_high(builder: &mut Builder, x: Value, y: Value) -> Value {
    let mut high = unsigned_high(builder, x, y);
    for (factor, other) in [(x, y), (y, x)] {
        let negative = builder.binary_constant(BinaryOp::AShr, factor, 63);
        let excess = builder.binary(And, negative, other);
        high = builder.binary(Sub, high, excess);
    }
    high
}

fn copy_sign(builder: &mut Builder, magnitude: Value, sign: Value) -> Value {
    let ty = builder.ty(magnitude);
    let below_sign = ty.all_ones() >> 1;
    let [magnitude, sign] = [(magnitude, below_sign), (sign, !below_sign)].map(|(x, mask)| {
        let bits = builder.reinterpret(x, ty.as_integer());
        builder.binary_constant(And, bits, mask)
    });
    let bits = builder.binary(Or, magnitude, sign);
    builder.reinterpret(bits, ty)
}

/// Shifts `main` by `amount`, and fills the gap from `fill`, which moves the other way.
fn funnel(
    builder: &mut Builder,
    (forward, main): (BinaryOp, Value),
    (backward, fill): (BinaryOp, Value),
    amount: Value,
) -> Value {
    let ty = builder.ty(main);
    let last_bit = u64::from(ty.bits() - 1);
    let never_zero = builder.function.as_constant(amount).is_some_and(|bits| bits & last_bit != 0);
    let amount = builder.binary_constant(And, amount, last_bit);
    let filling = if main == fill || never_zero {
        // The form in which drivers recognise their rotate and funnel instructions.
        let zero = builder.constant(ty, 0);
        let rest = builder.binary(Sub, zero, amount);
        let rest = builder.binary_constant(And, rest, last_bit);
        builder.binary(backward, fill, rest)
    } else {
        // Two steps, since a shift by the whole width is undefined.
        let fill = builder.binary_constant(backward, fill, 1);
        let rest = builder.binary_constant(BinaryOp::Xor, amount, last_bit);
        builder.binary(backward, fill, rest)
    };
    let shifted = builder.binary(forward, main, amount);
    builder.binary(Or, shifted, filling)
}
