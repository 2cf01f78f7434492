//! What a kernel test reads from `in`, and how its `out` is summed up.

use std::iter::successors;

const IN_WORDS: usize = 1024;

pub fn input() -> Vec<u32> {
    let noise = successors(Some(1u32), |x| Some(x.wrapping_mul(1664525).wrapping_add(1013904223)));
    noise.skip(1).take(IN_WORDS).collect()
}

pub fn checksum(out: &[u32]) -> u32 {
    let weighted =
        out.iter().zip((1u32..).step_by(2)).map(|(word, weight)| word.wrapping_mul(weight));
    weighted.fold(0, u32::wrapping_add)
}
