//! Scoria's SPIR-V back end.

#![forbid(unsafe_code)]

use rspirv::binary::Disassemble;
use scoria_interface::{Failure, FailureKind, VulkanCode, VulkanVariant};
use scoria_ir::Module;

/// Turns one kernel into a compute shader.
pub fn generate(_module: Module, _variant: &VulkanVariant) -> Result<VulkanCode, Failure> {
    Err(Failure::new(FailureKind::Bug, "this build of Scoria has no SPIR-V back end"))
}

/// The text form of a SPIR-V module, or why the words are not one.
pub fn disassemble(words: &[u32]) -> String {
    match rspirv::dr::load_words(words) {
        Ok(module) => module.disassemble(),
        Err(error) => format!("; not SPIR-V: {error}"),
    }
}
