//! Constants as operands.

use scoria_ir::{Space, Values};

use super::body::Body;
use super::{Result, shape, unsupported};
use crate::address_space;
use crate::llvm::{self, ValueKind};

impl<'c> Body<'_, '_, 'c> {
    /// Builds a constant where it is used. Simplification merges the copies.
    pub fn constant(&mut self, value: llvm::Value<'c>) -> Result<Values> {
        if value.is_zero_or_undefined() {
            return self.zeros(value.ty());
        }
        if let Some(words) = value.constant_words() {
            let parts = shape::types(value.ty())?.into_iter().zip(words);
            return Ok(parts.map(|(ty, word)| self.b.constant(ty, word)).collect());
        }
        if let Some(aliasee) = value.aliasee() {
            return self.constant(aliasee);
        }
        match value.kind() {
            ValueKind::LLVMConstantExprValueKind => self.operation(value),
            ValueKind::LLVMGlobalVariableValueKind => self.variable(value),
            _ if value.constant_element(0).is_some() => {
                self.all_parts((0..).map_while(|index| value.constant_element(index)))
            }
            ValueKind::LLVMFunctionValueKind => unsupported(format!("&{}", value.name())),
            _ => unsupported(value),
        }
    }

    fn variable(&mut self, variable: llvm::Value<'c>) -> Result<Values> {
        let address = if variable.ty().address_space() == Some(address_space::LOCAL) {
            let object = self.kernel.local_variable(variable);
            self.object_address(object, Space::Local)
        } else {
            let (base, offset) = self.kernel.program_variable(variable)?;
            let base = self.block_address(base);
            self.b.ptr_add_constant(base, offset as i64)
        };
        Ok([address][..].into())
    }
}
