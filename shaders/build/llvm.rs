//! Finds LLVM, for this build script and for the compiler's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

pub const VERSION: &str = "22";

/// The `llvm-config` of our version.
pub struct Config(PathBuf);

impl Config {
    pub fn find() -> Self {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        let candidates = match env::var_os("LLVM_CONFIG") {
            Some(path) => vec![path.into()],
            None => vec![format!("llvm-config-{VERSION}").into(), "llvm-config".into()],
        };
        let fits = |path: &PathBuf| {
            output(path, &["--version"]).is_some_and(|it| it.split('.').next() == Some(VERSION))
        };
        let found = candidates.into_iter().find(fits);
        Self(found.unwrap_or_else(|| missing(&format!("llvm-config {VERSION}"))))
    }

    pub fn ask(&self, arguments: &[&str]) -> String {
        output(&self.0, arguments).unwrap_or_else(|| missing("LLVM's libraries"))
    }
}

/// What a program prints, if it succeeds.
pub fn output(program: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub fn missing(what: &str) -> ! {
    let v = VERSION;
    eprintln!("Scoria needs clang, LLVM and libclc {v} to build, and cannot find {what}.");
    eprintln!("Run `make demo`, or on Debian or Ubuntu:");
    eprintln!(
        "  sudo apt-get install g++ clang-{v} libclang-{v}-dev llvm-{v}-dev libclc-{v} libzstd-dev zlib1g-dev"
    );
    eprintln!(
        "For other places, set LLVM_CONFIG to llvm-config, and LIBCLC_DIR to libclc's folder."
    );
    eprintln!("On Windows, use the LLVM in the archive clang+llvm-{v}.*-x86_64-pc-windows-msvc.");
    process::exit(1)
}
