//! Reaches 8- and 16-bit numbers through the words that hold them, where the memory has no narrower
//! access. Each such load or store must have one aligned element.

use scoria_interface::VulkanVariant;
use scoria_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Function, MemoryAccess, Op, Ordering, Scope, Space, Type,
    Value, Values,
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
            let field = Field::at(builder, pointer, access);
            let word = field.load(builder);
            let bits = builder.binary(BinaryOp::LShr, word, field.shift);
            Some([builder.from_bits(bits, builder.ty(result))].into())
        }
        (Op::Store(access), &[pointer, number], _) if is_emulated(builder, pointer, number) => {
            Field::at(builder, pointer, access).store(builder, number);
            Some(Values::new())
        }
        _ => None,
    });
}

fn space(builder: &Builder, pointer: Value) -> Space {
    builder.ty(pointer).space().expect("an access takes a pointer")
}

struct Field {
    word: Value,
    access: MemoryAccess,
    /// The field's first bit in the word.
    shift: Value,
}

impl Field {
    fn at(builder: &mut Builder, pointer: Value, access: MemoryAccess) -> Self {
        if access.alignment >= 4 {
            return Self { word: pointer, access, shift: builder.constant(Type::I32, 0) };
        }
        // Stepping back, where a mask would do, keeps the pointer tied to its object.
        let index_type = builder.ty(pointer).as_integer();
        let address = builder.to_bits(pointer, index_type);
        let byte = builder.binary_constant(BinaryOp::And, address, 3);
        let zero = builder.constant(index_type, 0);
        let back = builder.binary(BinaryOp::Sub, zero, byte);
        let byte = builder.resize(CastOp::ZExt, byte, Type::I32);
        Self {
            word: builder.ptr_add(pointer, back),
            access: MemoryAccess { alignment: 4, ..access },
            shift: builder.binary_constant(BinaryOp::Shl, byte, 3),
        }
    }

    fn load(&self, builder: &mut Builder) -> Value {
        builder.load(self.access, self.word, Type::I32, 1)[0]
    }

    fn store(&self, builder: &mut Builder, number: Value) {
        let ones = builder.constant(Type::I32, builder.ty(number).all_ones());
        let mask = builder.binary(BinaryOp::Shl, ones, self.shift);
        let others = builder.binary_constant(BinaryOp::Xor, mask, u64::MAX);
        let bits = builder.to_bits(number, Type::I32);
        let bits = builder.binary(BinaryOp::Shl, bits, self.shift);
        if space(builder, self.word) == Space::Private {
            let old = self.load(builder);
            let kept = builder.binary(BinaryOp::And, old, others);
            let new = builder.binary(BinaryOp::Or, kept, bits);
            return builder.store(self.access, self.word, &[new]);
        }
        // Other work-items may be writing the rest of the word. Clearing only the bits that must go
        // also lets several of them store one value to this field without a moment of zero.
        let kept = builder.binary(BinaryOp::Or, others, bits);
        for (op, operand) in [(AtomicOp::And, kept), (AtomicOp::Or, bits)] {
            let op = Op::Atomic(op, Ordering::Relaxed, Scope::Device);
            builder.op(op, &[self.word, operand], Type::I32);
        }
    }
}
