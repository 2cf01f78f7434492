//! The results as a page of bar charts that needs no other file.

use maud::{DOCTYPE, Html, html};

use crate::figures::describe;
use crate::results::{Results, Row};

/// Told apart by people with any common colour blindness.
pub const COLOURS: [&str; 6] = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub fn render(results: &Results) -> String {
    let summaries = results.summaries();
    let families = results.rows.chunk_by(|a, b| a.trial.family() == b.trial.family());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "OpenCL benchmarks" }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body {
                h1 { "OpenCL benchmarks" }
                p {
                    "Scoria " (results.version) ", " (results.started.strftime("%F %R UTC")) ". "
                    "Longer bars are faster. Each figure is a median, with half the distance "
                    "between the quartiles. A ratio says how many times as fast device 1 is."
                }
                ol {
                    @for (index, device) in results.devices.iter().enumerate() {
                        li { (bar(index, "1em")) " " (device) ", driver " (device.driver) }
                    }
                }
                @if !summaries.is_empty() {
                    h2 { "Device 1 against the fastest other" }
                    table {
                        tr { th {} th { "Geometric mean" } th { "Worst" } }
                        @for summary in &summaries {
                            tr {
                                th { (summary.family) }
                                td { (format!("{:.2}x", summary.geometric_mean)) }
                                td { (format!("{:.2}x", summary.worst.1)) " in " (summary.worst.0) }
                            }
                        }
                    }
                }
                @for (device, trial, reason) in results.failures() {
                    p { strong { "Device " (device + 1) " failed " (trial) ": " } (reason) }
                }
                @for rows in families {
                    h2 { (rows[0].trial.family()) }
                    table.chart { @for row in rows { (chart(row)) } }
                }
            }
        }
    };
    page.into_string()
}

fn chart(row: &Row) -> Html {
    let medians = row.outcomes.iter().filter_map(|outcome| outcome.median());
    let fastest = medians.fold(f64::INFINITY, f64::min);
    html! {
        tbody {
            @for (device, outcome) in row.outcomes.iter().enumerate() {
                @let share = outcome.median().map_or(0.0, |median| fastest / median);
                tr {
                    @if device == 0 { th rowspan=(row.outcomes.len()) { (row.trial) } }
                    td { (device + 1) }
                    td.track { (bar(device, &format!("{:.1}%", 100.0 * share))) }
                    td { (describe(outcome)) }
                    td {
                        @if let Some(ratio) = row.ratio(device).filter(|_| device > 0) {
                            (format!("{ratio:.2}x"))
                        }
                    }
                }
            }
        }
    }
}

fn bar(device: usize, width: &str) -> Html {
    let colour = COLOURS[device % COLOURS.len()];
    html! { span.bar style=(format!("width: {width}; background: {colour}")) {} }
}
