//! Passes that leave only the accesses and operations that the device has.

mod bit_masks;
mod divide;
mod emulate_narrow_accesses;
mod expand;
mod float_atomics;
mod remove_fences;
pub mod report_cut_loops;
mod unsigned_offsets;
pub mod use_multiplier;
mod widen;

use scoria_interface::{Failure, VulkanVariant};
use scoria_ir::passes::{self, Addressing};
use scoria_ir::{Module, Op, Space, Type};

pub fn lower(module: &mut Module, variant: &VulkanVariant) -> Result<(), Failure> {
    let addressing = Addressing { small_buffers: variant.small_buffers, roots_everywhere: true };
    passes::run(module, "narrow_addresses", |f| passes::narrow_addresses(f, addressing));
    passes::run(module, "simplify", passes::simplify);
    if variant.small_buffers {
        passes::run(module, "unsigned_offsets", unsigned_offsets::run);
    }
    passes::run(module, "float_atomics", |function| float_atomics::run(function, variant));
    require_wide_atomics(module, variant)?;
    if variant.waits_at_fences && remove_fences::is_needed(module) {
        passes::run(module, "remove_fences", remove_fences::run);
    }
    passes::run(module, "pack_narrow_accesses", |f| passes::pack_narrow_accesses(f, 4));
    passes::run(module, "split_accesses", |function| {
        passes::split_accesses(function, |space, ty, access| {
            if is_word_array(space, variant) {
                return Some(4);
            }
            (ty.bytes() < 4 || ty.bytes() > access.alignment).then_some(ty.bytes().min(4))
        });
    });
    passes::run(module, "emulate_narrow_accesses", |function| {
        emulate_narrow_accesses::run(function, variant);
    });
    passes::run(module, "divide", divide::run);
    passes::run(module, "bit_masks", bit_masks::run);
    passes::run(module, "expand", expand::run);
    passes::run(module, "widen", widen::run);
    passes::run(module, "simplify", passes::simplify);
    Ok(())
}

/// The space can only be read and written one aligned word at a time.
fn is_word_array(space: Space, variant: &VulkanVariant) -> bool {
    space == Space::Private || space == Space::Local && !variant.explicit_local_layout
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn require_wide_atomics(module: &Module, variant: &VulkanVariant) -> Result<(), Failure> {
    for function in module.functions.values() {
        for inst in function.insts().filter(|inst| matches!(inst.op, Op::Atomic(..))) {
            let offered = match function.ty(inst.args[0]) {
                Type::Ptr(Space::Local) => variant.local_int64_atomics,
                _ => variant.global_int64_atomics,
            };
            if !offered && function.ty(inst.accessed_values()[0]) == Type::I64 {
                return Err(crate::lacks("64-bit atomics"));
            }
        }
    }
    Ok(())
}
