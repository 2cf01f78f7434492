//! Stands in for a child process on Windows, where the console tells both of a Ctrl-C.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

pub struct Relay;

impl Relay {
    pub fn begin() -> Self {
        Self
    }

    pub fn run(&self, command: &mut Command) -> io::Result<ExitStatus> {
        command.status()
    }
}

/// An `ExitCode` could not hold all 32 bits.
pub fn end_as(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
