//! Modules: reading, writing, linking and running passes.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::{fmt, ptr};

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSetModuleDataLayout};
use llvm_sys::transforms::pass_builder::*;

use super::{Context, TargetMachine, Type, Value, borrow_bytes, c_string, take_message, walk};

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    context: &'c Context,
}

impl<'c> Module<'c> {
    /// # Safety
    ///
    /// `raw` must be a module of `context` that nothing else owns.
    pub unsafe fn from_raw(context: &'c Context, raw: LLVMModuleRef) -> Self {
        Self { raw, context }
    }

    pub fn parse_text(context: &'c Context, text: &str) -> Result<Self, String> {
        let (mut raw, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the buffer is a zero-terminated copy, which the parser only borrows.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr().cast(),
                text.len(),
                c"".as_ptr(),
            );
            // Names cost time, but the parser needs them.
            LLVMContextSetDiscardValueNames(context.raw, 0);
            let failed = LLVMParseIRInContext2(context.raw, buffer, &mut raw, &mut message) != 0;
            LLVMContextSetDiscardValueNames(context.raw, 1);
            LLVMDisposeMemoryBuffer(buffer);
            if failed { Err(take_message(message)) } else { Ok(Self { raw, context }) }
        }
    }

    pub fn parse_bitcode(context: &'c Context, bitcode: &[u8]) -> Result<Self, String> {
        let mut raw = ptr::null_mut();
        // SAFETY: the parser only borrows the buffer, and keeps nothing that points into it.
        unsafe {
            let buffer = borrowing_buffer(bitcode);
            let failed = LLVMParseBitcodeInContext2(context.raw, buffer, &mut raw) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed { Err(context.take_errors()) } else { Ok(Self { raw, context }) }
        }
    }

    /// Leaves each function's body unread until linking needs it.
    pub fn parse_bitcode_lazily(context: &'c Context, bitcode: &'c [u8]) -> Result<Self, String> {
        let mut raw = ptr::null_mut();
        // SAFETY: the module takes the buffer, whose bytes live as long as the context.
        let failed = unsafe {
            LLVMGetBitcodeModuleInContext2(context.raw, borrowing_buffer(bitcode), &mut raw) != 0
        };
        if failed { Err(context.take_errors()) } else { Ok(Self { raw, context }) }
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the bytes are copied before their buffer is freed.
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let bytes =
                borrow_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    /// Moves in the external definitions of `other`, and those of its others that are needed.
    pub fn link(&self, other: Self) -> Result<(), String> {
        // SAFETY: both modules are live, and the linker destroys the second.
        let failed = unsafe { LLVMLinkModules2(self.raw, ManuallyDrop::new(other).raw) != 0 };
        if failed { Err(self.context.take_errors()) } else { Ok(()) }
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours to free.
        unsafe {
            let failed = LLVMVerifyModule(
                self.raw,
                LLVMVerifierFailureAction::LLVMReturnStatusAction,
                &mut message,
            );
            let message = take_message(message);
            (failed == 0).ok_or(message)
        }
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub fn run_passes(
        &self,
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<(), String> {
        let machine = machine.map_or(ptr::null_mut(), |machine| machine.raw);
        // SAFETY: the module and any machine are live. The options and the error are freed once.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, c_string(pipeline).as_ptr(), machine, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(text)
        }
    }

    pub fn adopt_target_of(&self, other: &Self) {
        // SAFETY: both modules are live, and LLVM copies the triple and the layout.
        unsafe {
            LLVMSetTarget(self.raw, LLVMGetTarget(other.raw));
            LLVMSetModuleDataLayout(self.raw, LLVMGetModuleDataLayout(other.raw));
        }
    }

    pub fn set_data_layout(&self, layout: &str) {
        // SAFETY: the module is live, and LLVM copies the string.
        unsafe { LLVMSetDataLayout(self.raw, c_string(layout).as_ptr()) }
    }

    pub fn data_layout_text(&self) -> String {
        // SAFETY: the module is live, and its string is copied at once.
        unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.raw)) }.to_string_lossy().into_owned()
    }

    /// Definitions and declarations.
    pub fn functions(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        // SAFETY: the module is live, and each step starts from one of its functions.
        unsafe {
            walk(Value::wrap(LLVMGetFirstFunction(self.raw)), |f| {
                Value::wrap(LLVMGetNextFunction(f.raw))
            })
        }
    }

    /// Global variables.
    pub fn globals(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        // SAFETY: the module is live, and each step starts from one of its variables.
        unsafe {
            walk(Value::wrap(LLVMGetFirstGlobal(self.raw)), |g| {
                Value::wrap(LLVMGetNextGlobal(g.raw))
            })
        }
    }

    pub fn function(&self, name: &str) -> Option<Value<'c>> {
        // SAFETY: the module is live, and the name comes with its length.
        Value::wrap(unsafe {
            LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())
        })
    }

    /// Finds the function, or declares it. An intrinsic needs its full name: `llvm.fma.f32`.
    pub fn declare(&self, name: &str, signature: Type<'c>) -> Value<'c> {
        signature.expect(&[super::TypeKind::LLVMFunctionTypeKind]);
        self.function(name).unwrap_or_else(|| {
            // SAFETY: the module is live, and the type is a function type.
            Value::new(unsafe { LLVMAddFunction(self.raw, c_string(name).as_ptr(), signature.raw) })
        })
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the module is live, and the text is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.raw)) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the module's only owner.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}

/// # Safety
///
/// The bytes must outlive the buffer.
unsafe fn borrowing_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: the caller keeps the bytes alive, and no terminator is asked for.
    unsafe {
        LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0)
    }
}
