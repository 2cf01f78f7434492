//! Rows and slices within linear memory.

use std::ops::Range;

use crate::device::{Memory, Region};
use crate::{Result, ensure, error};

/// Its rows rise in address and share no byte, and its end fits in an `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    start: u64,
    end: u64,
    /// Bytes in a row, rows and slices.
    extent: [u64; 3],
    row_pitch: u64,
    slice_pitch: u64,
}

impl Rectangle {
    /// One row, which may be empty.
    pub fn linear(start: u64, bytes: u64) -> Result<Self> {
        let end = addressable(u128::from(start) + u128::from(bytes))?;
        Ok(Self { start, end, extent: [bytes, 1, 1], row_pitch: bytes, slice_pitch: bytes })
    }

    /// `origin` counts like `extent`. A pitch of 0 stands for the tightest one.
    pub fn new(
        origin: [u64; 3],
        extent: [u64; 3],
        row_pitch: u64,
        slice_pitch: u64,
    ) -> Result<Self> {
        ensure!(!extent.contains(&0), InvalidValue, "the region {extent:?} is empty");
        let row_pitch = pitch("row", row_pitch, extent[0].into())?;
        let slice_pitch =
            pitch("slice", slice_pitch, u128::from(row_pitch) * u128::from(extent[1]))?;
        let offset = |[x, y, z]: [u64; 3]| {
            let rows = u128::from(y) * u128::from(row_pitch);
            addressable(u128::from(x) + rows + u128::from(z) * u128::from(slice_pitch))
        };
        let start = offset(origin)?;
        let length = offset([extent[0], extent[1] - 1, extent[2] - 1])?;
        let end = addressable(u128::from(start) + u128::from(length))?;
        Ok(Self { start, end, extent, row_pitch, slice_pitch })
    }

    /// From its first byte to its last, with the gaps between rows.
    pub fn bytes(&self) -> Range<u64> {
        self.start..self.end
    }

    pub fn extent(&self) -> [u64; 3] {
        self.extent
    }

    /// The row pitch and the slice pitch.
    pub fn pitches(&self) -> [u64; 2] {
        [self.row_pitch, self.slice_pitch]
    }

    /// The same bytes as one slice, if each slice has one row.
    pub fn slices_as_rows(self) -> Result<Self> {
        let [bytes, rows, slices] = self.extent;
        Self::new([self.start, 0, 0], [bytes, slices, rows], self.slice_pitch, 0)
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        self.end - self.start == self.extent.iter().product::<u64>()
    }

    pub(crate) fn moved(self, bytes: u64) -> Self {
        Self { start: self.start + bytes, end: self.end + bytes, ..self }
    }

    /// The same shape, with its first byte at `offset` in `memory`.
    pub(crate) fn region(&self, memory: Memory, offset: u64) -> Region {
        Region { memory, offset, row_pitch: self.row_pitch, slice_pitch: self.slice_pitch }
    }

    /// Whether the two share a byte. It takes at most one step for each row.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        if self.start.max(other.start) >= self.end.min(other.end) {
            return false;
        }
        let (mut own_rows, mut other_rows) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(own), Some(other)) = (own_rows.peek(), other_rows.peek()) {
            if own.end <= other.start {
                own_rows.next();
            } else if other.end <= own.start {
                other_rows.next();
            } else {
                return true;
            }
        }
        false
    }

    fn rows(self) -> impl Iterator<Item = Range<u64>> {
        let [width, rows, slices] = self.extent;
        (0..slices).flat_map(move |z| {
            (0..rows).map(move |y| {
                let start = self.start + z * self.slice_pitch + y * self.row_pitch;
                start..start + width
            })
        })
    }
}

fn pitch(name: &str, given: u64, tightest: u128) -> Result<u64> {
    ensure!(
        given == 0 || u128::from(given) >= tightest,
        InvalidValue,
        "the {name} pitch {given} is less than the {tightest} bytes of a {name}"
    );
    addressable(tightest.max(given.into()))
}

fn addressable(offset: u128) -> Result<u64> {
    let fitting = isize::try_from(offset).map(|offset| offset as u64);
    fitting.map_err(|_| error!(InvalidValue, "the offset {offset} is beyond any memory"))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rectangle() -> impl Strategy<Value = Rectangle> {
        (0..40u64, [1..5u64, 1..4, 1..3], 0..6u64, 0..9u64).prop_map(
            |(x, extent, gap, slice_gap)| {
                let row_pitch = extent[0] + gap;
                Rectangle::new([x, 0, 0], extent, row_pitch, row_pitch * extent[1] + slice_gap)
                    .unwrap()
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn overlap_is_exact(a in rectangle(), b in rectangle()) {
            let bytes = |rectangle: Rectangle| rectangle.rows().flatten().collect::<HashSet<_>>();
            prop_assert_eq!(a.overlaps(&b), !bytes(a).is_disjoint(&bytes(b)));
        }
    }
}
