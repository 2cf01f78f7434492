//! One program of the Khronos conformance suite: lists its tests and runs one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use scoria_tests::{DeviceKind, Outcome, Sandbox};
use walkdir::WalkDir;

use crate::Options;
use crate::results::Status;

pub struct Suite {
    pub name: String,
    program: PathBuf,
}

impl Suite {
    /// The programs named `test_*` under a folder, or links to them.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut suites = Vec::new();
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            let file_name = entry.file_name().to_string_lossy();
            let name = file_name.strip_prefix("test_");
            let name = name.and_then(|name| name.strip_suffix(std::env::consts::EXE_SUFFIX));
            if let Some(name) =
                name.filter(|name| entry.file_type().is_file() && !name.contains('.'))
            {
                suites.push(Self { name: name.into(), program: entry.path().canonicalize()? });
            }
        }
        Ok(suites)
    }

    /// Unless `--full` is given, a test gives way to its quick form.
    pub fn tests(&self, options: &Options) -> Result<Vec<String>> {
        let (outcome, _) = self.start(options, &["--list"]);
        outcome.verdict().map_err(|report| anyhow!(report)).context(self.name.clone())?;
        let names: Vec<_> = outcome.stdout.lines().filter_map(|l| l.strip_prefix('\t')).collect();
        let has_quick_form = |name: &str| {
            names.contains(&format!("quick_{}", name.trim_start_matches("full_")).as_str())
        };
        let kept = names.iter().filter(|name| options.full || !has_quick_form(name));
        Ok(kept.map(|&name| name.into()).collect())
    }

    /// Gives the test's status and its output.
    pub fn run(&self, options: &Options, test: &str) -> (Status, String) {
        let extra = options.arguments.iter().map(String::as_str);
        // Given its only test's name, this program reads it as a conversion, runs none and passes.
        let name = (self.name != "conversions").then_some(test);
        let (outcome, report) = self.start(options, &extra.chain(name).collect::<Vec<_>>());
        let report = serde_json::from_str::<serde_json::Value>(&report).unwrap_or_default();
        let reported = report["results"][test].as_str().and_then(Status::named);
        match (outcome.verdict(), outcome.status) {
            (Ok(()), _) => (reported.unwrap_or(Status::Fail), outcome.stdout + &outcome.stderr),
            (Err(log), None) => (Status::Timeout, log),
            (Err(log), Some(status)) if status.code().is_none() => (Status::Crash, log),
            (Err(log), _) => (Status::Fail, log),
        }
    }

    /// Gives the outcome and the program's JSON report, which is empty if it wrote none.
    fn start(&self, options: &Options, arguments: &[&str]) -> (Outcome, String) {
        let mut sandbox = Sandbox::default();
        sandbox.validate = options.validate;
        sandbox.deadline = Duration::from_secs(options.timeout);
        let (kind, report) =
            (DeviceKind::named(&options.device), sandbox.work_folder().join("report"));
        let mut command = sandbox.command(&self.program);
        command
            .args(arguments)
            // Some tests read files that the build put beside their program.
            .current_dir(self.program.parent().expect("a program is in a folder"))
            .env("SCORIA_DEVICES", kind.name())
            .env("CL_DEVICE_TYPE", if kind == DeviceKind::Cpu { "cpu" } else { "gpu" })
            .env("CL_CONFORMANCE_RESULTS_FILENAME", &report)
            .envs((!options.full).then_some(("CL_WIMPY_MODE", "1")));
        (sandbox.run(&mut command), fs::read_to_string(report).unwrap_or_default())
    }
}
