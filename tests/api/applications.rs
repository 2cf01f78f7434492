//! Unmodified programs, on both devices at once.

use std::process::Command;

use scoria_tests::{Sandbox, built_file};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

/// The output of a program that must succeed and write no warning.
fn clean_output(sandbox: &Sandbox, command: &mut Command) -> String {
    let outcome = sandbox.run(command);
    outcome.verdict().unwrap_or_else(|report| panic!("{report}"));
    assert_eq!(outcome.stderr, "");
    outcome.stdout
}

#[test]
fn clinfo_gets_an_answer_to_each_query() {
    let sandbox = Sandbox::default();
    let output = clean_output(&sandbox, &mut sandbox.command("clinfo"));
    // clinfo puts what went wrong with a query between angle brackets.
    let faults: Vec<_> = output.lines().filter(|line| line.contains("  <")).collect();
    assert_eq!(faults, [""; 0]);
    for kind in ["GPU", "CPU"] {
        let has_kind = |line: &str| line.contains("Device Type") && line.contains(kind);
        assert!(output.lines().any(has_kind), "no {kind} in:\n{output}");
    }
}

#[test]
fn pyopencl_computes_with_arrays() {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(built_file("scoria"));
    command.args(["run", "--", "python3", &format!("{EXAMPLES}/arrays.py")]);
    let output = clean_output(&sandbox, &mut command);
    assert!(output.matches("all results are right").count() >= 2, "{output}");
}

#[test]
fn the_demo_draws_every_pixel_right() {
    let sandbox = Sandbox::default();
    let mut compile = sandbox.command("cc");
    compile.args(["-O2", "-ffp-contract=off", &format!("{EXAMPLES}/mandelbrot.c"), "-lOpenCL"]);
    clean_output(&sandbox, &mut compile);
    let output = clean_output(&sandbox, &mut sandbox.command(sandbox.work_folder().join("a.out")));
    assert!(output.matches(": 0 wrong pixels").count() >= 2, "{output}");
}

#[test]
fn every_benchmark_gives_right_results() {
    let sandbox = Sandbox::default();
    for device in ["cpu", "vulkan"] {
        let mut command = sandbox.command(built_file("scoria-bench"));
        command.args(["--size", "small", "--time", "0"]).env("SCORIA_DEVICES", device);
        let output = clean_output(&sandbox, &mut command);
        assert!(output.starts_with("[1] Scoria") && output.contains("matmul_tiled"), "{output}");
    }
}

#[test]
fn the_driver_brings_no_large_library_into_its_host() {
    let sandbox = Sandbox::default();
    let output = clean_output(&sandbox, sandbox.command("ldd").arg(built_file("libscoria.so")));
    assert!(output.contains("libc.so"), "{output}");
    for library in ["libLLVM", "libclang", "libstdc++", "libvulkan", "libOpenCL"] {
        assert!(!output.contains(library), "{output}");
    }
}
