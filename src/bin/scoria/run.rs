//! `scoria run`. The one setting that all ICD loaders read alike is a folder of `.icd` files, so
//! this process makes one, stands in for the program while it runs, and removes the folder.

use std::env::{self, consts};
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};
use std::{fs, io};

use tempfile::TempDir;

use crate::relay::{self, Relay};

// The statuses that `env` and the shells give.
const OWN_FAILURE: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

pub fn run(program: &OsStr, arguments: &[OsString]) -> ExitCode {
    let relay = Relay::begin();
    let vendors = match make_vendors_folder() {
        Ok(folder) => folder,
        Err(error) => {
            eprintln!("scoria: {error}");
            return OWN_FAILURE.into();
        }
    };
    let mut command = Command::new(program);
    command.args(arguments).env("OCL_ICD_VENDORS", vendors.path()).env_remove("OCL_ICD_FILENAMES");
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

fn make_vendors_folder() -> io::Result<TempDir> {
    let name = format!("{}scoria{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let library = env::current_exe()?.with_file_name(name);
    if !library.exists() {
        return Err(io::Error::other(format!("the driver is missing: {}", library.display())));
    }
    let folder = TempDir::with_prefix("scoria-run-")?;
    let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
    fs::write(folder.path().join("scoria.icd"), line)?;
    Ok(folder)
}
