//! Cutting a three-dimensional extent into pieces.

use std::array;

pub use crate::device::volume;

pub const ANY_SIDES: [u64; 3] = [u64::MAX; 3];

/// A box within an extent.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub origin: [u64; 3],
    pub extent: [u64; 3],
}

/// Boxes that cover `extent`, with x fastest. None has a side past `sides` or a volume past `most`.
pub fn pieces(extent: [u64; 3], sides: [u64; 3], most: u64) -> impl Iterator<Item = Piece> {
    let mut room = most;
    let step: [u64; 3] = array::from_fn(|d| {
        let side = extent[d].min(sides[d]);
        if side >= room {
            return std::mem::replace(&mut room, 1);
        }
        // Dividing is slow, and of use only where a later side is above 1.
        if extent[d + 1..].iter().any(|&later| later > 1) {
            room /= side.max(1);
        }
        side
    });
    let first = (!extent.contains(&0)).then_some([0; 3]);
    let origins = std::iter::successors(first, move |&(mut origin): &[u64; 3]| {
        let d = (0..3).find(|&d| extent[d] - origin[d] > step[d])?;
        origin[..d].fill(0);
        origin[d] += step[d];
        Some(origin)
    });
    origins.map(move |origin| Piece {
        origin,
        extent: array::from_fn(|d| step[d].min(extent[d] - origin[d])),
    })
}
