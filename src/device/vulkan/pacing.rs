//! When the open command buffer is submitted.
//!
//! A submission costs the host as much as several launches, and leaves a gap on the GPU. So commands
//! gather until they are as much work as the GPU has yet to finish. Long
//! ones go at once, which overlaps them with the host's work and keeps batches under GPU watchdogs.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::device::Ticket;

/// Times on a fast GPU.
const COMMAND: Duration = Duration::from_nanos(250);
const BARRIER: Duration = Duration::from_nanos(1800);
const SUBMISSION: Duration = Duration::from_micros(5);
const INSTRUCTIONS_IN_A_NANOSECOND: u64 = 1 << 13;
const BYTES_IN_A_NANOSECOND: u64 = 1 << 5;

const SHORTEST_BATCH: Duration = Duration::from_micros(24);
const LONGEST_BATCH: Duration = Duration::from_micros(500);
const LONGEST_PART: Duration = Duration::from_millis(5);
/// A kernel with loops may take far longer with new arguments than it did when it was timed.
const MOST_GUESSES: u32 = 32;

/// Submissions this far apart cost the host only a few percent of its time.
const PATIENCE: Duration = Duration::from_micros(100);

pub struct Pacing {
    /// Of the open batch.
    time: Duration,
    guesses: u32,
    budget: Duration,
    last_submission: Instant,
    /// The batches that were unfinished then.
    backlog: VecDeque<(Ticket, Duration)>,
}

impl Pacing {
    pub fn new() -> Self {
        let (time, guesses, backlog) = Default::default();
        Self { time, guesses, budget: SHORTEST_BATCH, last_submission: Instant::now(), backlog }
    }

    pub fn add_commands(&mut self, count: u32) {
        self.add(COMMAND * count);
    }

    pub fn add_barrier(&mut self) {
        self.add(BARRIER);
    }

    pub fn add_bytes(&mut self, bytes: u64) {
        self.add(Duration::from_nanos(bytes / BYTES_IN_A_NANOSECOND));
    }

    pub fn add_instructions(&mut self, count: u64) {
        self.add(Duration::from_nanos(count / INSTRUCTIONS_IN_A_NANOSECOND));
    }

    /// For a kernel with loops. `None` if it has yet to be timed.
    pub fn add_guess(&mut self, time: Option<Duration>) {
        self.add(time.unwrap_or_default());
        self.guesses += if time.is_some() { 1 } else { MOST_GUESSES };
    }

    pub fn add(&mut self, time: Duration) {
        self.time = self.time.saturating_add(time);
    }

    pub fn is_due(&self) -> bool {
        self.guesses >= MOST_GUESSES || self.time >= self.budget
    }

    /// For commands that are recorded for reuse. Submissions cost them more than the host's work.
    pub fn is_part_full(&self) -> bool {
        self.time >= LONGEST_PART
    }

    /// Gives the time of what has been added, and starts again.
    pub fn end_part(&mut self) -> Duration {
        std::mem::take(&mut self.time)
    }

    pub fn is_overdue(&self) -> bool {
        self.last_submission.elapsed() > PATIENCE
    }

    pub fn submitted(&mut self, ticket: Ticket, complete: Ticket) {
        self.backlog.push_back((ticket, self.time.min(LONGEST_BATCH)));
        while self.backlog.pop_front_if(|(ticket, _)| *ticket <= complete).is_some() {}
        let unfinished: Duration = self.backlog.iter().map(|&(_, time)| time).sum();
        // The oldest batch is running, and may be all but done.
        let running = self.backlog.front().map_or(Duration::ZERO, |&(_, time)| time);
        self.budget = (unfinished - running + SUBMISSION).clamp(SHORTEST_BATCH, LONGEST_BATCH);
        (self.time, self.guesses, self.last_submission) = (Duration::ZERO, 0, Instant::now());
    }

    pub fn gpu_is_idle(&mut self) {
        self.budget = SHORTEST_BATCH;
    }
}
