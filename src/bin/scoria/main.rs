//! The `scoria` command.

mod devices;
mod relay;
mod run;
mod vendors;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// OpenCL on Vulkan GPUs and on the CPU.
#[derive(Parser)]
#[command(name = "scoria", version)]
enum Command {
    /// List the devices, and say why any is left out
    ///
    /// SCORIA_DEVICES chooses among them: a comma-separated list of `cpu`, `vulkan` (software
    /// drivers included), and parts of names or UUIDs.
    Devices,
    /// Time OpenCL devices side by side, and check their results
    ///
    /// Takes Scoria's devices, then those of all installed platforms. Each ratio says how many
    /// times as fast the first device is.
    Bench(scoria_bench::Options),
    /// Run a program with Scoria as its only OpenCL platform, installing nothing
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Devices => match devices::print(&mut std::io::stdout()) {
            Ok(true) => ExitCode::SUCCESS,
            _ => ExitCode::FAILURE,
        },
        Command::Bench(options) => match scoria_bench::run(&options, vendors::make_folder) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("scoria: {error:#}");
                ExitCode::FAILURE
            }
        },
        Command::Run { command } => run::run(&command[0], &command[1..]),
    }
}
