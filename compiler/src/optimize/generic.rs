//! Gives generic pointers their address space back, wherever only one is possible.

use scoria_interface::Failure;

use super::{definitions, run_for};
use crate::address_space;
use crate::llvm::{Module, TargetMachine, Value};

pub fn resolve(module: &Module) -> Result<(), Failure> {
    let is_generic = |value: Value| value.ty().address_space() == Some(address_space::GENERIC);
    let mut instructions = definitions(module).flat_map(Value::instructions);
    if !instructions.any(|instruction| instruction.operands().any(is_generic)) {
        return Ok(());
    }
    let machine = TargetMachine::with_generic_pointers();
    run_for(module, "function(infer-address-spaces)", Some(&machine))
}
