//! The CPU back end: kernel IR to LLVM IR that runs a work-item in each vector lane.
//!
//! The code runs a *tile* of work-items at a time: a few *rows*, each one vector wide, whose
//! instructions are interleaved so that they hide each other's latency.
//!
//! 1. [`tiling`] chooses the tile, and [`rows`] how many rows are worth having. A few kernels are
//!    better off [`scalar`].
//! 2. [`lower`] rewrites the kernel IR in terms of it.
//! 3. [`analysis`] finds which values are the same or evenly spaced across lanes, and stay scalar,
//!    and lays the blocks out in one line, with masks where lanes part ways.
//! 4. [`emit`] writes LLVM IR. The kernel becomes a function that returns at each barrier and is
//!    resumed there once the group's other tiles have arrived.

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod lower;
mod rows;
mod scalar;
mod tiling;

use scoria_interface::{CpuVariant, MOST_ROWS};
use scoria_ir::{Module, passes};

use self::analysis::Plan;
use self::rows::Demand;
use self::tiling::Tiling;

/// The name of the [`Entry`](scoria_interface::Entry) function.
pub const ENTRY: &str = "entry";

pub struct Vectorized {
    /// An LLVM module in text form.
    pub text: String,
    pub unit: [u32; 3],
    pub scratch_bytes: u64,
}

pub fn vectorize(mut module: Module, variant: &CpuVariant) -> Vectorized {
    let prepare = |mut module: Module, tiling: Tiling| {
        lower::lower(&mut module, variant, &tiling);
        let plan = Plan::of(&module, &tiling);
        (module, plan, tiling)
    };
    let vectors = (!scalar::lacks_lanes(&module, variant))
        .then(|| prepare(module.clone(), Tiling::choose(&module, variant, MOST_ROWS)))
        .filter(|(lowered, plan, _)| !scalar::gathers_unevenly(lowered, plan));
    let (module, plan, tiling) = match vectors {
        None => prepare(module.clone(), Tiling::scalar(&module, variant)),
        Some((lowered, plan, tallest)) => {
            let demand = Demand::of(&lowered, &plan);
            let tiling = Tiling::choose(&module, variant, demand.useful_rows(variant));
            if demand.walks_apart {
                passes::run(&mut module, "unroll_in_part", passes::unroll_in_part);
            }
            if tiling == tallest && !demand.walks_apart {
                (lowered, plan, tiling)
            } else {
                prepare(module, tiling)
            }
        }
    };
    emit::emit(&module, &plan, &tiling, variant)
}
