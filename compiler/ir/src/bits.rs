//! Cutting a run of bits into other pieces.

use crate::{BinaryOp, Builder, CastOp, Predicate, Type, Value, Values};

impl Builder<'_> {
    /// The bits of a value of any type, cut or extended with zeros to the integer type `ty`.
    pub fn to_bits(&mut self, x: Value, ty: Type) -> Value {
        let own = self.ty(x);
        let integer = match own {
            Type::Bool => {
                let (one, zero) = (self.constant(ty, 1), self.constant(ty, 0));
                self.select(x, one, zero)
            }
            Type::Ptr(_) => self.cast(CastOp::PtrToInt, x, own.as_integer()),
            _ => self.reinterpret(x, own.as_integer()),
        };
        self.resize(CastOp::ZExt, integer, ty)
    }

    /// The value of type `ty` that has the low bits of the integer `x`.
    pub fn from_bits(&mut self, x: Value, ty: Type) -> Value {
        if ty == Type::Bool {
            let low = self.binary_constant(BinaryOp::And, x, 1);
            return self.compare_constant(Predicate::Ne, low, 0);
        }
        let integer = self.resize(CastOp::ZExt, x, ty.as_integer());
        match ty {
            Type::Ptr(_) => self.cast(CastOp::IntToPtr, integer, ty),
            _ => self.reinterpret(integer, ty),
        }
    }

    /// Lays `parts` end to end, lowest bits first, and cuts them into values of the types `wanted`.
    pub fn repack(&mut self, parts: &[Value], wanted: &[Type]) -> Values {
        let parts: Vec<_> = parts.iter().map(|&part| (part, self.ty(part).bits())).collect();
        self.repack_fields(&parts, wanted.iter().map(|&ty| (ty, ty.bits())))
    }

    /// Like [`Self::repack`], with a width for each part and each result, above which its bits are
    /// zero. Zeros follow the last part.
    pub fn repack_fields(
        &mut self,
        mut parts: &[(Value, u32)],
        wanted: impl IntoIterator<Item = (Type, u32)>,
    ) -> Values {
        let mut taken = 0;
        let mut results = Values::new();
        for (ty, width) in wanted {
            if let [(part, part_width), rest @ ..] = parts
                && (self.ty(*part), *part_width, taken) == (ty, width, 0)
            {
                results.push(*part);
                parts = rest;
                continue;
            }
            let integer = if ty == Type::Bool { Type::I8 } else { ty.as_integer() };
            let mut field = self.constant(integer, 0);
            let mut filled = 0;
            while let [(part, part_width), rest @ ..] = parts
                && filled < width
            {
                let piece = self.bits_from(*part, taken, integer);
                let piece = self.binary_constant(BinaryOp::Shl, piece, filled.into());
                field = self.binary(BinaryOp::Or, field, piece);
                let count = (part_width - taken).min(width - filled);
                (filled, taken) = (filled + count, taken + count);
                if taken == *part_width {
                    (parts, taken) = (rest, 0);
                }
            }
            let field = self.binary_constant(BinaryOp::And, field, u64::MAX >> (64 - width));
            results.push(self.from_bits(field, ty));
        }
        results
    }

    fn bits_from(&mut self, x: Value, first: u32, ty: Type) -> Value {
        if first == 0 {
            return self.to_bits(x, ty);
        }
        let whole = self.to_bits(x, self.ty(x).as_integer());
        let shifted = self.binary_constant(BinaryOp::LShr, whole, first.into());
        self.resize(CastOp::ZExt, shifted, ty)
    }
}
