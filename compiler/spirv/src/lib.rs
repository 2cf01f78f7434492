//! Scoria's SPIR-V back end: one kernel in, one Vulkan compute shader out.
//!
//! 1. [`inlining`] keeps down the copies that the driver will make of large functions, and
//!    [`interleave`] gives each invocation of a small kernel several work-items. Loops are then
//!    unrolled.
//! 2. [`lower`] rewrites the kernel IR until it holds only accesses and operations that the device
//!    has, in the forms that it runs best.
//! 3. [`control`] nests each function's control flow into selections and loops.
//! 4. [`private_arrays`] gives each set of private objects that one pointer may reach an array.
//! 5. [`emit`] writes the SPIR-V.
//!
//! Pointers stay integers throughout, and become SPIR-V pointers only at an access, so no cast in
//! the source needs a matching type here.
//!
//! | Space | A pointer is | It leads to |
//! |---|---|---|
//! | global | a device address | a number or a vector of up to 16 bytes |
//! | local | an offset | aliased arrays, one for each width, or else a single array of words |
//! | private | an offset | the word array of its set of objects |

#![forbid(unsafe_code)]

mod control;
mod emit;
mod inlining;
mod interleave;
mod lower;
mod private_arrays;
#[cfg(test)]
mod tests;

use rspirv::binary::Disassemble;
use scoria_interface::{Failure, FailureKind, Geometry, VulkanCode, VulkanVariant};
use scoria_ir::{Module, Op, passes};

use private_arrays::PrivateArrays;

/// Turns one kernel into a compute shader. The module must be reducible and free of generic
/// pointers.
pub fn generate(mut module: Module, variant: &VulkanVariant) -> Result<VulkanCode, Failure> {
    passes::run_on_module(&mut module, "limit_inlining", inlining::limit)?;
    if let Some(size) = variant.group_size {
        passes::run(&mut module, "assume_group_size", |f| passes::assume_group_size(f, size));
        passes::run(&mut module, "simplify", passes::simplify);
    }
    let stride = passes::run_on_module(&mut module, "interleave", |module| {
        let dimension = variant.may_interleave?;
        Some((Geometry::ItemStride(dimension), interleave::run(module, dimension)?))
    });
    let is_costly = |op| variant.suspends_at_barriers && matches!(op, Op::Barrier(_));
    passes::run(&mut module, "unroll_in_full", |f| passes::unroll_in_full(f, is_costly));
    passes::run(&mut module, "unroll_in_part", passes::unroll_in_part);
    let one = passes::run_on_module(&mut module, "use_multiplier", |module| {
        variant.has_spare_multiplier.then(|| lower::use_multiplier::run(module))?
    });
    lower::lower(&mut module, variant)?;
    let report =
        |module: &mut _| variant.cuts_loops.then(|| lower::report_cut_loops::run(module))?;
    let fault_offset = passes::run_on_module(&mut module, "report_cut_loops", report);
    let constructs = passes::run_on_module(&mut module, "structurize", |module| {
        let functions = module.functions.values_mut();
        functions
            .map(|function| control::structurize(function, fault_offset))
            .collect::<Result<_, _>>()
    })?;
    let private_arrays = PrivateArrays::arrange(&mut module);
    let mut code = emit::emit(&module, &constructs, &private_arrays, variant)?;
    code.geometry.extend(fault_offset.map(|offset| (Geometry::FaultAddress, offset)));
    code.geometry.extend(stride);
    code.geometry.extend(one.map(|offset| (Geometry::One, offset)));
    Ok(code)
}

/// The text form of a SPIR-V module, or why the words are not one.
pub fn disassemble(words: &[u32]) -> String {
    match rspirv::dr::load_words(words) {
        Ok(module) => module.disassemble(),
        Err(error) => format!("; not SPIR-V: {error}"),
    }
}

fn lacks(feature: &str) -> Failure {
    Failure::new(FailureKind::Program, format!("the kernel uses {feature}, which the device lacks"))
}
