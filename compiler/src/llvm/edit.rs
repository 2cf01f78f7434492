//! Edits that only the built-in library needs.

use llvm_sys::core::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSetModuleDataLayout};
use llvm_sys::{LLVMFastMathAllowReciprocal, LLVMFastMathApproxFunc};

use super::builder::UNNAMED;
use super::{Builder, Module, Type, Value};

impl Module<'_> {
    pub fn adopt_target_of(&self, other: &Self) {
        // SAFETY: both modules are live, and LLVM copies the triple and the layout.
        unsafe {
            LLVMSetTarget(self.raw, LLVMGetTarget(other.raw));
            LLVMSetModuleDataLayout(self.raw, LLVMGetModuleDataLayout(other.raw));
        }
    }
}

impl<'c> Value<'c> {
    /// Whether a floating-point instruction's flags let its result be an approximation.
    pub fn may_approximate(self) -> bool {
        let flags = LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc;
        // SAFETY: the flags are read only from an instruction that has them.
        unsafe {
            LLVMCanValueUseFastMathFlags(self.expect(&[LLVMIsAInstruction])) != 0
                && LLVMGetFastMathFlags(self.raw) & flags != 0
        }
    }

    /// Gives a declared function a body of one block, which returns what `body` does.
    pub fn define(self, body: impl FnOnce(&Builder<'c>) -> Option<Self>) {
        assert!(self.is_declaration(), "{} has a body", self.name());
        // SAFETY: the class is checked, and the temporary builder is freed once.
        let end = Self::new(unsafe {
            let context = LLVMGetValueContext(self.expect(&[LLVMIsAFunction]));
            let builder = LLVMCreateBuilderInContext(context);
            let block = LLVMAppendBasicBlockInContext(context, self.raw, UNNAMED);
            LLVMPositionBuilderAtEnd(builder, block);
            let end = LLVMBuildUnreachable(builder);
            LLVMDisposeBuilder(builder);
            end
        });
        let builder = Builder::before(end);
        let result = body(&builder);
        // SAFETY: the builder has a position, and any result is live.
        unsafe {
            match result {
                Some(result) => LLVMBuildRet(builder.raw, result.raw),
                None => LLVMBuildRetVoid(builder.raw),
            }
        };
        end.erase();
    }
}

impl<'c> Builder<'c> {
    pub fn variable(&self, ty: Type<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the type is live.
        Value::new(unsafe { LLVMBuildAlloca(self.raw, ty.raw, UNNAMED) })
    }

    /// The address of `pointer[index]`.
    pub fn element_address(&self, ty: Type<'c>, pointer: Value<'c>, index: Value<'c>) -> Value<'c> {
        let mut indices = [index.raw];
        // SAFETY: the builder has a position, the operands are live, and the list holds one index.
        Value::new(unsafe {
            LLVMBuildInBoundsGEP2(self.raw, ty.raw, pointer.raw, indices.as_mut_ptr(), 1, UNNAMED)
        })
    }

    pub fn load_aligned(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        let load = Value::new(unsafe { LLVMBuildLoad2(self.raw, ty.raw, pointer.raw, UNNAMED) });
        load.set_alignment(alignment);
        load
    }

    pub fn store_aligned(&self, value: Value<'c>, pointer: Value<'c>, alignment: u32) {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildStore(self.raw, value.raw, pointer.raw) })
            .set_alignment(alignment);
    }
}
