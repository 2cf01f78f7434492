//! Copies and fills of host memory, in parallel when they are large.

use std::ops::Range;
use std::time::Duration;

use super::workers::Workers;

/// One core moves this much in about the time that it takes to wake another.
pub const PARALLEL_BYTES: u64 = 128 << 10;

/// Rows and slices in host memory.
#[derive(Clone, Copy)]
pub struct HostRows {
    pub start: *mut u8,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

// SAFETY: it is only an address; `copy` and `fill` state what their callers promise of it.
unsafe impl Send for HostRows {}
// SAFETY: as above.
unsafe impl Sync for HostRows {}

impl HostRows {
    /// Rows and slices of `extent` with no gaps between them.
    pub fn packed(start: *mut u8, extent: [u64; 3]) -> Self {
        Self { start, row_pitch: extent[0], slice_pitch: extent[0] * extent[1] }
    }

    fn at(&self, [x, y, z]: [u64; 3]) -> *mut u8 {
        self.start.wrapping_add((x + y * self.row_pitch + z * self.slice_pitch) as usize)
    }
}

/// Cuts `range`, which counts through a box of `extent` with x fastest, into runs along x. Gives
/// the first point and the length of each.
pub fn runs(extent: [u64; 3], range: Range<u64>) -> impl Iterator<Item = ([u64; 3], u64)> {
    let line = range.start / extent[0];
    let mut point = [range.start % extent[0], line % extent[1], line / extent[1]];
    let mut left = range.end - range.start;
    std::iter::from_fn(move || {
        let run = (point, left.min(extent[0] - point[0]));
        left -= run.1;
        point = if point[1] + 1 < extent[1] {
            [0, point[1] + 1, point[2]]
        } else {
            [0, 0, point[2] + 1]
        };
        (run.1 > 0).then_some(run)
    })
}

/// Copies `extent`: bytes in a row, rows and slices.
///
/// # Safety
/// The source must be readable and the destination writable over `extent`, with no byte in common,
/// and nothing else may write either until this returns.
pub unsafe fn copy(workers: &Workers, source: HostRows, destination: HostRows, extent: [u64; 3]) {
    workers.spread(extent.iter().product(), PARALLEL_BYTES, Duration::MAX, move |range| {
        for (point, bytes) in runs(extent, range) {
            // SAFETY: the run lies within `extent`, and `spread` gives it to one thread.
            unsafe {
                std::ptr::copy_nonoverlapping(
                    source.at(point),
                    destination.at(point),
                    bytes as usize,
                )
            };
        }
    });
}

/// Repeats `pattern`, whose length is a power of two up to 128 and divides the row's.
///
/// # Safety
/// The destination must be writable over `extent`, and nothing else may use it until this returns.
pub unsafe fn fill(workers: &Workers, destination: HostRows, extent: [u64; 3], pattern: &[u8]) {
    const BLOCK: usize = 256;
    let period = pattern.len();
    let repeated: [u8; 2 * BLOCK] = std::array::from_fn(|index| pattern[index & (period - 1)]);
    workers.spread(extent.iter().product(), PARALLEL_BYTES, Duration::MAX, move |range| {
        for (point, bytes) in runs(extent, range) {
            let block = &repeated[point[0] as usize % period..][..BLOCK];
            // SAFETY: the run lies within `extent`, and `spread` gives it to one thread.
            let run =
                unsafe { std::slice::from_raw_parts_mut(destination.at(point), bytes as usize) };
            let (blocks, rest) = run.as_chunks_mut::<BLOCK>();
            blocks.iter_mut().for_each(|whole| whole.copy_from_slice(block));
            rest.copy_from_slice(&block[..rest.len()]);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXTENT: [u64; 3] = [1_016, 101, 5];
    const ROW_PITCH: u64 = 1_100;
    const SLICE_PITCH: u64 = 120_000;

    fn pitched(memory: &mut [u8]) -> HostRows {
        HostRows { start: memory.as_mut_ptr(), row_pitch: ROW_PITCH, slice_pitch: SLICE_PITCH }
    }

    /// The place of a byte of pitched memory in the packed box, if it is in the box.
    fn packed_index(index: usize) -> Option<usize> {
        let (z, rest) = (index as u64 / SLICE_PITCH, index as u64 % SLICE_PITCH);
        let (y, x) = (rest / ROW_PITCH, rest % ROW_PITCH);
        (x < EXTENT[0] && y < EXTENT[1]).then_some((x + EXTENT[0] * (y + EXTENT[1] * z)) as usize)
    }

    #[test]
    fn a_parallel_copy_keeps_the_gaps() {
        let mut source: Vec<_> =
            (0..EXTENT.iter().product()).map(|index: u64| (index % 251) as u8 + 1).collect();
        let mut memory = vec![0; 5 * SLICE_PITCH as usize];
        let packed = HostRows::packed(source.as_mut_ptr(), EXTENT);
        // SAFETY: both vectors cover the extent.
        unsafe { copy(&Workers::new(3), packed, pitched(&mut memory), EXTENT) };
        for (index, &byte) in memory.iter().enumerate() {
            assert_eq!(
                byte,
                packed_index(index).map_or(0, |packed| source[packed]),
                "byte {index}"
            );
        }
    }

    #[test]
    fn a_parallel_fill_keeps_the_pattern_in_phase() {
        let pattern = [1, 2, 3, 4, 5, 6, 7, 8];
        let mut memory = vec![0; 5 * SLICE_PITCH as usize];
        // SAFETY: the vector covers the extent.
        unsafe { fill(&Workers::new(3), pitched(&mut memory), EXTENT, &pattern) };
        for (index, &byte) in memory.iter().enumerate() {
            assert_eq!(
                byte,
                packed_index(index).map_or(0, |packed| pattern[packed % 8]),
                "byte {index}"
            );
        }
    }
}
