//! The CPU back end: kernel IR to LLVM IR that runs a work-item in each vector lane.
//!
//! The code runs a *tile* of work-items at a time: a few *rows*, each one vector wide, whose
//! instructions are interleaved so that they hide each other's latency.
//!
//! 1. [`tiling`] chooses the tile.
//! 2. [`lower`] rewrites the kernel IR in terms of it.
//! 3. [`analysis`] finds which values are the same or evenly spaced across lanes, and stay scalar,
//!    and lays the blocks out in one line, with masks where lanes part ways.
//! 4. [`emit`] writes LLVM IR. The kernel becomes a function that returns at each barrier and is
//!    resumed there once the group's other tiles have arrived.

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod lower;
mod tiling;

use scoria_interface::CpuVariant;
use scoria_ir::Module;

/// The name of the [`Entry`](scoria_interface::Entry) function.
pub const ENTRY: &str = "entry";

pub struct Vectorized {
    /// An LLVM module in text form.
    pub text: String,
    pub unit: [u32; 3],
    pub scratch_bytes: u64,
}

pub fn vectorize(mut module: Module, variant: &CpuVariant) -> Vectorized {
    let tiling = tiling::Tiling::choose(&module, variant);
    lower::lower(&mut module, variant, &tiling);
    let plan = analysis::Plan::of(&module, &tiling);
    emit::emit(&module, &plan, &tiling, variant)
}
