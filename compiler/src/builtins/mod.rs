//! Links the built-in library into a program.
//!
//! Each declared function is looked up by its mangled name in the library's index. What works lane
//! by lane is there for scalars only, so an overload that differs in shape alone gets a generated
//! body (see [`overloads`]). Only the pieces that a program calls are read, and only the bodies
//! that it needs.

mod arithmetic;
mod emit;
mod overloads;
mod signature;
mod sine_pairs;

use std::collections::BTreeSet;

use scoria_interface::{Failure, FailureKind, Target, TargetKind};
use scoria_shaders::Piece;

pub use arithmetic::replace_missing_arithmetic;

use crate::llvm::{Linkage, Module};
use crate::math_mode::MathMode;

/// Gives a body to each built-in function that the module declares.
pub fn link(module: &Module, target: &Target, mode: MathMode) -> Result<(), Failure> {
    sine_pairs::join(module);
    loop {
        for function in module.functions().filter(|function| function.is_declaration()) {
            if Piece::defining(&function.name()).is_none() {
                overloads::derive(module, function);
            }
        }
        let declared = module.functions().filter(|function| function.is_declaration());
        let names = declared.map(|function| function.name());
        let pieces: BTreeSet<_> = names.filter_map(|name| Piece::defining(&name)).collect();
        if pieces.is_empty() {
            break;
        }
        for piece in pieces {
            link_library(module, Module::parse_bitcode_lazily(module.context(), piece.bitcode()))?;
        }
    }
    if module.function("__group_slots").is_some() {
        link_library(module, Module::parse_text(module.context(), GROUP_SLOTS))?;
    }
    for function in module.functions().filter(|function| function.linkage() == LIBRARY_LINKAGE) {
        // Optimisation may change an internal function's signature, so it gives up its name.
        function.set_name(&format!("{}.linked", function.name()));
        function.set_linkage(Linkage::LLVMInternalLinkage);
    }
    answer_target_questions(module, target, mode);
    Ok(())
}

/// LLVM links a function of this kind only if the program refers to it.
const LIBRARY_LINKAGE: Linkage = Linkage::LLVMLinkOnceODRLinkage;

/// The local memory of the work-group functions, which OpenCL C cannot declare outside a kernel.
const GROUP_SLOTS: &str = "
    @slots = internal addrspace(3) global [32 x i64] undef, align 8
    define spir_func ptr addrspace(3) @__group_slots() { ret ptr addrspace(3) @slots }";

fn link_library<'c>(
    module: &Module<'c>,
    library: Result<Module<'c>, String>,
) -> Result<(), Failure> {
    let bug = |cause| Failure::new(FailureKind::Bug, format!("cannot link the built-ins: {cause}"));
    let library = library.map_err(bug)?;
    library.adopt_target_of(module);
    for function in library.functions() {
        if !function.is_declaration() && function.linkage() == Linkage::LLVMExternalLinkage {
            function.set_linkage(LIBRARY_LINKAGE);
        }
    }
    module.link(library).map_err(bug)
}

fn answer_target_questions(module: &Module, target: &Target, mode: MathMode) {
    let device = target.arithmetic;
    let answers = [
        ("__target_is_cpu", (target.kind == TargetKind::Cpu).into()),
        ("__target_has_fma", device.fused_fma.into()),
        ("__target_has_accurate_exp2", device.accurate_exp2.into()),
        ("__target_converts_half", device.half_conversion.into()),
        ("__target_keeps_float_denormals", device.float_denormals.into()),
        ("__target_is_relaxed", mode.relaxed.into()),
        ("__target_sub_group_size", target.sub_group_size.unwrap_or(1)),
    ];
    for question in module.globals().filter(|global| global.is_declaration()) {
        let name = question.name();
        let Some(&(_, answer)) = answers.iter().find(|answer| answer.0 == name) else { continue };
        for load in question.users() {
            load.replace_with(load.ty().int(answer.into()));
        }
    }
}
