//! Reads optimised LLVM IR into kernel IR.

use scoria_interface::{Failure, FailureKind, PrintfFormat, Program, Target};

pub fn read(_: &crate::llvm::Module, _: &Target, _: Vec<PrintfFormat>) -> Result<Program, Failure> {
    Err(Failure::new(FailureKind::Bug, "this build of Scoria cannot read LLVM IR"))
}
