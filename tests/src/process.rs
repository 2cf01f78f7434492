//! Runs a process to its end or to a deadline, and judges what it left.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

/// The validation layers open each complaint with one of these.
const LAYER_COMPLAINTS: [&str; 2] = ["Validation Error", "Validation Warning"];

#[derive(Debug)]
pub struct Outcome {
    /// `None` if the process was killed at its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    /// What `spirv-val` said of a module that the process made.
    pub invalid_spirv: Option<String>,
}

impl Outcome {
    /// Fails, with the reason and the output, unless the process succeeded, its SPIR-V was valid
    /// and the Vulkan validation layers were silent.
    pub fn verdict(&self) -> Result<(), String> {
        let printed = |text| self.stdout.contains(text) || self.stderr.contains(text);
        let reason = match (&self.invalid_spirv, self.status) {
            (Some(report), _) => format!("spirv-val: {report}"),
            (_, None) => "timed out".into(),
            (_, Some(status)) if !status.success() => status.to_string(),
            _ if LAYER_COMPLAINTS.into_iter().any(printed) => "the Vulkan layers complained".into(),
            _ => return Ok(()),
        };
        Err(format!("{reason}\n{}\n{}", self.stdout.trim(), self.stderr.trim()))
    }

    /// The output of a program that must have succeeded and written no warning.
    #[track_caller]
    pub fn clean_output(self) -> String {
        self.verdict().unwrap_or_else(|report| panic!("{report}"));
        assert_eq!(self.stderr, "");
        self.stdout
    }
}

pub fn run_to_end(command: &mut Command, deadline: Duration) -> io::Result<Outcome> {
    // Files, unlike pipes, never fill up and need not be closed by the process's own children.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut process = command.spawn()?;
    let status = process.wait_timeout(deadline)?;
    if status.is_none() {
        process.kill()?;
        process.wait()?;
    }
    Ok(Outcome { status, stdout: text_of(stdout)?, stderr: text_of(stderr)?, invalid_spirv: None })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
