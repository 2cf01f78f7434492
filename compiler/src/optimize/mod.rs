//! From clang's output to the optimised, scalar LLVM IR that the reader takes.
//!
//! The pass list is our own. LLVM's default one is slow, vectorises, widens counters to 64 bits
//! and turns loops into calls of a C library that no device has.

mod aliasing;
mod alignment;
mod attributes;
mod by_value;
mod call_graph;
mod generic;
mod guards;
mod inline;
mod linkage;
mod printf;
mod slots;
mod unroll;
mod volatile;

use scoria_interface::{Failure, FailureKind, PrintfFormat, Target};

use self::call_graph::CallGraph;
pub use self::linkage::source_name;
use crate::builtins;
use crate::llvm::{self, Module, TargetMachine, Value};
use crate::math_mode::MathMode;

/// The layout of `spir64`, with two changes. Private and local pointers take eight bytes but have
/// 32-bit offsets, and LLVM is told the integer widths to keep to.
const DATA_LAYOUT: &str = "e-p:64:64:64:32-p1:64:64-p2:64:64-p3:64:64:64:32-p4:64:64-i64:64-v16:16-v24:32-\
                           v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const SIMPLIFY_CFG: &str = "simplifycfg<switch-range-to-icmp>";

/// Sets the options that a pass list cannot. Call it once, before any pass runs.
pub fn configure_llvm() {
    llvm::set_options(&[
        c"-unroll-peel-max-count=0",
        c"-unroll-max-count=4",
        // The x86 scheduler compares each access in a block with this many others.
        c"-dag-maps-huge-region=100",
    ]);
}

/// Drops all that no kernel reaches.
pub fn prune(module: &Module) -> Result<(), Failure> {
    linkage::call_kernel_bodies(module)?;
    linkage::internalize(module);
    run(module, "globaldce")
}

/// Takes a pruned module.
pub fn optimize(module: &Module, target: &Target) -> Result<Vec<PrintfFormat>, Failure> {
    let math = MathMode::of(module);
    definitions(module).for_each(guards::guard);
    definitions(module).for_each(volatile::drop_from_settled_integers);
    attributes::describe_kernels(module);

    builtins::link(module, target, math)?;
    module.set_data_layout(DATA_LAYOUT);
    linkage::internalize(module);
    linkage::match_calls(module)?;
    by_value::copy_in_callees(module);
    run(module, "globaldce,function(sroa,early-cse,simplifycfg)")?;

    let graph = CallGraph::new(module)?;
    attributes::mark_synchronization(module, &graph);
    let shared = aliasing::drop_restrict_in_callees(&graph);
    inline::inline(module, &graph)?;
    run(module, "function(sroa),cgscc(function-attrs)")?;
    shared.into_iter().for_each(aliasing::drop_restrict_if_written);
    simplify(module)?;

    let earlier_functions = definitions(module).count();
    let printf_formats = printf::lower(module)?;
    builtins::replace_missing_arithmetic(module, target, math)?;
    if definitions(module).count() > earlier_functions {
        inline_late_calls(module)?;
    }
    run(
        module,
        "function(scalarizer,div-rem-pairs,early-cse,infer-alignment,lower-switch,unreachableblockelim),globaldce",
    )?;
    definitions(module).for_each(|function| slots::share(module, function));
    Ok(printf_formats)
}

fn simplify(module: &Module) -> Result<(), Failure> {
    if definitions(module).any(|function| !function.is_kernel()) {
        run(module, "ipsccp<no-func-spec>,deadargelim,cgscc(argpromotion),function(sroa)")?;
    }
    generic::resolve(module)?;
    alignment::raise(module);
    aliasing::separate_address_spaces(module);
    let hoist = "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm)";
    run(
        module,
        &format!("function(scalarizer,early-cse<memssa>,{COMBINE},{SIMPLIFY_CFG},{hoist})"),
    )?;

    unroll::drop_large_counts(module);
    let hint = unroll::hint_loops_over_private_arrays(module);
    run(module, "function(loop(loop-deletion,loop-unroll-full))")?;
    unroll::remove_hint(module, hint);

    // With these settings, only a loop with a pragma is unrolled in part.
    let unroll = "loop-unroll<O3;no-partial;no-runtime;no-peeling>";
    run(module, &format!("function({unroll},instsimplify,{SIMPLIFY_CFG},sroa)"))?;
    // Pointers that were kept in private arrays are now in plain sight.
    generic::resolve(module)?;

    let passes = [
        "scalarizer",
        "gvn",
        "sccp",
        "bdce",
        COMBINE,
        "correlated-propagation",
        "dse",
        "loop-mssa(licm)",
        "adce",
        SIMPLIFY_CFG,
        COMBINE,
    ];
    run(module, &format!("function({})", passes.join(",")))
}

fn inline_late_calls(module: &Module) -> Result<(), Failure> {
    linkage::internalize(module);
    linkage::match_calls(module)?;
    let graph = CallGraph::new(module)?;
    attributes::mark_synchronization(module, &graph);
    inline::inline(module, &graph)?;
    run(module, &format!("function(sroa,early-cse,{COMBINE},{SIMPLIFY_CFG},loop-mssa(licm))"))
}

fn run(module: &Module, passes: &str) -> Result<(), Failure> {
    run_for(module, passes, None)
}

fn run_for(module: &Module, passes: &str, machine: Option<&TargetMachine>) -> Result<(), Failure> {
    let bug = |why| {
        Failure::new(FailureKind::Bug, format!("error: a fault in Scoria, at {passes}: {why}\n"))
    };
    if cfg!(debug_assertions) {
        module.verify().map_err(bug)?;
    }
    module.run_passes(passes, machine).map_err(bug)
}

fn definitions<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> + use<'c> {
    module.functions().filter(|function| !function.is_declaration())
}

fn program_error(message: String) -> Failure {
    Failure::new(FailureKind::Program, format!("error: {message}\n"))
}
