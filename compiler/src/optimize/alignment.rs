//! Aligns variables better than their types ask, so that accesses to them can be wide. An array of
//! packed structs would otherwise be read byte by byte.

use super::definitions;
use crate::address_space;
use crate::llvm::{Module, Opcode, Value};

const WORD_BYTES: u32 = 4;
const WIDEST_ACCESS_BYTES: u32 = 16;

pub fn raise(module: &Module) {
    let instructions = definitions(module).flat_map(Value::instructions);
    let private =
        instructions.filter(|instruction| instruction.opcode() == Some(Opcode::LLVMAlloca));
    for variable in private.chain(module.globals().filter(|variable| !variable.is_declaration())) {
        let mut alignment = variable.alignment().max(WORD_BYTES);
        // Local memory is scarce, so this is done only where it needs no padding.
        if variable.ty().address_space() == Some(address_space::LOCAL)
            && module
                .data_layout()
                .size_of(variable.value_type())
                .is_multiple_of(WIDEST_ACCESS_BYTES.into())
        {
            alignment = alignment.max(WIDEST_ACCESS_BYTES);
        }
        variable.set_alignment(alignment);
    }
}
