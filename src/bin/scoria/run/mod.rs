//! `scoria run`. It makes a vendors folder, stands in for the program while it runs, and removes the
//! folder.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod relay;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, ExitCode};

use self::relay::Relay;
use crate::vendors;

// The statuses that `env` and the shells give.
const OWN_FAILURE: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

pub fn run(program: &OsStr, arguments: &[OsString]) -> ExitCode {
    let relay = Relay::begin();
    let vendors = match vendors::make_folder() {
        Ok(folder) => folder,
        Err(error) => {
            eprintln!("scoria: {error:#}");
            return OWN_FAILURE.into();
        }
    };
    let mut command = Command::new(program);
    scoria_bench::use_vendors(command.args(arguments), vendors.path());
    let result = relay.run(&mut command);
    drop(vendors);
    match result {
        Ok(status) => relay::end_as(status),
        Err(error) => {
            eprintln!("scoria: cannot run {}: {error}", program.display());
            if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_EXECUTE }.into()
        }
    }
}
