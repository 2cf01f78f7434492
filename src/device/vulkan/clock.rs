//! GPU timestamps on the host's clock.
//!
//! A batch runs after it is submitted and before it is seen to be complete. Its timestamps keep
//! their distance from the last batch's unless that takes them outside those bounds, and then they
//! are moved just inside. So the offset between the clocks settles to within the latency of a
//! submission, follows drift and wrap-around, and never puts an effect before its cause.

use std::ops::RangeInclusive;

pub struct Clock {
    tick_ns: f64,
    /// The bits that the counter has.
    mask: u64,
    /// The latest timestamp, and its time on the host.
    latest: Option<(u64, u64)>,
}

impl Clock {
    pub fn new(tick_ns: f32, bits: u32) -> Self {
        Self { tick_ns: tick_ns.into(), mask: u64::MAX >> (64 - bits), latest: None }
    }

    /// Replaces a batch's timestamps with host times that are within `bounds` and never fall.
    pub fn convert(&mut self, stamps: &mut [u64], bounds: RangeInclusive<u64>) {
        let (Some(&first), Some(&last)) = (stamps.first(), stamps.last()) else { return };
        let (expected, earliest) = self.latest.map_or((0, 0), |(ticks, time)| {
            (time.saturating_add(self.distance(ticks, first)), time)
        });
        let latest_start = bounds.end().saturating_sub(self.distance(first, last));
        let start = expected.min(latest_start).max(earliest).max(*bounds.start());
        let mut time = start;
        for stamp in stamps {
            time = time.max(start.saturating_add(self.distance(first, *stamp))).min(*bounds.end());
            *stamp = time;
        }
        self.latest = Some((last, time));
    }

    /// In nanoseconds; 0 if `to` is the earlier.
    fn distance(&self, from: u64, to: u64) -> u64 {
        let ticks = to.wrapping_sub(from) & self.mask;
        if ticks > self.mask / 2 { 0 } else { (ticks as f64 * self.tick_ns) as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(clock: &mut Clock, mut stamps: [u64; 2], bounds: RangeInclusive<u64>) -> [u64; 2] {
        clock.convert(&mut stamps, bounds);
        stamps
    }

    #[test]
    fn distances_are_kept_across_batches_and_wrap_around() {
        let mut clock = Clock::new(2.0, 16);
        assert_eq!(convert(&mut clock, [65_500, 65_530], 1000..=2000), [1000, 1060]);
        assert_eq!(convert(&mut clock, [65_535, 9], 1010..=2000), [1070, 1090]);
    }

    #[test]
    fn drift_is_corrected_in_both_directions() {
        let mut clock = Clock::new(1.0, 64);
        assert_eq!(convert(&mut clock, [0, 10], 100..=200), [100, 110]);
        assert_eq!(convert(&mut clock, [100, 110], 300..=400), [300, 310]);
        assert_eq!(convert(&mut clock, [900, 910], 500..=600), [590, 600]);
        assert_eq!(convert(&mut clock, [920, 990], 550..=650), [600, 650]);
    }
}
