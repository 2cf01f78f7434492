//! Runs a process to its end or to a deadline, and judges what it left.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

/// The validation layers open each complaint with one of these.
const LAYER_COMPLAINTS: [&str; 2] = ["Validation Error", "Validation Warning"];

const MEMORY_CAP: u64 = 6 << 30;

#[derive(Debug)]
pub struct Outcome {
    /// `None` if the process was killed, at its deadline or at the cap on memory.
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
            (_, None) => "timed out, or took too much memory".into(),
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
    let start = Instant::now();
    let mut status = None;
    while status.is_none()
        && start.elapsed() < deadline
        && resident_bytes(process.id()) < MEMORY_CAP
    {
        status = process.wait_timeout(Duration::from_millis(100))?;
    }
    if status.is_none() {
        process.kill()?;
        process.wait()?;
    }
    Ok(Outcome { status, stdout: text_of(stdout)?, stderr: text_of(stderr)?, invalid_spirv: None })
}

/// 0 where the system does not tell.
pub fn resident_bytes(process: u32) -> u64 {
    let pages = std::fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    pages.split(' ').nth(1).map_or(0, |pages| pages.parse::<u64>().unwrap() * 4096)
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}
