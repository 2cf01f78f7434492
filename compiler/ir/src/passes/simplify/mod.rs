//! Cleans up after lowering.
//!
//! A round numbers values, folding as it goes, then removes trivial block parameters, merges
//! blocks and flattens short branches. Rounds repeat while one step may have made work for another,
//! a bounded number of times, so the whole takes linear time. Blocks end up numbered in reverse
//! post-order.

mod algebra;
mod blocks;
mod choices;
mod dead_code;
mod numbering;

use super::compact::compact;
use crate::Function;

const MAX_ROUNDS: usize = 8;

pub fn simplify(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        numbering::number_values(function);
        let mut changed = blocks::remove_trivial_params(function);
        blocks::merge_chains(function);
        changed |= choices::flatten(function);
        if !changed {
            break;
        }
    }
    compact(function);
    dead_code::remove(function);
    compact(function);
}
