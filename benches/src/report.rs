//! The table of results, printed a row at a time, and the summary under it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::timing::Timing;
use crate::worker::{FoundDevice, Outcome};

const NAME_WIDTH: usize = 24;
const TIMING_WIDTH: usize = 22;
const RATIO_WIDTH: usize = 9;

#[derive(Default)]
pub struct Report {
    /// For each group of cases, the first device's speed-up over the fastest other.
    speed_ups: BTreeMap<&'static str, Vec<(&'static str, f64)>>,
    /// The device, the case and the reason.
    failures: Vec<(usize, &'static str, String)>,
}

impl Report {
    pub fn begin(devices: &[FoundDevice]) -> Self {
        let mut heading = format!("{:NAME_WIDTH$}", "");
        for (index, device) in devices.iter().enumerate() {
            println!("{} {}", tag(index), device.label);
            heading += &format!("{:>TIMING_WIDTH$}", tag(index));
            if index > 0 {
                heading += &format!("{:>RATIO_WIDTH$}", "ratio");
            }
        }
        println!("\n{heading}");
        Self::default()
    }

    pub fn add(&mut self, case: &'static str, outcomes: Vec<Outcome>) {
        let median = |outcome: &Outcome| match outcome {
            Outcome::Timed(timing) => Some(timing.median),
            _ => None,
        };
        let speed_up = |outcome| Some(median(outcome)? / median(&outcomes[0])?);
        let mut row = format!("{case:NAME_WIDTH$}");
        for (index, outcome) in outcomes.iter().enumerate() {
            let cell = match outcome {
                Outcome::Timed(timing) => describe(timing),
                Outcome::Unsupported => "unsupported".into(),
                Outcome::Failed(reason) => {
                    self.failures.push((index, case, reason.clone()));
                    "FAILED".into()
                }
            };
            row += &format!("{cell:>TIMING_WIDTH$}");
            if index > 0 {
                let ratio = speed_up(outcome).map(|ratio| format!("{ratio:.2}x"));
                row += &format!("{:>RATIO_WIDTH$}", ratio.unwrap_or_default());
            }
        }
        println!("{}", row.trim_end());
        if let Some(least) = outcomes[1..].iter().filter_map(speed_up).reduce(f64::min) {
            let group = case.split_once('/').map_or(case, |(group, _)| group);
            self.speed_ups.entry(group).or_default().push((case, least));
        }
    }

    pub fn end(mut self) -> Result<()> {
        if !self.speed_ups.is_empty() {
            println!("\n{} against the fastest other device in each case:", tag(0));
        }
        for (group, ratios) in &mut self.speed_ups {
            ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
            let logarithms: f64 = ratios.iter().map(|(_, ratio)| ratio.ln()).sum();
            let (mean, (case, worst)) = ((logarithms / ratios.len() as f64).exp(), ratios[0]);
            println!("{group:8}geometric mean {mean:.2}x, worst {worst:.2}x in {case}");
        }
        for (device, case, reason) in &self.failures {
            println!("\n{} failed {case}: {reason}", tag(*device));
        }
        ensure!(self.failures.iter().all(|(device, ..)| *device > 0), "{} failed a case", tag(0));
        Ok(())
    }
}

fn tag(device: usize) -> String {
    format!("[{}]", device + 1)
}

fn describe(timing: &Timing) -> String {
    let value = match &timing.work {
        Some((amount, unit)) => with_prefix(amount / timing.median, &format!("{unit}/s")),
        None => with_prefix(timing.median, "s"),
    };
    format!("{value} ±{:2.0}%", timing.spread * 100.0)
}

/// Three digits and an SI prefix.
fn with_prefix(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 8] = ["n", "µ", "m", "", "k", "M", "G", "T"];
    let thousands = (value.log10() / 3.0).floor().clamp(-3.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let decimals = (2.0 - scaled.log10().floor()).clamp(0.0, 2.0) as usize;
    format!("{scaled:.decimals$} {}{unit}", PREFIXES[(thousands + 3.0) as usize])
}

#[test]
fn values_have_three_digits_and_a_prefix() {
    assert_eq!(with_prefix(1.234e-5, "s"), "12.3 µs");
    assert_eq!(with_prefix(2.0, "s"), "2.00 s");
    assert_eq!(with_prefix(456.7e9, "B/s"), "457 GB/s");
}
