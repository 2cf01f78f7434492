//! `scoria bench`: a plain OpenCL client that times any platforms side by side and checks their
//! results.
//!
//! Each device is driven by a process of its own (`worker`), so a driver that crashes or hangs
//! loses one `trial`. The devices take turns at each, so a change in the machine's load falls on all
//! alike. The `results` are shown as a `table`, a `page` or a `chart`.

mod cases;
mod chart;
mod client;
mod figures;
mod job;
mod loader;
mod page;
mod replay;
mod results;
mod table;
mod timing;
mod trial;
mod worker;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

pub use crate::loader::{platform_names, use_vendors};
use crate::results::{Results, Row};
use crate::trial::{Size, Trial};
use crate::worker::{FoundDevice, Worker};

#[derive(Args)]
pub struct Options {
    /// Run only the cases whose names hold one of these
    cases: Vec<String>,
    /// Use only devices whose platform, name or type (cpu, gpu) holds one of these
    #[arg(short, long, value_name = "TEXT", value_delimiter = ',')]
    device: Vec<String>,
    /// Also use the platforms whose .icd files are in this folder
    #[arg(long, value_name = "FOLDER")]
    vendors: Vec<PathBuf>,
    /// The sizes of the problems [default: small, and large if every device has memory of its own,
    /// or else medium]
    #[arg(short, long, value_delimiter = ',')]
    size: Vec<Size>,
    /// Milliseconds for which to repeat each case
    #[arg(short, long, value_name = "MS", default_value_t = 150)]
    time: u64,
    /// Save the results here
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a page of charts here
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Draw the first device's speed-up in each case here
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Show results that --json saved, and run nothing
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["cases", "device", "vendors", "size", "time", "list"])]
    load: Option<PathBuf>,
    /// List the cases and stop
    #[arg(long)]
    list: bool,
}

/// `own_vendors` makes a folder that registers this build of Scoria, and lasts as long as its result.
/// Fails if the first device fails a case. Workers are this program with the same arguments.
pub fn run<Folder: AsRef<Path>>(
    options: &Options,
    own_vendors: impl FnOnce() -> Result<Folder>,
) -> Result<()> {
    if let Some(role) = worker::role()? {
        return worker::serve(role, options);
    }
    let cases: Vec<_> = cases::all().filter(|case| chosen(&options.cases, case.name)).collect();
    ensure!(!cases.is_empty(), "no case has such a name; --list shows them");
    let out = &mut io::stdout();
    if options.list {
        return Ok(cases.iter().try_for_each(|case| writeln!(out, "{}", case.name))?);
    }
    for file in [&options.json, &options.html, &options.svg].into_iter().flatten() {
        // A bad path shows before the minutes of a run, and an old file lasts until they are over.
        File::options().append(true).create(true).open(file).with_context(|| named(file))?;
    }

    let results = match &options.load {
        Some(file) => {
            let results = Results::load(file).with_context(|| named(file))?;
            write!(out, "{}", table::heading(&results))?;
            results.rows.iter().try_for_each(|row| writeln!(out, "{}", table::line(row)))?;
            results
        }
        None => {
            let folder = own_vendors()?;
            let devices = find_devices(options, folder.as_ref())?;
            measure(&Trial::plan(&cases, &sizes(options, &devices)), devices)?
        }
    };
    if let Some(file) = &options.json {
        fs::write(file, serde_json::to_string_pretty(&results)?).with_context(|| named(file))?;
    }
    if let Some(file) = &options.html {
        fs::write(file, page::render(&results)).with_context(|| named(file))?;
    }
    if let Some(file) = &options.svg {
        fs::write(file, chart::render(&results)).with_context(|| named(file))?;
    }
    write!(out, "{}", table::summary(&results))?;
    ensure!(results.failures().all(|(device, ..)| device > 0), "the first device failed a case");
    Ok(())
}

/// This build's come first. It may be installed too, and is then not taken twice.
fn find_devices(options: &Options, own_vendors: &Path) -> Result<Vec<FoundDevice>> {
    let mut devices = worker::find_devices(Some(own_vendors))?;
    let mut add = |mut found: Vec<FoundDevice>| {
        found.retain(|new| devices.iter().all(|known| known.device != new.device));
        devices.extend(found);
    };
    add(worker::find_devices(None)?);
    for folder in &options.vendors {
        let found = worker::find_devices(Some(folder))?;
        ensure!(!found.is_empty(), "{} names no platform that has a device", folder.display());
        add(found);
    }
    ensure!(!devices.is_empty(), "found no OpenCL device; is an ICD loader installed?");
    devices.retain(|found| chosen(&options.device, &found.device.to_string()));
    ensure!(!devices.is_empty(), "no OpenCL device has such a name");
    Ok(devices)
}

fn sizes(options: &Options, devices: &[FoundDevice]) -> Vec<Size> {
    if !options.size.is_empty() {
        options.size.clone()
    } else if devices.iter().all(|found| found.device.is_discrete) {
        vec![Size::Small, Size::Large]
    } else {
        vec![Size::Small, Size::Medium]
    }
}

/// Prints each row as it is measured.
fn measure(trials: &[Trial], devices: Vec<FoundDevice>) -> Result<Results> {
    let mut results = Results::begin(devices.iter().map(|found| found.device.clone()).collect());
    write!(io::stdout(), "{}", table::heading(&results))?;
    let mut workers: Vec<_> = devices.into_iter().map(Worker::new).collect();
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {msg}")?;
    let progress = ProgressBar::new(trials.len() as u64).with_style(style);
    for trial in trials {
        progress.set_message(trial.to_string());
        let outcomes = workers.iter_mut().map(|worker| worker.measure(trial)).collect();
        let row = Row { trial: trial.clone(), outcomes };
        progress.suspend(|| writeln!(io::stdout(), "{}", table::line(&row)))?;
        progress.inc(1);
        results.rows.push(row);
    }
    progress.finish_and_clear();
    Ok(results)
}

fn chosen(filters: &[String], name: &str) -> bool {
    let name = name.to_lowercase();
    filters.is_empty() || filters.iter().any(|filter| name.contains(&filter.to_lowercase()))
}

fn named(file: &Path) -> String {
    file.display().to_string()
}
