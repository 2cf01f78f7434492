//! `scoria-cc serve`: answers the runtime's requests until it hangs up or falls silent.
//!
//! A panic fails one request. A crash or a fatal error in LLVM ends the process, and the runtime
//! puts what it wrote to standard error into the build log.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, BufReader};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::Duration;
use std::{env, fs, process, thread};

use scoria_interface::{Code, Failure, FailureKind, Reply, Request, receive, send};

use crate::pipeline;

const DUMP_VARIABLE: &str = "SCORIA_CC_DUMP";
const MEMORY_VARIABLE: &str = "SCORIA_CC_MEMORY_MIB";
const DEFAULT_MEMORY_MIB: u64 = 4096;
const WATCH_PERIOD: Duration = Duration::from_millis(200);

/// The process then gives back its memory, and lets a host go on that waits for all its children.
const IDLE_TIME: Duration = Duration::from_secs(5);

pub fn serve() -> io::Result<()> {
    system::detach_from_host();
    let mut input = BufReader::new(io::stdin());
    let mut output = system::take_standard_output()?;
    thread::Builder::new().spawn(watch)?;
    while !input.buffer().is_empty() || system::wait_for_request(IDLE_TIME) {
        match receive(&mut input) {
            Ok(request) => send(&mut output, &answer(&request).unwrap_or_else(Reply::Failed))?,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn answer(request: &Request) -> Result<Reply, Failure> {
    let work = || match request {
        Request::Build(request) => pipeline::build(request).map(Reply::Built),
        Request::Inspect(module) => scoria_il::inspect(module).map(Reply::Inspected),
        Request::Generate(request) => {
            let code = pipeline::generate(request)?;
            dump(&code).map_err(|why| {
                Failure::new(
                    FailureKind::Bug,
                    format!("error: cannot write to {DUMP_VARIABLE}: {why}\n"),
                )
            })?;
            Ok(Reply::Generated(code))
        }
    };
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("a panic");
        Err(Failure::new(
            FailureKind::Bug,
            format!("error: a fault in Scoria's compiler: {message}\n"),
        ))
    })
}

/// Keeps SPIR-V for `spirv-val` and the like, if a folder is named for it.
fn dump(code: &Code) -> io::Result<()> {
    let (Some(folder), Code::Vulkan(code)) = (env::var_os(DUMP_VARIABLE), code) else {
        return Ok(());
    };
    let bytes: Vec<u8> = code.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    let name = format!("{:.16}-{}.spv", blake3::hash(&bytes).to_hex(), process::id());
    fs::write(Path::new(&folder).join(name), bytes)
}

/// Ends the process, however busy, when the runtime is gone or memory is past its limit.
fn watch() {
    let limit = env::var(MEMORY_VARIABLE)
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(DEFAULT_MEMORY_MIB);
    while !system::wait_for_hang_up(WATCH_PERIOD) {
        if system::resident_bytes().is_some_and(|bytes| bytes >> 20 > limit) {
            eprintln!(
                "error: the build needs more than {limit} MiB of memory, the limit set by {MEMORY_VARIABLE}"
            );
            system::exit_now(1);
        }
    }
    system::exit_now(0)
}
