//! The `scoria` command.

mod relay;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// OpenCL on Vulkan GPUs and on the CPU.
#[derive(Parser)]
#[command(name = "scoria", version)]
enum Command {
    /// Run a program with Scoria as its only OpenCL platform, installing nothing
    Run {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Run { program, arguments } => run::run(&program, &arguments),
    }
}
