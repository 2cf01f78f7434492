//! Choosing group sizes, and whether an invocation runs several work-items.

use std::array;

use scoria_interface::{INTERLEAVED_ITEMS, KernelInfo};

use super::boxes::volume;
use crate::device::DeviceInfo;

/// Groups of this size fill a compute unit and leave each work-item all the registers it can use.
const GOOD_GROUP: u64 = 256;

/// Groups with rows this long read whole cache lines, and leave room to be tall.
const GOOD_ROW: u64 = 32;

/// A shader with more instructions takes a driver so long that it should be compiled only once.
const LARGE_SHADER: u32 = 10_000;

/// Suits a row of any length: such groups can fill a compute unit, and spread a short row widely.
const ALL_PURPOSE_GROUP: [u32; 3] = [64, 1, 1];

/// Several copies of a longer kernel would run out of registers, and it hides latency by itself.
const LONGEST_INTERLEAVED: u32 = 256;

/// So many invocations fill a compute unit twice.
const INVOCATIONS_FOR_A_UNIT: u64 = 4096;
/// Some drivers do not say how many compute units they have.
const ASSUMED_UNITS: u32 = 64;

pub fn filling_invocations(info: &DeviceInfo) -> u64 {
    INVOCATIONS_FOR_A_UNIT * u64::from(info.compute_units.max(ASSUMED_UNITS))
}

/// The dimension along which work-items may share an invocation. It is the last one, so that loads
/// stay side by side.
pub fn interleaving(info: &DeviceInfo, kernel: &KernelInfo, extent: [u64; 3]) -> Option<u8> {
    let is_worthwhile = !kernel.observes_groups
        && kernel.instruction_count <= LONGEST_INTERLEAVED
        && volume(extent) / INTERLEAVED_ITEMS >= filling_invocations(info);
    let is_divisible = |&d: &u8| extent[usize::from(d)].is_multiple_of(INTERLEAVED_ITEMS);
    is_worthwhile.then(|| (0..3).rfind(is_divisible))?
}

/// Whether to generate code for each group size, so that loops over the group can be unrolled.
pub fn is_worth_knowing(kernel: &KernelInfo) -> bool {
    kernel.observes_groups && kernel.has_loops && kernel.instruction_count <= LARGE_SHADER
}

/// The work-items that a group should have: fewer in a small range, to use every compute unit.
fn good_items(info: &DeviceInfo, extent: [u64; 3]) -> u64 {
    let share = volume(extent) / (2 * u64::from(info.compute_units));
    let items = share.max(info.preferred_group_multiple.into()).max(1).isolate_highest_one();
    GOOD_GROUP.min(items).min(info.largest_group.into())
}

/// The best group size that divides `extent`.
pub fn dividing(info: &DeviceInfo, extent: [u64; 3]) -> [u32; 3] {
    let good = good_items(info, extent);
    let lanes = u64::from(info.preferred_group_multiple);
    let divisors = |d: usize, most: u64| {
        let most = most.min(extent[d]).min(info.largest_group_sizes[d].into());
        (1..=most).rev().filter(move |&side| extent[d].is_multiple_of(side))
    };
    let tile = tile(info, extent);
    if (0..3).all(|d| extent[d].is_multiple_of(tile[d].into())) {
        return tile;
    }
    let most = GOOD_GROUP.min(info.largest_group.into());
    let sizes = divisors(0, most).flat_map(|x| {
        divisors(1, most / x).map(move |y| [x, y, divisors(2, most / (x * y)).next().unwrap_or(1)])
    });
    // Few idle lanes matter most, then a size near the good one, then long rows.
    let merit = |size: &[u64; 3]| {
        let items = volume(*size);
        (8 * items / items.next_multiple_of(lanes), u64::MAX - items.abs_diff(good), size[0])
    };
    sizes.max_by_key(merit).unwrap_or([1; 3]).map(|side| side as u32)
}

/// The group size for a shader that stops at the edge of `extent` by itself, and cannot tell how
/// it is cut. The size `asked` for is kept if it is a good one.
pub fn free(info: &DeviceInfo, instructions: u32, extent: [u64; 3], asked: [u32; 3]) -> [u32; 3] {
    let items = volume(asked.map(u64::from));
    if instructions > LARGE_SHADER && extent[1..] == [1, 1] {
        ALL_PURPOSE_GROUP
    } else if items.is_power_of_two() && items >= good_items(info, extent) {
        asked
    } else {
        tile(info, extent)
    }
}

/// Powers of two, so that few pipelines serve all ranges.
fn tile(info: &DeviceInfo, extent: [u64; 3]) -> [u32; 3] {
    let good = good_items(info, extent);
    let limits = info.largest_group_sizes.map(|side| 1u64 << side.ilog2());
    let sides: [u64; 3] = array::from_fn(|d| extent[d].min(limits[d]).next_power_of_two());
    let row = sides[0].min(GOOD_ROW).min(good);
    let y = sides[1].min(good / row);
    let z = sides[2].min(good / (row * y));
    [limits[0].min(good / (y * z)), y, z].map(|side| side as u32)
}
