//! Turns private accesses of small elements into accesses of words.
//!
//! Private memory is interleaved between lanes word by word, so a byte is picked out of its word,
//! or merged into it.

use scoria_ir::{
    BinaryOp, Builder, CastOp, Function, MemoryAccess, Op, Space, Type, Value, Values, WordField,
};

/// Each such access must have one aligned element.
pub fn widen_private_accesses(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let (Op::Load(_) | Op::Store(_)) = inst.op else { return None };
        let (pointer, number) = (inst.args[0], inst.accessed_values()[0]);
        let element = builder.ty(number);
        if builder.ty(pointer) != Type::Ptr(Space::Private) || element.bytes() >= 4 {
            return None;
        }
        let field = field_at(builder, pointer);
        if let Op::Load(_) = inst.op {
            return Some([field.load(builder, element)].into());
        }
        field.store_privately(builder, number);
        Some(Values::new())
    });
}

fn field_at(builder: &mut Builder, pointer: Value) -> WordField {
    let address = builder.cast(CastOp::PtrToInt, pointer, Type::I32);
    let word = builder.binary_constant(BinaryOp::And, address, !3);
    let byte = builder.binary_constant(BinaryOp::And, address, 3);
    WordField {
        word: builder.cast(CastOp::IntToPtr, word, Type::Ptr(Space::Private)),
        access: MemoryAccess::aligned(4),
        shift: builder.binary_constant(BinaryOp::Shl, byte, 3),
    }
}
