//! Machine code generation.

use std::ptr;
use std::sync::Once;

use llvm_sys::core::{
    LLVMDisposeMemoryBuffer, LLVMGetBufferSize, LLVMGetBufferStart, LLVMSetTarget,
};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use super::{Module, borrow_bytes, c_string, take_message};

pub use llvm_sys::target_machine::LLVMCodeGenFileType as FileType;

/// An ELF triple on every system: the code is linked by us, and calls nothing outside itself.
const TRIPLE: &std::ffi::CStr = c"x86_64-unknown-linux-gnu";

unsafe extern "C" {
    fn scoria_emit_stack_sizes(machine: LLVMTargetMachineRef);
}

pub struct TargetMachine {
    pub(super) raw: LLVMTargetMachineRef,
}

impl TargetMachine {
    /// For position-independent x86-64 code, with a section that gives each function's stack size.
    pub fn x86(processor: &str, features: &str) -> Result<Self, String> {
        static REGISTERED: Once = Once::new();
        // SAFETY: these take nothing, and `Once` keeps them from racing.
        REGISTERED.call_once(|| unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
        });
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the strings outlive the calls, and the message is ours to free.
        unsafe {
            if LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
            let raw = LLVMCreateTargetMachine(
                target,
                TRIPLE.as_ptr(),
                c_string(processor).as_ptr(),
                c_string(features).as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            scoria_emit_stack_sizes(raw);
            Ok(Self { raw })
        }
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn claim(&self, module: &Module) {
        // SAFETY: the machine and the module are live, and the module copies the layout.
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.raw);
            LLVMSetModuleDataLayout(module.raw, layout);
            LLVMDisposeTargetData(layout);
            LLVMSetTarget(module.raw, TRIPLE.as_ptr());
        }
    }

    pub fn emit(&self, module: &Module, file_type: FileType) -> Result<Vec<u8>, String> {
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the machine and the module are live, and the bytes are copied before their
        // buffer is freed.
        unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw,
                file_type,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(take_message(message));
            }
            let bytes =
                borrow_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(bytes)
        }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: this is the machine's only owner.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}
