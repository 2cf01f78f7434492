//! Repeats an action and sums up how long it took.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

const FEWEST_SAMPLES: usize = 3;
/// A batch is made this long, so that its one wait is a small part of it.
const BATCH: Duration = Duration::from_millis(2);
const LONGEST_BATCH: u32 = 1000;

#[derive(Serialize, Deserialize)]
pub struct Timing {
    /// Seconds for one action.
    pub median: f64,
    /// Half the distance between the quartiles, as a fraction of the median.
    pub spread: f64,
    /// What one action does and its unit, for cases best read as a rate.
    pub work: Option<(f64, String)>,
}

impl Timing {
    /// Times `action` for about `budget`, after one run to warm up.
    pub fn of(budget: Duration, mut action: impl FnMut() -> Result<()>) -> Result<Self> {
        action()?;
        let (begin, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < FEWEST_SAMPLES || begin.elapsed() < budget {
            let start = Instant::now();
            action()?;
            samples.push(start.elapsed().as_secs_f64());
        }
        Ok(Self::summarise(samples))
    }

    /// Times `enqueue` in batches, each ended by `finish`.
    pub fn of_batches(
        budget: Duration,
        mut enqueue: impl FnMut() -> Result<()>,
        finish: impl Fn() -> Result<()>,
    ) -> Result<Self> {
        let mut batch = |count| (0..count).try_for_each(|_| enqueue()).and_then(|()| finish());
        batch(1)?;
        let start = Instant::now();
        batch(1)?;
        let count = (BATCH.div_duration_f64(start.elapsed()) as u32).clamp(1, LONGEST_BATCH);
        Ok(Self::of(budget, || batch(count))?.per(count))
    }

    /// For an action that did the thing of interest `count` times.
    pub fn per(self, count: u32) -> Self {
        Self { median: self.median / f64::from(count), ..self }
    }

    pub fn with_work(self, amount: usize, unit: &str) -> Self {
        Self { work: Some((amount as f64, unit.into())), ..self }
    }

    fn summarise(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let quartile = |which: usize| samples[samples.len() * which / 4];
        let median = quartile(2);
        Self { median, spread: (quartile(3) - quartile(1)) / 2.0 / median, work: None }
    }
}

#[test]
fn one_slow_sample_moves_neither_median_nor_spread() {
    let timing = Timing::summarise(vec![5.0, 900.0, 3.0, 4.0, 2.0]);
    assert_eq!((timing.median, timing.spread), (4.0, 0.25));
}
