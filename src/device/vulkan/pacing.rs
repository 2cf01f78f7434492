//! When the open command buffer is submitted.
//!
//! A submission costs the host as much as ten launches, so short commands are gathered. Long ones
//! go at once, which lets them overlap the host's work and keeps batches under GPU watchdogs. The
//! budget of a batch starts small when the GPU has nothing to do, and doubles while work flows in.

use std::time::{Duration, Instant};

/// Costs are estimates of GPU time, in microseconds on a fast one.
const FIRST_BUDGET: u64 = 8;
const LARGEST_BUDGET: u64 = 256;

const INSTRUCTIONS_IN_A_UNIT: u64 = 1 << 23;
const BYTES_IN_A_UNIT: u64 = 1 << 15;
const ASSUMED_TRIPS: u64 = 64;

/// Submissions this far apart cost the host only a few percent of its time.
const PATIENCE: Duration = Duration::from_micros(100);

pub struct Pacing {
    budget: u64,
    cost: u64,
    /// The open batch has a kernel that may run for any time.
    unbounded: bool,
    last_submission: Instant,
}

impl Pacing {
    pub fn new() -> Self {
        Self { budget: FIRST_BUDGET, cost: 0, unbounded: false, last_submission: Instant::now() }
    }

    pub fn add_commands(&mut self, count: u64) {
        self.cost = self.cost.saturating_add(count);
    }

    pub fn add_bytes(&mut self, bytes: u64) {
        self.cost = self.cost.saturating_add(bytes / BYTES_IN_A_UNIT);
    }

    pub fn add_dispatch(&mut self, items: u64, instructions: u32, has_loops: bool) {
        let trips = if has_loops { ASSUMED_TRIPS } else { 1 };
        let cost = items.saturating_mul(u64::from(instructions) * trips) / INSTRUCTIONS_IN_A_UNIT;
        self.cost = self.cost.saturating_add(cost);
        self.unbounded |= has_loops;
    }

    pub fn is_due(&self) -> bool {
        self.cost >= self.budget
            || self.unbounded && (self.budget == FIRST_BUDGET || self.is_overdue())
    }

    pub fn is_overdue(&self) -> bool {
        self.last_submission.elapsed() > PATIENCE
    }

    pub fn submitted(&mut self) {
        *self = Self { budget: LARGEST_BUDGET.min(2 * self.budget), ..Self::new() };
    }

    pub fn gpu_is_idle(&mut self) {
        self.budget = FIRST_BUDGET;
    }
}
