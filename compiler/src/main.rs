//! Scoria's compiler process: from OpenCL C or SPIR-V to code for each device.
//!
//! [`pipeline`] is the place to start. A build goes through [`clang`] or [`il`], [`optimize`] (which
//! calls [`builtins`]) and [`reader`]. A kernel then goes through [`native`] or `scoria_spirv`.

mod address_space;
mod builtins;
mod clang;
mod il;
mod llvm;
mod math_mode;
mod native;
mod offline;
mod optimize;
mod pipeline;
mod reader;
mod serve;

use std::error::Error;
use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser, Subcommand};

/// Clang and LLVM recurse as deeply as the source nests. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 512 << 20;

/// Scoria's OpenCL C compiler. It checks a file, writes a program binary, or prints a stage.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    offline: Option<offline::Arguments>,
}

#[derive(Subcommand)]
enum Command {
    /// Answers the driver's requests on standard input and output.
    Serve,
    /// Prints a shell's completions for this command.
    Completions { shell: clap_complete::Shell },
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    optimize::configure_llvm();
    match (arguments.offline, arguments.command) {
        (Some(arguments), _) => offline::run(&arguments),
        (None, Some(Command::Completions { shell })) => {
            let mut out = std::io::stdout();
            clap_complete::generate(shell, &mut Arguments::command(), "scoria-cc", &mut out);
            Ok(())
        }
        (None, _) => Ok(serve::serve()?),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let work = || run(arguments).map_err(|error| eprintln!("{}", error.to_string().trim_end()));
    let compiler =
        thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES).spawn(work);
    match compiler.expect("the system has room for the compiler's stack").join() {
        Ok(Ok(())) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
