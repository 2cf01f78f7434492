//! Rewrites of the kernel IR that prepare it for a tiling.

mod barriers;
mod queries;
mod words;

use scoria_interface::CpuVariant;
use scoria_ir::passes::{self, Addressing};
use scoria_ir::{Module, Space};

pub use queries::grid_offset;

use crate::tiling::Tiling;

pub fn lower(module: &mut Module, variant: &CpuVariant, tiling: &Tiling) {
    passes::run_on_module(module, "queries", |module| queries::lower(module, variant, tiling));
    let is_interleaved = |space| space == Space::Private && !tiling.is_scalar();
    passes::run(module, "split_accesses", |function| {
        passes::split_accesses(function, |space, _, _| is_interleaved(space).then_some(4));
    });
    if is_interleaved(Space::Private) {
        passes::run(module, "words", words::widen_private_accesses);
    }
    passes::run(module, "pack_narrow_accesses", |f| passes::pack_narrow_accesses(f, 1));
    passes::run(module, "simplify", passes::simplify);
    // Scalar instructions take wide indices at no cost.
    let small_buffers = variant.small_buffers && !tiling.is_scalar();
    let addressing = Addressing { small_buffers, roots_everywhere: false };
    passes::run(module, "narrow_addresses", |f| passes::narrow_addresses(f, addressing));
    passes::run(module, "simplify", passes::simplify);
    if !tiling.is_scalar() {
        passes::run(module, "merge_accesses", passes::merge_unaligned_loads);
    }
    passes::run(module, "separate_barrier_loops", passes::separate_barrier_loops);
    passes::run(module, "barriers", |function| barriers::isolate(function, tiling));
    passes::run(module, "canonicalize_loops", passes::canonicalize_loops);
}
