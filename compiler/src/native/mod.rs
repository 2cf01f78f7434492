//! Turns kernel IR into machine code for the CPU device.

use scoria_interface::{CpuCode, CpuVariant, Failure, FailureKind};

pub fn generate(_: scoria_ir::Module, _: &CpuVariant) -> Result<CpuCode, Failure> {
    Err(Failure::new(FailureKind::Bug, "this build of Scoria has no CPU back end"))
}
