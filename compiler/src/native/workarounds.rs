//! Hides what LLVM's x86 back end would get wrong.

use crate::llvm::Opcode::*;
use crate::llvm::{Builder, Module, Value};

/// LLVM 22 folds a truncation into its masked store, and then stores the value at its full width if
/// the mask is a single constant lane. A second use of the value prevents the fold.
pub fn keep_truncations_out_of_masked_stores(module: &Module) -> Result<(), String> {
    let fake_use = module.function("llvm.fake.use").ok_or("llvm.fake.use is not declared")?;
    let masked =
        module.functions().filter(|function| function.name().starts_with("llvm.masked.store"));
    for store in masked.flat_map(|function| function.users()) {
        Builder::before(store).call(fake_use, &[store.operand(0)]);
    }
    Ok(())
}

/// LLVM 22 can lose the high bits of a product of narrow numbers when they are shifted down and kept
/// as a short. It does not look through an arithmetic fence.
pub fn keep_products_apart_from_long_shifts(module: &Module) {
    let instructions = module.functions().flat_map(Value::instructions);
    for shift in Vec::from_iter(instructions.filter(|&shift| may_be_mistaken(shift))) {
        let (builder, ty) = (Builder::before(shift), shift.ty());
        let (Some(lanes), Some(bits @ (32 | 64))) = (ty.lanes(), ty.scalar().int_bits()) else {
            continue;
        };
        let floats = module.context().float_type(bits).vector(lanes);
        let name = format!("llvm.arithmetic.fence.v{lanes}f{bits}");
        let fence = module.declare(&name, floats.function(&[floats]));
        let hidden = builder.call(fence, &[builder.cast(LLVMBitCast, shift.operand(0), floats)]);
        shift.set_operand(0, builder.cast(LLVMBitCast, hidden, ty));
    }
}

fn may_be_mistaken(shift: Value) -> bool {
    if !matches!(shift.opcode(), Some(LLVMLShr | LLVMAShr)) || shift.ty().lanes().is_none() {
        return false;
    }
    let amount = shift.operand(1).constant_element(0).and_then(Value::as_int);
    // A plain `mul_hi` is safe, and has a quick form of its own.
    let keeps_a_word = |user: &Value| {
        user.opcode() == Some(LLVMTrunc) && user.ty().scalar().int_bits() == Some(32)
    };
    shift.operand(0).opcode() == Some(LLVMMul)
        && amount.is_some_and(|amount| amount > 16)
        && !shift.users().iter().all(keeps_a_word)
}
