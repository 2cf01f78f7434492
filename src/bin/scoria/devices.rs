//! `scoria devices`.

use std::io::{self, Write};

use scoria_cl::platform::Survey;

const GIB: f64 = (1 << 30) as f64;

/// Gives whether any device is offered.
pub fn print(out: &mut impl Write) -> io::Result<bool> {
    let survey = Survey::take();
    if survey.offered.is_empty() {
        writeln!(out, "No device is offered.\n")?;
    }
    for (index, adapter) in survey.offered.iter().enumerate() {
        let info = adapter.info();
        let (memory, largest) =
            (info.memory_bytes as f64 / GIB, info.largest_allocation as f64 / GIB);
        writeln!(out, "{}{}", info.name, if index == 0 { " (default)" } else { "" })?;
        writeln!(out, "  Driver         {}", info.driver)?;
        writeln!(out, "  Compute units  {}", info.compute_units)?;
        writeln!(out, "  Memory         {memory:.1} GiB, at most {largest:.1} GiB in one buffer")?;
        writeln!(out, "  UUID           {:032x}\n", u128::from_be_bytes(info.uuid))?;
    }
    for left_out in &survey.left_out {
        writeln!(out, "Left out: {}\n  {}", left_out.name, left_out.reason)?;
    }
    Ok(!survey.offered.is_empty())
}
