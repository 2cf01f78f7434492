//! The `scoria` command.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::ExitStatusExt;

use scoria_tests::{Outcome, Sandbox, built_file};

/// Runs the command where no OpenCL platform is installed. It must leave no temporary file.
fn scoria(arguments: &[&str], settings: &[(&str, &str)]) -> Outcome {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(built_file("scoria"));
    command.env("OCL_ICD_VENDORS", sandbox.work_folder()).env("TMPDIR", sandbox.work_folder());
    let outcome = sandbox.run(command.args(arguments).envs(settings.iter().copied()));
    assert_eq!(fs::read_dir(sandbox.work_folder()).unwrap().count(), 0);
    outcome
}

fn run_script(script: &str) -> Outcome {
    scoria(&["run", "--", "sh", "-c", script], &[])
}

#[test]
fn run_gives_a_program_the_one_platform() {
    let output = scoria(&["run", "clinfo", "--list"], &[]).stdout;
    let platforms: Vec<_> = output.lines().filter(|line| line.starts_with("Platform")).collect();
    assert_eq!(platforms, ["Platform #0: Scoria"]);
}

#[test]
fn run_leaves_the_programs_options_to_it() {
    assert_eq!(scoria(&["run", "echo", "--help", "--", "-x"], &[]).stdout, "--help -- -x\n");
}

#[test]
fn run_ends_as_the_program_ends() {
    assert_eq!(run_script("exit 42").status.unwrap().code(), Some(42));
    assert_eq!(run_script("kill -TERM $$").status.unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(run_script("kill -KILL $$").status.unwrap().signal(), Some(libc::SIGKILL));
}

#[test]
fn run_passes_signals_on() {
    let outcome = run_script("trap 'exit 7' TERM; kill -TERM $PPID; while :; do sleep 0.01; done");
    assert_eq!(outcome.status.unwrap().code(), Some(7));
}

#[test]
fn run_names_a_program_that_is_not_there() {
    let outcome = scoria(&["run", "--", "no-such-program"], &[]);
    assert_eq!(outcome.status.unwrap().code(), Some(127));
    assert!(outcome.stderr.contains("no-such-program"), "{}", outcome.stderr);
}

#[test]
fn devices_lists_what_programs_see() {
    let listed = scoria(&["devices"], &[]).stdout;
    let seen = scoria(&["run", "clinfo", "--list"], &[]).stdout;
    let names: Vec<_> = seen.lines().skip(1).map(|line| line.split_once(": ").unwrap().1).collect();
    assert!(names.len() >= 2, "{seen}");
    assert!(listed.starts_with(&format!("{} (default)\n", names[0])), "{listed}");
    assert!(names.iter().all(|name| listed.contains(name)), "{listed}");
}

#[test]
fn devices_says_why_one_is_left_out() {
    let outcome = scoria(&["devices"], &[("SCORIA_DEVICES", "abacus")]);
    assert_eq!(outcome.status.unwrap().code(), Some(1));
    for text in ["No device", "Left out: abacus", "SCORIA_DEVICES does not name it"] {
        assert!(outcome.stdout.contains(text), "{}", outcome.stdout);
    }
}
