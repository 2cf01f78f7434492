//! Turns private accesses of small elements into accesses of words.
//!
//! Private memory is interleaved between lanes word by word, so a byte is picked out of its word,
//! or merged into it.

use scoria_ir::{
    BinaryOp, Builder, CastOp, Function, Inst, MemoryAccess, Op, Space, Type, Value, Values,
};

pub fn widen_private_accesses(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let (Op::Load(_) | Op::Store(_)) = inst.op else { return None };
        let element = builder.ty(inst.accessed_values()[0]);
        let is_private = builder.ty(inst.args[0]) == Type::Ptr(Space::Private);
        (is_private && element.bytes() < 4).then(|| within_word(builder, inst, element))
    });
}

/// `inst` loads or stores one aligned integer of type `element`.
fn within_word(builder: &mut Builder, inst: &Inst, element: Type) -> Values {
    let (pointer, shift) = locate(builder, inst);
    let access = MemoryAccess::aligned(4);
    let word = builder.load(access, pointer, Type::I32, 1)[0];
    let Some(&value) = inst.args.get(1) else {
        let shifted = builder.binary(BinaryOp::LShr, word, shift);
        return Values::from([builder.cast(CastOp::Trunc, shifted, element)]);
    };
    let ones = builder.constant(Type::I32, element.all_ones());
    let field = builder.binary(BinaryOp::Shl, ones, shift);
    let others = builder.binary_constant(BinaryOp::Xor, field, u64::MAX);
    let kept = builder.binary(BinaryOp::And, word, others);
    let value = builder.cast(CastOp::ZExt, value, Type::I32);
    let placed = builder.binary(BinaryOp::Shl, value, shift);
    let merged = builder.binary(BinaryOp::Or, kept, placed);
    builder.store(access, pointer, &[merged]);
    Values::new()
}

/// The address of the word that `inst` accesses, and the bit at which the access starts.
fn locate(builder: &mut Builder, inst: &Inst) -> (Value, Value) {
    let address = builder.cast(CastOp::PtrToInt, inst.args[0], Type::I32);
    let word = builder.binary_constant(BinaryOp::And, address, !3);
    let byte = builder.binary_constant(BinaryOp::And, address, 3);
    let pointer = builder.cast(CastOp::IntToPtr, word, Type::Ptr(Space::Private));
    (pointer, builder.binary_constant(BinaryOp::Shl, byte, 3))
}
