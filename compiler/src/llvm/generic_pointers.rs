//! A target that knows OpenCL's generic address space, which `infer-address-spaces` needs.

use llvm_sys::target_machine::*;

use super::TargetMachine;

unsafe extern "C" {
    safe fn LLVMInitializeSPIRVTargetInfo();
    safe fn LLVMInitializeSPIRVTarget();
    safe fn LLVMInitializeSPIRVTargetMC();
}

impl TargetMachine {
    /// LLVM's own SPIR-V target. It only answers questions, and generates no code.
    pub fn with_generic_pointers() -> Self {
        LLVMInitializeSPIRVTargetInfo();
        LLVMInitializeSPIRVTarget();
        LLVMInitializeSPIRVTargetMC();
        // SAFETY: the target was registered above, and the options are freed after their one use.
        unsafe {
            let target = LLVMGetTargetFromName(c"spirv64".as_ptr());
            let options = LLVMCreateTargetMachineOptions();
            let raw = LLVMCreateTargetMachineWithOptions(target, c"spirv64".as_ptr(), options);
            LLVMDisposeTargetMachineOptions(options);
            Self { raw }
        }
    }
}
