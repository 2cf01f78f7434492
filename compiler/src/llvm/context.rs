//! The owner of all types and constants.

use std::cell::RefCell;
use std::ffi::c_void;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::take_message;

pub struct Context {
    pub(super) raw: LLVMContextRef,
    errors: Box<RefCell<String>>,
}

impl Context {
    pub fn new() -> Self {
        let errors = Box::<RefCell<String>>::default();
        // SAFETY: the box outlives the context, whose handler only takes a shared reference to it.
        unsafe {
            let raw = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(
                raw,
                Some(record),
                (&raw const *errors).cast_mut().cast(),
            );
            Self { raw, errors }
        }
    }

    pub fn as_raw(&self) -> LLVMContextRef {
        self.raw
    }

    /// The errors that LLVM has reported since the last call.
    pub fn take_errors(&self) -> String {
        self.errors.take()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every module, builder and handle borrows the context, so none is left.
        unsafe { LLVMContextDispose(self.raw) }
    }
}

/// Without a handler, LLVM ends the process on an error.
extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `Context::new` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let mut errors = (*errors.cast::<RefCell<String>>()).borrow_mut();
            errors.push_str(&take_message(LLVMGetDiagInfoDescription(diagnostic)));
            errors.push('\n');
        }
    }
}
