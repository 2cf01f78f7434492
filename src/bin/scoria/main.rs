//! The `scoria` command.

mod cache;
mod check;
mod devices;
mod install;
mod run;
mod vendors;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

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
    Bench(Box<scoria_bench::Options>),
    /// Run a program with Scoria as its only OpenCL platform, installing nothing
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Copy Scoria into place, run a kernel, and register it beside other drivers
    ///
    /// It is safe to repeat, and to run while programs use an older version.
    Install(install::Places),
    /// Remove what `install` wrote
    Uninstall(install::Places),
    /// Run a kernel on each device
    Check,
    /// List the platforms of all vendors, in the order in which programs see them
    Platforms,
    /// Show or clear the cache of compiled code
    Cache {
        #[arg(value_enum, default_value_t)]
        action: cache::Action,
    },
    /// Print a shell's completions for this command
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    execute(Command::parse()).unwrap_or_else(|error| {
        eprintln!("scoria: {error:#}");
        ExitCode::FAILURE
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Devices if devices::print(&mut io::stdout())? => {}
        Command::Devices => return Ok(ExitCode::FAILURE),
        Command::Bench(options) => scoria_bench::run(&options, vendors::make_folder)?,
        Command::Run { command } => return Ok(run::run(&command[0], &command[1..])),
        Command::Install(places) => install::install(&places)?,
        Command::Uninstall(places) => install::uninstall(&places)?,
        Command::Check => check::run()?,
        Command::Platforms => {
            scoria_bench::platform_names()?.iter().for_each(|name| println!("{name}"))
        }
        Command::Cache { action } => cache::run(action)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "scoria", &mut io::stdout())
        }
    }
    Ok(ExitCode::SUCCESS)
}
