//! Times a kernel with loops now and then, as its length does not tell how long it runs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::device::Timing;

/// Timing a launch costs the GPU a few microseconds.
const LONGEST_INTERVAL: u64 = 256;

#[derive(Default)]
pub struct Stopwatch {
    launches: u64,
    /// Each with its launch's work-items.
    running: Option<(Arc<Timing>, u64)>,
    measured: Option<(Duration, u64)>,
}

impl Stopwatch {
    /// Counts a launch. If it is to be timed, sees that it has a `timing`.
    pub fn count(&mut self, items: u64, timing: &mut Option<Arc<Timing>>) {
        let has_measured = self.has_measured();
        self.launches += 1;
        // A kernel that is launched only once is spared.
        let is_turn = if has_measured {
            self.launches.is_multiple_of(LONGEST_INTERVAL)
        } else {
            self.launches > 1
        };
        if is_turn && (self.running.is_none() || self.launches.is_multiple_of(LONGEST_INTERVAL)) {
            self.running = Some((timing.get_or_insert_default().clone(), items));
        }
    }

    pub fn has_measured(&mut self) -> bool {
        let finished = self.running.take_if(|(timing, _)| timing.end.load(Ordering::Acquire) != 0);
        if let Some((timing, items)) = finished {
            let [start, end] = [&timing.start, &timing.end].map(|at| at.load(Ordering::Relaxed));
            self.measured = Some((Duration::from_nanos(end.saturating_sub(start)), items));
        }
        self.measured.is_some()
    }

    /// How many work-items take about so long.
    pub fn items_in(&self, limit: Duration) -> Option<u64> {
        let (time, items) = self.measured?;
        Some(
            (u128::from(items) * limit.as_nanos() / time.as_nanos().max(1))
                .try_into()
                .unwrap_or(u64::MAX),
        )
    }

    /// Fewer work-items need not be any quicker.
    pub fn guess(&self, items: u64) -> Option<Duration> {
        let (time, measured_items) = self.measured?;
        Some(time.saturating_mul(items.div_ceil(measured_items).try_into().unwrap_or(u32::MAX)))
    }
}
