//! Turns accesses of small elements into accesses of words, which fill a vector's lanes.
//!
//! Private memory is interleaved between lanes word by word, so there it is a must: a byte is
//! picked out of its word, or merged into it. Elsewhere, only runs that fill whole words change.

use scoria_ir::{
    BinaryOp, Builder, CastOp, Function, Inst, MemoryAccess, Op, Space, Type, Value, Values,
};

pub fn widen_accesses(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let (access, elements) = match inst.op {
            Op::Load(access) => (access, &inst.results[..]),
            Op::Store(access) => (access, &inst.args[1..]),
            _ => return None,
        };
        let element = builder.ty(elements[0]);
        if element.bytes() >= 4 {
            return None;
        }
        if builder.ty(inst.args[0]) == Type::Ptr(Space::Private) {
            return Some(within_word(builder, inst, element));
        }
        let bytes = element.bytes() as usize * elements.len();
        if !bytes.is_multiple_of(4) {
            return None;
        }
        if let Op::Load(_) = inst.op {
            let words = builder.load(access, inst.args[0], Type::I32, bytes / 4);
            Some(builder.repack(&words, &vec![element; elements.len()]))
        } else {
            let words = builder.repack(elements, &vec![Type::I32; bytes / 4]);
            builder.store(access, inst.args[0], &words);
            Some(Values::new())
        }
    });
}

/// `inst` loads or stores one aligned integer of type `element`.
fn within_word(builder: &mut Builder, inst: &Inst, element: Type) -> Values {
    let (pointer, shift) = locate(builder, inst);
    let access = MemoryAccess::aligned(4);
    let word = builder.load(access, pointer, Type::I32, 1)[0];
    let Some(&value) = inst.args.get(1) else {
        let shifted = builder.binary(BinaryOp::LShr, word, shift);
        return Values::from_elem(builder.cast(CastOp::Trunc, shifted, element), 1);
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
