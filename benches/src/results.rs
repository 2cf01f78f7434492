//! What a run has measured, in the form that `--json` saves. Every later release must read it.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::timing::Timing;
use crate::trial::Trial;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Results {
    format: u64,
    /// The version of Scoria whose cases these are.
    pub version: String,
    pub started: jiff::Timestamp,
    /// Ratios compare the first with each other one.
    pub devices: Vec<Device>,
    pub rows: Vec<Row>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub platform: String,
    pub name: String,
    pub driver: String,
    pub is_cpu: bool,
    /// It does not share the host's memory.
    pub is_discrete: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub trial: Trial,
    /// One for each device.
    pub outcomes: Vec<Outcome>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Timed(Timing),
    Unsupported,
    Failed(String),
}

/// How the first device does against the fastest other one, over a family of trials.
pub struct Summary<'a> {
    pub family: String,
    pub geometric_mean: f64,
    pub worst: (&'a Trial, f64),
}

impl Results {
    pub fn begin(devices: Vec<Device>) -> Self {
        let (version, started) = (env!("CARGO_PKG_VERSION").into(), jiff::Timestamp::now());
        Self { format: FORMAT, version, started, devices, rows: Vec::new() }
    }

    pub fn load(file: &Path) -> Result<Self> {
        let text = fs::read_to_string(file)?;
        let json: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let format = json["format"].as_u64().context("it holds no results of `scoria bench`")?;
        ensure!(format == FORMAT, "it has format {format}, and this release reads only {FORMAT}");
        let results: Self = serde_json::from_value(json)?;
        let fits = |row: &Row| row.outcomes.len() == results.devices.len();
        ensure!(!results.devices.is_empty(), "it lists no device");
        ensure!(results.rows.iter().all(fits), "a row has not one outcome for each device");
        Ok(results)
    }

    pub fn summaries(&self) -> Vec<Summary<'_>> {
        let mut families = Vec::<(String, Vec<_>)>::new();
        for row in &self.rows {
            let Some(least) = row.least_ratio() else { continue };
            let family = row.trial.family();
            match families.iter_mut().find(|(name, _)| *name == family) {
                Some((_, ratios)) => ratios.push((&row.trial, least)),
                None => families.push((family, vec![(&row.trial, least)])),
            }
        }
        let summaries = families.into_iter().map(|(family, mut ratios)| {
            ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
            let geometric_mean = geometric_mean(ratios.iter().map(|&(_, ratio)| ratio));
            Summary { family, geometric_mean, worst: ratios[0] }
        });
        summaries.collect()
    }

    /// Each with its device and its reason.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &Trial, &str)> {
        self.rows.iter().flat_map(|row| {
            row.outcomes.iter().enumerate().filter_map(|(device, outcome)| match outcome {
                Outcome::Failed(reason) => Some((device, &row.trial, reason.as_str())),
                _ => None,
            })
        })
    }
}

impl Row {
    /// How many times as fast the first device is.
    pub fn ratio(&self, device: usize) -> Option<f64> {
        Some(self.outcomes[device].median()? / self.outcomes[0].median()?)
    }

    /// Against the fastest other device.
    pub fn least_ratio(&self) -> Option<f64> {
        (1..self.outcomes.len()).filter_map(|device| self.ratio(device)).reduce(f64::min)
    }
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

impl Outcome {
    pub fn median(&self) -> Option<f64> {
        match self {
            Self::Timed(timing) => Some(timing.median),
            _ => None,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.is_cpu { "cpu" } else { "gpu" };
        write!(out, "{}, {kind}: {}", self.platform, self.name)
    }
}
