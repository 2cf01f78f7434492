//! Lowering that both back ends need, one pass a file.

mod barrier_loops;
mod canonical_loops;
mod compact;
mod constant_parameters;
mod dispatch;
mod generic_pointers;
mod hide_constants;
mod known_inputs;
mod merge_accesses;
mod offsets;
mod pack_narrow_accesses;
mod reducible;
mod separate_buffers;
mod share_call;
mod shared_addresses;
mod simplify;
mod split_accesses;
mod ssa;
#[cfg(test)]
mod tests;
mod unroll;

pub use barrier_loops::separate_barrier_loops;
pub use canonical_loops::canonicalize_loops;
pub use constant_parameters::simplify_with_constant_parameters;
pub use generic_pointers::resolve_generic_pointers;
pub use hide_constants::hide_constants;
pub use known_inputs::{assume_arguments, assume_global_size, assume_group_size};
pub use merge_accesses::{merge_accesses, merge_unaligned_loads};
pub use offsets::{Addressing, LARGEST_DISPLACEMENT, narrow_addresses};
pub use pack_narrow_accesses::pack_narrow_accesses;
pub use reducible::make_reducible;
pub use separate_buffers::assume_separate_buffers;
pub use share_call::share_call;
pub use shared_addresses::{converts_pointers, translate_addresses};
pub use simplify::simplify;
pub use split_accesses::split_accesses;
pub use unroll::{unroll_in_full, unroll_in_part};

use crate::{Function, Module, verify};

/// Runs a pass over each function, through [`run_on_module`].
pub fn run(module: &mut Module, name: &str, pass: impl FnMut(&mut Function)) {
    run_on_module(module, name, |module| module.functions.values_mut().for_each(pass));
}

/// Runs a pass, and prints the result if `SCORIA_PRINT_IR` is its name or `all`. A debug build
/// then verifies the module.
pub fn run_on_module<T>(module: &mut Module, name: &str, pass: impl FnOnce(&mut Module) -> T) -> T {
    let result = pass(module);
    if std::env::var("SCORIA_PRINT_IR").is_ok_and(|wanted| wanted == name || wanted == "all") {
        eprintln!("After {name}:\n{module}");
    }
    if cfg!(debug_assertions)
        && let Err(invalid) = verify(module)
    {
        panic!("the pass `{name}` left invalid IR: {invalid}");
    }
    result
}
