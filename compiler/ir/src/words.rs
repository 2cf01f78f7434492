//! Changing memory a word at a time, where no instruction makes the change directly.

use crate::{
    AtomicOp, BinaryOp, Builder, MemoryAccess, Op, Ordering, Predicate, Scope, Type, Value,
};

/// An 8- or 16-bit number, reached through the 32-bit word that holds it.
pub struct WordField {
    /// The word's address.
    pub word: Value,
    pub access: MemoryAccess,
    /// The field's first bit in the word.
    pub shift: Value,
}

impl WordField {
    pub fn load(&self, builder: &mut Builder, ty: Type) -> Value {
        let word = self.load_word(builder);
        let bits = builder.binary(BinaryOp::LShr, word, self.shift);
        builder.from_bits(bits, ty)
    }

    /// For a word that no other work-item can reach.
    pub fn store_privately(&self, builder: &mut Builder, number: Value) {
        let (others, bits) = self.place(builder, number);
        let old = self.load_word(builder);
        let kept = builder.binary(BinaryOp::And, old, others);
        let new = builder.binary(BinaryOp::Or, kept, bits);
        builder.store(self.access, self.word, &[new]);
    }

    /// Other work-items may be writing the rest of the word. Clearing only the bits that must go
    /// also lets several of them store one value to this field without a moment of zero.
    pub fn store_atomically(&self, builder: &mut Builder, number: Value) {
        let (others, bits) = self.place(builder, number);
        let kept = builder.binary(BinaryOp::Or, others, bits);
        for (op, operand) in [(AtomicOp::And, kept), (AtomicOp::Or, bits)] {
            let op = Op::Atomic(op, Ordering::Relaxed, Scope::Device);
            builder.op(op, &[self.word, operand], Type::I32);
        }
    }

    fn load_word(&self, builder: &mut Builder) -> Value {
        builder.load(self.access, self.word, Type::I32, 1)[0]
    }

    /// The mask of the rest of the word, and the bits of `number` in their place.
    fn place(&self, builder: &mut Builder, number: Value) -> (Value, Value) {
        let ones = builder.constant(Type::I32, builder.ty(number).all_ones());
        let mask = builder.binary(BinaryOp::Shl, ones, self.shift);
        let others = builder.binary_constant(BinaryOp::Xor, mask, u64::MAX);
        let bits = builder.to_bits(number, Type::I32);
        (others, builder.binary(BinaryOp::Shl, bits, self.shift))
    }
}

impl Builder<'_> {
    /// Replaces a value of type `ty` with what `new` makes of it, in a compare-and-exchange loop.
    /// Gives the old value.
    pub fn update_atomically(
        &mut self,
        pointer: Value,
        ty: Type,
        ordering: Ordering,
        scope: Scope,
        new: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let word = ty.as_integer();
        let load = Op::Atomic(AtomicOp::Load, Ordering::Relaxed, scope);
        let exchange = Op::Atomic(AtomicOp::CompareExchange, ordering, scope);
        let first = self.op(load, &[pointer], word);
        let last = self.repeat_until(&[first], |b, seen| {
            let old = b.from_bits(seen[0], ty);
            let new = new(b, old);
            let new = b.to_bits(new, word);
            let found = b.op(exchange, &[pointer, seen[0], new], word);
            (b.compare(Predicate::Eq, found, seen[0]), [found].into())
        });
        self.from_bits(last[0], ty)
    }
}
