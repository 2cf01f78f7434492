//! Makes the module a whole program.

use llvm_sys::LLVMCallConv;
use scoria_il::KERNEL_BODY_PREFIX;
use scoria_interface::Failure;

use super::{definitions, program_error};
use crate::address_space;
use crate::llvm::{Linkage, Module, Value};

/// A SPIR-V module imports another's kernel under its plain name, and means its body.
pub fn call_kernel_bodies(module: &Module) -> Result<(), Failure> {
    for kernel in definitions(module).filter(|it| it.is_kernel() && it.calls().next().is_some()) {
        let name = kernel.name();
        let body = module.function(&format!("{KERNEL_BODY_PREFIX}{name}"));
        let not_exported = || program_error(format!("the kernel '{name}' is not exported"));
        kernel.replace_uses_with(body.ok_or_else(not_exported)?);
    }
    Ok(())
}

/// Keeps only kernels visible, and variables in global memory, whose total size can be queried.
pub fn internalize(module: &Module) {
    for function in definitions(module) {
        let linkage = if function.is_kernel() {
            Linkage::LLVMExternalLinkage
        } else {
            Linkage::LLVMInternalLinkage
        };
        function.set_linkage(linkage);
    }
    for variable in module.globals().filter(|variable| !variable.is_declaration()) {
        if variable.linkage() == Linkage::LLVMAppendingLinkage {
            variable.erase();
        } else if variable.ty().address_space() != Some(address_space::GLOBAL) {
            variable.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}

/// LLVM deletes a call whose convention or signature is not that of its callee.
pub fn match_calls(module: &Module) -> Result<(), Failure> {
    let convention = LLVMCallConv::LLVMSPIRFUNCCallConv as u32;
    for function in
        module.functions().filter(|function| !function.is_kernel() && !function.is_intrinsic())
    {
        function.set_calling_convention(convention);
        for call in function.calls() {
            if call.called_type() != function.value_type() {
                let name = source_name(function);
                return Err(program_error(format!(
                    "a call of '{name}' does not match the function's definition"
                )));
            }
            call.set_calling_convention(convention);
        }
    }
    Ok(())
}

/// The name that the source has for a symbol.
pub fn source_name(symbol: Value) -> String {
    let name = symbol.name();
    let unmangled = name.strip_prefix("_Z").and_then(|rest| {
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    });
    unmangled.or(name.strip_prefix(KERNEL_BODY_PREFIX)).unwrap_or(&name).to_owned()
}
