//! A plain OpenCL client that times any platforms side by side and checks their results.
//!
//! Each device is driven by a process of its own (`worker`), so a driver that crashes or hangs
//! loses one case. The devices take turns at each of the `cases`, so a change in the machine's
//! load falls on all alike.

mod cases;
mod client;
mod job;
mod report;
mod timing;
mod worker;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::report::Report;
use crate::worker::Worker;

/// Times OpenCL devices side by side and checks their results.
///
/// Each ratio says how many times as fast the first device is. Scoria's devices come first.
#[derive(Parser)]
#[command(name = "scoria-bench")]
pub struct Options {
    /// Run only the cases whose names hold one of these
    cases: Vec<String>,
    /// Use only devices whose platform, name or type (cpu, gpu) holds one of these
    #[arg(short, long, value_name = "TEXT", value_delimiter = ',')]
    device: Vec<String>,
    /// Also use the platforms whose .icd files are in this folder
    #[arg(long, value_name = "FOLDER")]
    vendors: Vec<PathBuf>,
    /// The size of the kernels' problems; a discrete GPU needs large ones
    #[arg(short, long, default_value = "medium")]
    size: Size,
    /// Milliseconds for which to repeat each case
    #[arg(short, long, value_name = "MS", default_value_t = 150)]
    time: u64,
    /// List the cases and stop
    #[arg(long)]
    list: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Size {
    Small,
    Medium,
    Large,
}

/// Fails if the first device fails a case. Workers are this program with the same arguments.
pub fn run(options: &Options) -> Result<()> {
    if let Some(role) = worker::role()? {
        return worker::serve(role, options);
    }
    let names = cases::all().map(|case| case.name);
    let names: Vec<_> = names.filter(|name| chosen(&options.cases, name)).collect();
    ensure!(!names.is_empty(), "no case has such a name; --list shows them");
    if options.list {
        println!("{}", names.join("\n"));
        return Ok(());
    }

    let mut devices = worker::find_devices(None)?;
    for folder in &options.vendors {
        let found = worker::find_devices(Some(folder))?;
        ensure!(!found.is_empty(), "{} names no platform that has a device", folder.display());
        devices.extend(found);
    }
    devices.retain(|device| chosen(&options.device, &device.label));
    devices.sort_by_key(|device| !device.label.starts_with("Scoria"));
    ensure!(!devices.is_empty(), "found no such OpenCL device");

    let mut report = Report::begin(&devices);
    let mut workers: Vec<_> = devices.into_iter().map(Worker::new).collect();
    for name in names {
        report.add(name, workers.iter_mut().map(|worker| worker.measure(name)).collect());
    }
    report.end()
}

fn chosen(filters: &[String], name: &str) -> bool {
    let name = name.to_lowercase();
    filters.is_empty() || filters.iter().any(|filter| name.contains(&filter.to_lowercase()))
}
