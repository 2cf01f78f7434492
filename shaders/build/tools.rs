//! Runs LLVM's programs.

use std::path::PathBuf;
use std::process::{self, Command};

use crate::llvm::{Config, missing};

pub struct Tools {
    folder: PathBuf,
}

impl Tools {
    pub fn find() -> Self {
        Self { folder: Config::find().ask(&["--bindir"]).into() }
    }

    /// Returns what the program prints.
    pub fn run(&self, name: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) -> String {
        let mut command = Command::new(self.folder.join(name));
        let output = arguments(&mut command).output().unwrap_or_else(|_| missing(name));
        if !output.status.success() {
            eprintln!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
            process::exit(1);
        }
        String::from_utf8_lossy_owned(output.stdout)
    }
}
