//! The results as a table for the terminal, which can be printed a row at a time.

use crate::figures::describe;
use crate::results::{Results, Row, Summary};

const NAME_WIDTH: usize = 36;
const TIMING_WIDTH: usize = 20;
const RATIO_WIDTH: usize = 9;

pub fn heading(results: &Results) -> String {
    let devices = results.devices.iter().enumerate();
    let legend = devices.map(|(index, it)| format!("{} {it}, driver {}\n", tag(index), it.driver));
    let columns = (0..results.devices.len()).map(|index| (tag(index), "ratio".into()));
    format!("{}\n{}\n", String::from_iter(legend), cells("", columns))
}

pub fn line(row: &Row) -> String {
    let ratio = |device| row.ratio(device).map_or_default(|ratio| format!("{ratio:.2}x"));
    let columns = row.outcomes.iter().enumerate().map(|(index, it)| (describe(it), ratio(index)));
    cells(&row.trial.to_string(), columns)
}

/// Each device has a timing and a ratio, but the first, which the ratios refer to.
fn cells(name: &str, columns: impl Iterator<Item = (String, String)>) -> String {
    let mut line = format!("{name:NAME_WIDTH$}");
    for (device, (timing, ratio)) in columns.enumerate() {
        line += &format!("{timing:>TIMING_WIDTH$}");
        if device > 0 {
            line += &format!("{ratio:>RATIO_WIDTH$}");
        }
    }
    line.trim_end().into()
}

pub fn summary(results: &Results) -> String {
    let mut text = String::new();
    for Summary { family, geometric_mean, worst: (trial, worst) } in results.summaries() {
        if text.is_empty() {
            text = format!("\n{} against the fastest other device in each row:\n", tag(0));
        }
        text += &format!(
            "{family:16}geometric mean {geometric_mean:.2}x, worst {worst:.2}x in {trial}\n"
        );
    }
    for (device, trial, reason) in results.failures() {
        text += &format!("\n{} failed {trial}: {reason}\n", tag(device));
    }
    text
}

fn tag(device: usize) -> String {
    format!("[{}]", device + 1)
}
