//! Stands in for `scoria-cc.exe` under Wine, and has the Linux compiler answer each request.
//!
//! Wine can start a Linux program, but can neither give it a pipe nor wait for it. So requests and
//! replies go through files.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use scoria_interface::{Reply, Request, receive, send};

const SCRIPT: &str = r#""$0" serve <"$1/request" >"$1/part" 2>"$1/said"; mv "$1/part" "$1/reply""#;

fn main() -> Result<()> {
    let compiler = env::var("SCORIA_CC_LINUX").context("SCORIA_CC_LINUX names no compiler")?;
    let mut input = BufReader::new(io::stdin());
    while let Ok(mut request) = receive(&mut input) {
        if let Request::Build(build) = &mut request {
            build.working_directory = on_linux(&build.working_directory);
        }
        let folder = tempfile::tempdir_in(r"Z:\tmp")?;
        send(&mut fs::File::create(folder.path().join("request"))?, &request)?;
        Command::new(r"Z:\bin\sh")
            .args(["-c", SCRIPT, &compiler])
            .arg(on_linux(folder.path()))
            .spawn()?;
        let reply = folder.path().join("reply");
        while !reply.exists() {
            thread::sleep(Duration::from_millis(2));
        }
        io::copy(&mut fs::File::open(folder.path().join("said"))?, &mut io::stderr())?;
        send(&mut io::stdout(), &receive::<Reply>(&mut fs::File::open(reply)?)?)?;
    }
    Ok(())
}

/// Drive Z is the root.
fn on_linux(path: &Path) -> PathBuf {
    path.to_string_lossy().trim_start_matches("Z:").replace('\\', "/").into()
}
