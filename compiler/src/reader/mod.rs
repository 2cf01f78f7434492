//! Reads optimised LLVM IR into kernel IR.
//!
//! The module comes from [`crate::optimize`], which leaves no recursion and no `switch`, and no
//! barrier or by-value struct outside a kernel.
//!
//! Each kernel becomes a module of its own, with the functions and variables that it reaches. An
//! LLVM value becomes a list of scalars, its *parts*, as [`shape`] lays down. [`body`] walks a
//! function and hands each instruction to the file for its kind. [`kernel`] then runs the passes
//! that leave what back ends expect, and describes the result for the runtime.

mod arithmetic;
mod atomics;
mod body;
mod bounds;
mod by_value;
mod calls;
mod casts;
mod constants;
mod data;
mod float_intrinsics;
mod integer;
mod integer_intrinsics;
mod kernel;
mod memory;
mod objects;
mod shape;
mod signature;
#[cfg(test)]
mod tests;
mod transfers;
mod usage;
mod vectors;

use std::fmt::Display;

use scoria_interface::{Failure, FailureKind, PrintfFormat, Program};

use crate::llvm;

type Result<T, E = Failure> = std::result::Result<T, E>;

pub fn read(
    module: &llvm::Module,
    printf_formats: Vec<PrintfFormat>,
    checks_bounds: bool,
) -> Result<Program> {
    let mut data = data::Data::new(module.data_layout());
    let kernels = module.functions().filter(|f| f.is_kernel() && !f.is_declaration());
    let kernels = kernels.map(|kernel| {
        kernel::read(kernel, module.data_layout(), &mut data, checks_bounds).map_err(
            |Failure { kind, log }| {
                Failure::new(kind, format!("error: in kernel '{}': {log}\n", kernel.name()))
            },
        )
    });
    let kernels = kernels.collect::<Result<_>>()?;
    Ok(Program { kernels, data: data.finish()?, printf_formats })
}

fn unsupported<T>(what: impl Display) -> Result<T> {
    Err(Failure::new(FailureKind::Program, format!("`{what}` is not supported")))
}
