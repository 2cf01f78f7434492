//! Cleans up after lowering.
//!
//! A round numbers values, folding as it goes, then removes trivial block parameters and merges
//! blocks. Rounds repeat while one step may have made work for another, a bounded number of times,
//! so the whole takes linear time. Blocks end up numbered in reverse post-order.

mod algebra;
mod blocks;
mod dead_code;
mod numbering;

use super::compact::compact;
use crate::Function;

const MAX_ROUNDS: usize = 8;

pub fn simplify(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        numbering::number_values(function);
        let found_values = blocks::remove_trivial_params(function);
        if !(blocks::merge_chains(function) | found_values) {
            break;
        }
    }
    compact(function);
    dead_code::remove(function);
    compact(function);
}
