//! Finds and runs LLVM's programs.

use std::env;
use std::path::PathBuf;
use std::process::{self, Command};

const VERSION: &str = "22";

pub struct Tools {
    folder: PathBuf,
}

impl Tools {
    pub fn find() -> Self {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        let candidates = match env::var_os("LLVM_CONFIG") {
            Some(path) => vec![path],
            None => vec![format!("llvm-config-{VERSION}").into(), "llvm-config".into()],
        };
        let folder = candidates.iter().find_map(|config| {
            let answer = Command::new(config).args(["--version", "--bindir"]).output().ok()?;
            let answer = String::from_utf8(answer.stdout).ok()?;
            let (version, folder) = answer.trim().split_once('\n')?;
            (version.split('.').next() == Some(VERSION)).then(|| folder.into())
        });
        Self { folder: folder.unwrap_or_else(|| missing(&format!("llvm-config {VERSION}"))) }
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

pub fn missing(what: &str) -> ! {
    let v = VERSION;
    eprintln!("Scoria needs clang, LLVM and libclc {v} to build, and cannot find {what}.");
    eprintln!("Run `make demo`, or on Debian:");
    eprintln!(
        "  sudo apt-get install g++ clang-{v} libclang-{v}-dev llvm-{v}-dev libclc-{v} libzstd-dev zlib1g-dev"
    );
    eprintln!(
        "For other places, set LLVM_CONFIG to llvm-config, and LIBCLC_DIR to libclc's folder."
    );
    process::exit(1)
}
