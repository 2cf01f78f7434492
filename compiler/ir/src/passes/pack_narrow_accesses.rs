//! Moves runs of 8- and 16-bit numbers as words, so that a `char16` is one vector access.

use crate::{Function, Op, Type, Values};

/// Accesses aligned to less than `least_alignment` stay as they are.
pub fn pack_narrow_accesses(function: &mut Function, least_alignment: u32) {
    function.rewrite(|builder, inst| {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let elements = inst.accessed_values();
        let size = builder.ty(elements[0]).bytes() as usize;
        let bytes = size * elements.len();
        if size >= 4 || access.alignment < least_alignment || !bytes.is_multiple_of(4) {
            return None;
        }
        if let Op::Load(_) = inst.op {
            let words = builder.load(access, inst.args[0], Type::I32, bytes / 4);
            return Some(builder.repack(&words, &builder.function.types(elements)));
        }
        let words = builder.repack(elements, &vec![Type::I32; bytes / 4]);
        builder.store(access, inst.args[0], &words);
        Some(Values::new())
    });
}
