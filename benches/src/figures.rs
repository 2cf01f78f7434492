//! Measurements as text.

use crate::results::Outcome;

pub fn describe(outcome: &Outcome) -> String {
    let timing = match outcome {
        Outcome::Timed(timing) => timing,
        Outcome::Unsupported => return "unsupported".into(),
        Outcome::Failed(_) => return "FAILED".into(),
    };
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
