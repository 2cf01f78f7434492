//! Inserts instructions. As in LLVM, operands of the wrong type are left for the verifier to find.

use std::ffi::c_char;
use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, IntPredicate, Opcode, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'c> {
    raw: LLVMBuilderRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Builder<'c> {
    pub fn before(instruction: Value<'c>) -> Self {
        let instruction = instruction.expect(&[LLVMIsAInstruction]);
        // SAFETY: the class is checked, and the builder is made in the instruction's context.
        unsafe {
            let raw = LLVMCreateBuilderInContext(LLVMGetValueContext(instruction));
            LLVMPositionBuilderBefore(raw, instruction);
            Self { raw, context: PhantomData }
        }
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildBinOp(self.raw, opcode, left.raw, right.raw, UNNAMED) })
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildCast(self.raw, opcode, value.raw, to.raw, UNNAMED) })
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildICmp(self.raw, predicate, left.raw, right.raw, UNNAMED) })
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.raw, yes.raw, no.raw, UNNAMED) })
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operand is live.
        Value::new(unsafe { LLVMBuildFreeze(self.raw, value.raw, UNNAMED) })
    }

    pub fn extract_element(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe { LLVMBuildExtractElement(self.raw, vector.raw, index.raw, UNNAMED) })
    }

    pub fn insert_element(
        &self,
        vector: Value<'c>,
        element: Value<'c>,
        index: Value<'c>,
    ) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe {
            LLVMBuildInsertElement(self.raw, vector.raw, element.raw, index.raw, UNNAMED)
        })
    }

    pub fn alloca(&self, ty: Type<'c>, alignment: u32) -> Value<'c> {
        // SAFETY: the builder has a position, and the type is live.
        let alloca = Value::new(unsafe { LLVMBuildAlloca(self.raw, ty.raw, UNNAMED) });
        alloca.set_alignment(alignment);
        alloca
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

    pub fn memcpy(
        &self,
        to: Value<'c>,
        from: Value<'c>,
        bytes: Value<'c>,
        alignment: u32,
    ) -> Value<'c> {
        // SAFETY: the builder has a position, and the operands are live.
        Value::new(unsafe {
            LLVMBuildMemCpy(self.raw, to.raw, alignment, from.raw, alignment, bytes.raw)
        })
    }

    /// Calls a function with its own convention.
    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let (convention, signature) = (function.calling_convention(), function.value_type().raw);
        // SAFETY: a handle has the layout of its pointer, and LLVM only reads the list.
        let call = Value::new(unsafe {
            LLVMBuildCall2(self.raw, signature, function.raw, start, count, UNNAMED)
        });
        call.set_calling_convention(convention);
        call
    }
}

impl<'c> Value<'c> {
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

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the builder's only owner.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
