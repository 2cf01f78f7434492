//! Reaches 8- and 16-bit numbers through the words that hold them, where the memory has no narrower
//! access. Each such load or store must have one aligned element.

use scoria_interface::VulkanVariant;
use scoria_ir::{
    BinaryOp, Builder, CastOp, Function, MemoryAccess, Op, Space, Type, Value, Values, WordField,
};

use super::{is_narrow, is_word_array};

pub fn run(function: &mut Function, variant: &VulkanVariant) {
    let is_emulated = |builder: &Builder, pointer, number| {
        let ty = builder.ty(number);
        let offered = if ty == Type::I8 { variant.int8 } else { variant.int16 };
        is_narrow(ty) && (!offered || is_word_array(space(builder, pointer), variant))
    };
    function.rewrite(|builder, inst| match (inst.op, &inst.args[..], &inst.results[..]) {
        (Op::Argument { offset }, _, &[result]) if builder.ty(result).bytes() < 4 => {
            let word = builder.op(Op::Argument { offset: offset & !3 }, &[], Type::I32);
            let bits = builder.binary_constant(BinaryOp::LShr, word, (offset % 4 * 8).into());
            Some([builder.from_bits(bits, builder.ty(result))].into())
        }
        (Op::Load(access), &[pointer], &[result]) if is_emulated(builder, pointer, result) => {
            let field = field_at(builder, pointer, access);
            Some([field.load(builder, builder.ty(result))].into())
        }
        (Op::Store(access), &[pointer, number], _) if is_emulated(builder, pointer, number) => {
            let field = field_at(builder, pointer, access);
            match space(builder, pointer) {
                Space::Private => field.store_privately(builder, number),
                _ => field.store_atomically(builder, number),
            }
            Some(Values::new())
        }
        _ => None,
    });
}

fn space(builder: &Builder, pointer: Value) -> Space {
    builder.ty(pointer).space().expect("an access takes a pointer")
}

fn field_at(builder: &mut Builder, pointer: Value, access: MemoryAccess) -> WordField {
    if access.alignment >= 4 {
        return WordField { word: pointer, access, shift: builder.constant(Type::I32, 0) };
    }
    // Stepping back, where a mask would do, keeps the pointer tied to its object.
    let index_type = builder.ty(pointer).as_integer();
    let address = builder.to_bits(pointer, index_type);
    let byte = builder.binary_constant(BinaryOp::And, address, 3);
    let zero = builder.constant(index_type, 0);
    let back = builder.binary(BinaryOp::Sub, zero, byte);
    let byte = builder.resize(CastOp::ZExt, byte, Type::I32);
    WordField {
        word: builder.ptr_add(pointer, back),
        access: MemoryAccess { alignment: 4, ..access },
        shift: builder.binary_constant(BinaryOp::Shl, byte, 3),
    }
}
