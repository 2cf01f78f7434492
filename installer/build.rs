//! Builds the workspace around this package, and lists its three files for `main.rs`.

use std::env::{self, consts};
use std::path::PathBuf;
use std::process::{self, Command};

fn main() {
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let out = PathBuf::from(variable("OUT_DIR"));
    let names = [
        format!("scoria{}", consts::EXE_SUFFIX),
        format!("scoria-cc{}", consts::EXE_SUFFIX),
        format!("{}scoria{}", consts::DLL_PREFIX, consts::DLL_SUFFIX),
    ];
    // A check of this package has no use for the files.
    let names = if env::var_os("CLIPPY_ARGS").is_some() { &[] } else { &names[..] };
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(&out).current_dir("..");
    cargo.env("CARGO_PROFILE_RELEASE_STRIP", "true");
    if !names.is_empty() && !cargo.status().is_ok_and(|status| status.success()) {
        process::exit(1);
    }
    let entry = |name| format!("({name:?}, include_bytes!({:?})),", out.join("release").join(name));
    let list = format!("&[{}]", names.iter().map(entry).collect::<String>());
    std::fs::write(out.join("files.rs"), list).expect("cargo's folder can be written");
}
