//! Runs the Khronos OpenCL conformance tests on Scoria and compares with the recorded results.

mod results;
mod suite;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;

use crate::results::{Results, Status};
use crate::suite::Suite;

/// Runs each Khronos conformance test in its own process. Fails if a result is not as recorded.
#[derive(Parser)]
struct Options {
    /// Holds the built test_* programs, at any depth
    folder: PathBuf,
    /// Suites, such as `api`, or starts of tests' names, such as `basic/vload`; by default, all
    names: Vec<String>,
    #[arg(short, long, default_value = "cpu", value_parser = ["cpu", "vulkan"])]
    device: String,
    /// The device's results file; without one, every test must pass
    #[arg(short, long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Record this run in the results file
    #[arg(long, requires = "results")]
    write: bool,
    /// Tests at a time; by default, one for each core
    #[arg(short, long)]
    jobs: Option<usize>,
    /// Seconds for each test
    #[arg(short, long, default_value_t = 600)]
    timeout: u64,
    /// Keep here the output of each test that does not pass
    #[arg(short, long, value_name = "FOLDER")]
    logs: Option<PathBuf>,
    /// Use the long forms of the tests, not the quick and wimpy ones
    #[arg(long)]
    full: bool,
    /// Use the Vulkan validation layers and spirv-val
    #[arg(long)]
    validate: bool,
    /// Passed to each program
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Options {
    fn chooses(&self, is_meant: impl Fn(&str, &str) -> bool) -> bool {
        let mut names = self.names.iter().map(|name| suite_and_start(name));
        self.names.is_empty() || names.any(|(suite, start)| is_meant(suite, start))
    }
}

fn suite_and_start(name: &str) -> (&str, &str) {
    name.split_once('/').unwrap_or((name, ""))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut results = match &options.results {
        Some(file) if file.exists() || !options.write => {
            Results::parse(&fs::read_to_string(file).context(file.display().to_string())?)?
        }
        _ => Results::default(),
    };
    let suites = Suite::all_in(&options.folder)?;
    let tests = choose_tests(&options, &suites)?;

    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or(0)).build()?;
    let run = |(suite, test): &(&Suite, String)| run_test(&options, &results, suite, test);
    let finished: Vec<_> =
        pool.install(|| tests.iter().par_bridge().map(run).collect::<Result<_>>())?;

    print_counts(&finished);
    let changed =
        finished.iter().filter(|(name, status)| results.expected(name) != *status).count();
    let Some(file) = options.results.as_ref().filter(|_| options.write) else {
        ensure!(changed == 0, "{changed} of {} results are not as recorded", finished.len());
        return Ok(());
    };
    for (name, status) in &finished {
        results.record(name, *status);
    }
    for suite in &suites {
        if options.chooses(|name, start| name == suite.name && start.is_empty()) {
            results.record_whole_suite(&suite.name);
        }
    }
    Ok(fs::write(file, results.to_string())?)
}

fn choose_tests<'a>(options: &Options, suites: &'a [Suite]) -> Result<Vec<(&'a Suite, String)>> {
    let mut tests = Vec::new();
    for suite in suites.iter().filter(|suite| options.chooses(|name, _| name == suite.name)) {
        for test in suite.tests(options)? {
            if options.chooses(|name, start| name == suite.name && test.starts_with(start)) {
                tests.push((suite, test));
            }
        }
    }
    for (name, start) in options.names.iter().map(|name| suite_and_start(name)) {
        let found = tests.iter().any(|(suite, test)| name == suite.name && test.starts_with(start));
        ensure!(found, "no test's name starts with {name}/{start}");
    }
    ensure!(!tests.is_empty(), "{} holds no test_* program", options.folder.display());
    Ok(tests)
}

fn run_test(
    options: &Options,
    results: &Results,
    suite: &Suite,
    test: &str,
) -> Result<(String, Status)> {
    let (name, start) = (format!("{}/{test}", suite.name), Instant::now());
    let (status, log) = suite.run(options, test);
    let expected = results.expected(&name);
    let change = if status == expected {
        String::new()
    } else {
        format!("  (expected: {})", expected.name())
    };
    println!("{:7} {:6.1} s  {name}{change}", status.name(), start.elapsed().as_secs_f64());
    if let Some(folder) = options.logs.as_ref().filter(|_| status != Status::Pass) {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(format!("{}.{test}.log", suite.name)), log)?;
    }
    Ok((name, status))
}

fn print_counts(finished: &[(String, Status)]) {
    let mut suites = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for (name, status) in finished {
        *suites.entry(name.split('/').next()).or_default().entry(status).or_default() += 1;
    }
    println!();
    for (suite, counts) in suites {
        let counts: Vec<_> =
            counts.iter().map(|(status, n)| format!("{n} {}", status.name())).collect();
        println!("{}: {}", suite.unwrap_or_default(), counts.join(", "));
    }
}
