//! Arithmetic on integers of any width, such as the `i33` and `i128` that LLVM's passes make.

use scoria_ir::{BinaryOp, Builder, CastOp, Op, Predicate, TernaryOp, Type, Value, Values};

/// Up to 64 bits sit in the smallest type that holds them, and more in 64-bit limbs, lowest first.
/// The spare bits of the top limb are zero.
#[derive(Clone)]
pub struct Int {
    pub bits: u32,
    pub limbs: Values,
}

impl Int {
    /// The type of each limb, and how many of its bits count.
    pub fn fields(bits: u32) -> impl Iterator<Item = (Type, u32)> {
        (0..bits).step_by(64).map(move |low| (Self::limb_type(bits), (bits - low).min(64)))
    }

    fn limb_type(bits: u32) -> Type {
        Type::integer(bits.next_power_of_two().max(8)).unwrap_or(Type::I64)
    }

    pub fn from_parts(b: &mut Builder, bits: u32, parts: &[Value]) -> Self {
        let ty = Self::limb_type(bits);
        Self { bits, limbs: parts.iter().map(|&part| b.to_bits(part, ty)).collect() }
    }

    /// The bits of one value of any type.
    pub fn of(b: &mut Builder, value: Value) -> Self {
        Self::from_parts(b, b.ty(value).bits(), &[value])
    }

    pub fn into_parts(mut self, b: &mut Builder) -> Values {
        if self.bits == 1 {
            self.limbs[0] = b.compare_constant(Predicate::Ne, self.limbs[0], 0);
        }
        self.limbs
    }

    /// Clears the spare bits of `limbs`.
    pub fn wrapped(b: &mut Builder, bits: u32, limbs: Values) -> Self {
        let limbs = limbs.into_iter().zip(Self::fields(bits)).map(|(limb, (ty, width))| {
            let mask = u64::MAX >> (64 - width);
            if width == ty.bits() { limb } else { b.binary_constant(BinaryOp::And, limb, mask) }
        });
        Self { bits, limbs: limbs.collect() }
    }

    /// A constant of the same width.
    pub fn constant(&self, b: &mut Builder, value: i64) -> Self {
        let word = b.constant(Type::I64, value as u64);
        Self::of(b, word).resize(b, CastOp::SExt, self.bits)
    }

    pub fn spare_bits(&self) -> u32 {
        self.limbs.len() as u32 * Self::limb_type(self.bits).bits() - self.bits
    }

    /// The limbs, with copies of the sign in the spare bits if `signed`.
    fn filled(&self, b: &mut Builder, signed: bool) -> Values {
        let (mut limbs, spare) = (self.limbs.clone(), self.spare_bits().into());
        if let (true, 1.., Some(top)) = (signed, spare, limbs.last_mut()) {
            let raised = b.binary_constant(BinaryOp::Shl, *top, spare);
            *top = b.binary_constant(BinaryOp::AShr, raised, spare);
        }
        limbs
    }

    /// The limb that would follow the top one of filled limbs.
    fn beyond(b: &mut Builder, limbs: &[Value], signed: bool) -> Value {
        let top = limbs[limbs.len() - 1];
        let ty = b.ty(top);
        match signed {
            true => b.binary_constant(BinaryOp::AShr, top, (ty.bits() - 1).into()),
            false => b.constant(ty, 0),
        }
    }

    /// Truncates, or widens with `extension`.
    pub fn resize(&self, b: &mut Builder, extension: CastOp, bits: u32) -> Self {
        let (signed, ty) = (extension == CastOp::SExt, Self::limb_type(bits));
        let mut limbs = self.filled(b, signed);
        limbs.iter_mut().for_each(|limb| *limb = b.resize(extension, *limb, ty));
        let beyond = Self::beyond(b, &limbs, signed);
        limbs.resize(bits.div_ceil(64) as usize, beyond);
        Self::wrapped(b, bits, limbs)
    }

    pub fn select(b: &mut Builder, condition: Value, x: &Self, y: &Self) -> Self {
        let limbs = x.limbs.iter().zip(&y.limbs).map(|(&x, &y)| b.select(condition, x, y));
        Self { bits: x.bits, limbs: limbs.collect() }
    }

    pub fn compare(&self, b: &mut Builder, predicate: Predicate, other: &Self) -> Value {
        use Predicate::*;
        let signed = matches!(predicate, SLt | SLe);
        let (x, y) = (self.filled(b, signed), other.filled(b, signed));
        let on_limb = |index: usize| match predicate {
            SLt if index + 1 < x.len() => ULt,
            SLe if index + 1 < x.len() => ULe,
            _ => predicate,
        };
        // The highest limb that differs decides.
        let lowest = b.compare(on_limb(0), x[0], y[0]);
        (1..x.len()).fold(lowest, |below, index| {
            let equal = b.compare(Eq, x[index], y[index]);
            let own = b.compare(on_limb(index), x[index], y[index]);
            b.select(equal, below, own)
        })
    }

    pub fn is_negative(&self, b: &mut Builder) -> Value {
        let zero = self.constant(b, 0);
        self.compare(b, Predicate::SLt, &zero)
    }

    pub fn negate_if(&self, b: &mut Builder, condition: Value) -> Self {
        let negated = self.constant(b, 0).binary(b, BinaryOp::Sub, self);
        Self::select(b, condition, &negated, self)
    }

    pub fn binary_constant(&self, b: &mut Builder, op: BinaryOp, value: i64) -> Self {
        let other = self.constant(b, value);
        self.binary(b, op, &other)
    }

    pub fn binary(&self, b: &mut Builder, op: BinaryOp, other: &Self) -> Self {
        use BinaryOp::*;
        let limbs = match op {
            _ if self.limbs.len() == 1 || matches!(op, And | Or | Xor) => {
                let signed = matches!(op, SDiv | SRem | AShr | SMin | SMax);
                let pairs = self.filled(b, signed).into_iter().zip(other.filled(b, signed));
                pairs.map(|(x, y)| b.binary(op, x, y)).collect()
            }
            Add | Sub => add(b, op, &self.limbs, &other.limbs),
            Mul => multiply(b, &self.limbs, &other.limbs),
            Shl | LShr | AShr => self.shift(b, op, other.limbs[0]),
            UDiv | URem => self.divide(b, op, other).limbs,
            SDiv | SRem => {
                let (x_sign, y_sign) = (self.is_negative(b), other.is_negative(b));
                let (x, y) = (self.negate_if(b, x_sign), other.negate_if(b, y_sign));
                let (op, sign) =
                    if op == SDiv { (UDiv, b.binary(Xor, x_sign, y_sign)) } else { (URem, x_sign) };
                x.divide(b, op, &y).negate_if(b, sign).limbs
            }
            _ => {
                let less = if matches!(op, SMin | SMax) { Predicate::SLt } else { Predicate::ULt };
                let less = self.compare(b, less, other);
                let (x, y) = if matches!(op, UMin | SMin) { (self, other) } else { (other, self) };
                Self::select(b, less, x, y).limbs
            }
        };
        Self::wrapped(b, self.bits, limbs)
    }

    /// Moves whole limbs by each power of two in the amount, then bits between neighbours.
    fn shift(&self, b: &mut Builder, op: BinaryOp, amount: Value) -> Values {
        let mut limbs = self.filled(b, op == BinaryOp::AShr);
        let beyond = Self::beyond(b, &limbs, op == BinaryOp::AShr);
        let source = |limbs: &Values, index: usize, step: usize| {
            let index = if op == BinaryOp::Shl { index.wrapping_sub(step) } else { index + step };
            limbs.get(index).copied().unwrap_or(beyond)
        };
        let count = limbs.len();
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < count) {
            let bit = b.binary_constant(BinaryOp::And, amount, 64 * step as u64);
            let moves = b.compare_constant(Predicate::Ne, bit, 0);
            limbs =
                (0..count).map(|i| b.select(moves, source(&limbs, i, step), limbs[i])).collect();
        }
        let shifted = (0..count).map(|index| {
            let (own, next) = (limbs[index], source(&limbs, index, 1));
            match op {
                BinaryOp::Shl => {
                    b.op(Op::Ternary(TernaryOp::FunnelShl), &[own, next, amount], Type::I64)
                }
                _ => b.op(Op::Ternary(TernaryOp::FunnelShr), &[next, own, amount], Type::I64),
            }
        });
        shifted.collect()
    }

    /// Long division, a bit at a time, in a number that holds the remainder above the quotient.
    fn divide(&self, b: &mut Builder, op: BinaryOp, divisor: &Self) -> Self {
        let (width, bits) = (i64::from(self.bits), 2 * self.bits + 1);
        let divisor =
            divisor.resize(b, CastOp::ZExt, bits).binary_constant(b, BinaryOp::Shl, width);
        let (start, count) =
            (self.resize(b, CastOp::ZExt, bits), b.constant(Type::I32, width as u64));
        let limbs = b.repeat(count, &start.limbs, |b, _, limbs| {
            let doubled = Self { bits, limbs: limbs.into() }.binary_constant(b, BinaryOp::Shl, 1);
            let fits = divisor.compare(b, Predicate::ULe, &doubled);
            let less =
                doubled.binary(b, BinaryOp::Sub, &divisor).binary_constant(b, BinaryOp::Or, 1);
            Self::select(b, fits, &less, &doubled).limbs
        });
        let low = if op == BinaryOp::URem { width } else { 0 };
        let result = Self { bits, limbs }.binary_constant(b, BinaryOp::LShr, low);
        result.resize(b, CastOp::ZExt, self.bits)
    }
}

/// Adds or subtracts, with a carry from limb to limb.
fn add(b: &mut Builder, op: BinaryOp, x: &[Value], y: &[Value]) -> Values {
    let step = |b: &mut Builder, x, y| {
        let result = b.binary(op, x, y);
        let (low, high) = if op == BinaryOp::Add { (result, y) } else { (x, y) };
        (result, b.compare(Predicate::ULt, low, high))
    };
    let mut carry = b.constant(Type::I64, 0);
    let limbs = x.iter().zip(y).map(|(&x, &y)| {
        let (partial, first) = step(b, x, y);
        let (limb, second) = step(b, partial, carry);
        let either = b.binary(BinaryOp::Or, first, second);
        carry = b.to_bits(either, Type::I64);
        limb
    });
    limbs.collect()
}

fn multiply(b: &mut Builder, x: &[Value], y: &[Value]) -> Values {
    let mut product = Values::from_iter(std::iter::repeat_n(b.constant(Type::I64, 0), x.len()));
    for (index, &factor) in y.iter().enumerate() {
        for (op, first) in [(BinaryOp::Mul, index), (BinaryOp::UMulHigh, index + 1)] {
            let row: Values = x.iter().map(|&limb| b.binary(op, limb, factor)).collect();
            let sum = add(b, BinaryOp::Add, &product[first..], &row);
            product[first..].copy_from_slice(&sum);
        }
    }
    product
}
