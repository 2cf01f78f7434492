//! Machine code generation.

use llvm_sys::target_machine::{LLVMDisposeTargetMachine, LLVMTargetMachineRef};

pub struct TargetMachine {
    pub(super) raw: LLVMTargetMachineRef,
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: this is the machine's only owner.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}
