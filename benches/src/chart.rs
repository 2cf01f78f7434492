//! The results as one picture: how many times as fast the first device is in each case.

use maud::html;

use crate::page::COLOURS;
use crate::results::{Results, geometric_mean};

/// In pixels. The cases stand in two columns, and each bar starts at a ratio of 1.
const COLUMN: f64 = 420.0;
const LINE: f64 = 17.0;
const HEADING: f64 = 48.0;
const AXIS: f64 = 230.0;
const DOUBLING: f64 = 40.0;
/// Bars end at these ratios.
const RANGE: [f64; 2] = [0.35, 10.0];

pub fn render(results: &Results) -> String {
    let mut cases = Vec::<(&str, Vec<f64>)>::new();
    for row in &results.rows {
        let Some(ratio) = row.least_ratio() else { continue };
        match cases.iter_mut().find(|(name, _)| *name == row.trial.case) {
            Some((_, ratios)) => ratios.push(ratio),
            None => cases.push((&row.trial.case, vec![ratio])),
        }
    }
    let lines = cases.len().div_ceil(2);
    let (width, height) = (2.0 * COLUMN, HEADING + LINE * lines as f64 + 8.0);
    let others: Vec<_> = results.devices[1..].iter().map(|device| &*device.platform).collect();
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            font-family="sans-serif" font-size="12" {
            rect width="100%" height="100%" fill="white" {}
            text x="10" y="20" font-weight="bold" {
                (results.devices[0].name) ", against " (others.join(" and "))
            }
            text x="10" y="37" { "Times as fast: the geometric mean of each case's sizes" }
            @for (index, (name, ratios)) in cases.iter().enumerate() {
                @let ratio = geometric_mean(ratios.iter().copied());
                @let length = DOUBLING * ratio.clamp(RANGE[0], RANGE[1]).log2();
                @let (x, y) = (COLUMN * (index / lines) as f64, LINE * (index % lines) as f64);
                g transform=(format!("translate({x} {})", HEADING + y)) {
                    text x="10" y="12" { (name) }
                    rect x=(format!("{:.1}", AXIS + length.min(0.0))) y="2" height="12"
                        width=(format!("{:.1}", length.abs().max(1.0)))
                        fill=(COLOURS[usize::from(ratio >= 1.0)]) {}
                    text x=(format!("{:.1}", AXIS + length.max(0.0) + 5.0)) y="12" {
                        (format!("{ratio:.2}x"))
                    }
                }
            }
        }
    };
    picture.into_string()
}
