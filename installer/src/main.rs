//! `scoria-install`: unpacks the files that it carries, and passes its arguments to `scoria install`.

use std::io;
use std::process::{Command, ExitCode};
use std::{env, fs};

/// The command comes first.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

fn main() -> io::Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let paths: Vec<_> = FILES.iter().map(|(name, _)| folder.path().join(name)).collect();
    for (path, (_, bytes)) in paths.iter().zip(FILES) {
        fs::write(path, bytes)?;
        fs::set_permissions(path, env::current_exe()?.metadata()?.permissions())?;
    }
    let status = Command::new(&paths[0]).arg("install").args(env::args_os().skip(1)).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
