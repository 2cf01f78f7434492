//! `memcpy`, `memmove` and `memset`: straight code for short ones, loops for the rest.

use scoria_ir::{BinaryOp, Builder, CastOp, Predicate, Space, Type, Value, Values};

use super::casts::change_space;
use super::memory::Place;

/// A transfer of up to this many elements has no loop.
const STRAIGHT_ELEMENTS: u64 = 32;
const ELEMENTS_PER_ROUND: u32 = 4;
/// Words suit every space, and a run of them is as wide as the alignment lets it be.
const WIDEST_ELEMENT: u32 = 4;

#[derive(Clone, Copy)]
pub enum Source {
    Copy(Place),
    /// A place that may overlap the destination.
    Move(Place),
    Byte(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Source,
}

pub fn transfer(b: &mut Builder, to: Place, from: Source, length: Value) {
    let transfer = Transfer { to, from };
    let alignment = match from {
        Source::Copy(from) | Source::Move(from) => from.access.alignment.min(to.access.alignment),
        Source::Byte(_) => to.access.alignment,
    };
    let element = alignment.min(WIDEST_ELEMENT);
    let known = b.function.as_constant(length);
    if let Some(bytes) = known.filter(|&bytes| bytes <= STRAIGHT_ELEMENTS * u64::from(element)) {
        return transfer.straight(b, bytes as u32, element);
    }
    let is_short = known.is_some_and(|bytes| bytes <= i32::MAX as u64)
        || b.ty(to.pointer).as_integer() == Type::I32;
    let length = b.resize(CastOp::ZExt, length, if is_short { Type::I32 } else { Type::I64 });

    if let Source::Move(from) = from {
        let unit = known.map_or(1, |bytes| element.min(1 << (bytes | 4).trailing_zeros()));
        let [to, from] = [to, from].map(|place| match b.ty(to.pointer) == b.ty(from.pointer) {
            true => place.pointer,
            false => change_space(b, place.pointer, Type::Ptr(Space::Generic)),
        });
        let [to, from] = [to, from].map(|x| b.cast(CastOp::PtrToInt, x, b.ty(x).as_integer()));
        let backward = b.compare(Predicate::ULt, from, to);
        return transfer.rounds(b, length, unit, unit, Some(backward));
    }
    let round = element * ELEMENTS_PER_ROUND;
    transfer.rounds(b, length, round, element, None);
    let done = b.binary_constant(BinaryOp::And, length, !u64::from(round - 1));
    let (tail, rest) = (transfer.advance(b, done, round), b.binary(BinaryOp::Sub, length, done));
    match known {
        Some(bytes) => tail.straight(b, bytes as u32 % round, element),
        None => tail.rounds(b, rest, 1, 1, None),
    }
}

impl Transfer {
    /// Loads everything before it stores anything, so the places may overlap.
    fn straight(self, b: &mut Builder, bytes: u32, element: u32) {
        let pieces = Type::covering(bytes, element);
        let values = match self.from {
            Source::Copy(from) | Source::Move(from) => from.load(b, 0, &pieces),
            Source::Byte(byte) => {
                let repeated = pieces.into_iter().map(|ty| {
                    let byte = b.to_bits(byte, ty);
                    b.binary_constant(BinaryOp::Mul, byte, u64::MAX / 255)
                });
                repeated.collect()
            }
        };
        self.to.store(b, 0, &values);
    }

    /// Transfers as many whole rounds as fit in `length`.
    fn rounds(
        self,
        b: &mut Builder,
        length: Value,
        round: u32,
        element: u32,
        backward: Option<Value>,
    ) {
        let count = b.binary_constant(BinaryOp::LShr, length, round.ilog2().into());
        b.repeat(count, &[], |b, mut index, _| {
            if let Some(backward) = backward {
                let last = b.binary_constant(BinaryOp::Sub, count, 1);
                let mirrored = b.binary(BinaryOp::Sub, last, index);
                index = b.select(backward, mirrored, index);
            }
            let offset = b.binary_constant(BinaryOp::Mul, index, round.into());
            self.advance(b, offset, round).straight(b, round, element);
            Values::new()
        });
    }

    /// The transfer from `offset` on, which is a multiple of `step`.
    fn advance(self, b: &mut Builder, offset: Value, step: u32) -> Self {
        let mut advance = |place: Place| {
            let offset = b.resize(CastOp::ZExt, offset, b.ty(place.pointer).as_integer());
            Place { pointer: b.ptr_add(place.pointer, offset), access: place.access.at(step) }
        };
        let from = match self.from {
            Source::Copy(from) | Source::Move(from) => Source::Copy(advance(from)),
            byte => byte,
        };
        Self { to: advance(self.to), from }
    }
}
