//! Unmodified programs, on both devices at once.
#![cfg(unix)]

use scoria_tests::{Sandbox, built_file};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
/// `make test` unpacks them here.
const PYOPENCL_TESTS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/../pyopencl/test");

#[test]
fn clinfo_gets_an_answer_to_each_query() {
    let sandbox = Sandbox::default();
    let output = sandbox.run(&mut sandbox.command("clinfo")).clean_output();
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
    let output = sandbox.run(&mut command).clean_output();
    assert!(output.matches("all results are right").count() >= 2, "{output}");
}

#[test]
fn a_slice_of_pyopencls_tests_passes() {
    const SLICE: [&str; 14] = [
        "test_algorithm.py::test_copy_if",
        "test_algorithm.py::test_list_builder",
        "test_algorithm.py::test_minmax",
        "test_algorithm.py::test_struct_reduce",
        "test_algorithm.py::test_astype",
        "test_array.py::test_basic_complex",
        "test_arrays_in_structs.py::test_struct_with_array_fields",
        "test_clmath.py::test_frexp",
        "test_enqueue_copy.py::test_enqueue_copy_rect_3d",
        "test_wrapper.py::test_coarse_grain_svm",
        "test_wrapper.py::test_zero_size_svm_allocations",
        "test_wrapper.py::test_compile_link",
        "test_wrapper.py::test_image_2d",
        "test_wrapper.py::test_sub_buffers",
    ];
    let sandbox = Sandbox::default();
    for device in ["cpu", "vulkan"] {
        let mut command = sandbox.command("python3");
        command
            .args(["-m", "pytest", "-q", "-p", "no:cacheprovider"])
            .args(SLICE.map(|test| format!("{PYOPENCL_TESTS}/{test}")))
            .env("PYOPENCL_TEST", "scoria")
            .env("SCORIA_DEVICES", device);
        let output = sandbox.run(&mut command).clean_output();
        assert!(output.contains(" passed") && !output.contains("skipped"), "{output}");
    }
}

#[test]
fn a_slice_of_clblasts_tests_passes() {
    let sandbox = Sandbox::default();
    for (device, routine) in
        ["cpu", "vulkan"].into_iter().flat_map(|d| ["dot", "ger", "gemm"].map(|r| (d, r)))
    {
        let mut command = sandbox.command(format!("clblast_test_x{routine}"));
        let output = sandbox.run(command.env("SCORIA_DEVICES", device)).clean_output();
        // A precision that is skipped, or fails to build, passes no case.
        let has_passes = |line: &&str| line.contains("test(s) passed") && !line.contains(" 0 test");
        assert!(output.lines().filter(has_passes).count() >= 2, "{output}");
    }
}

#[test]
fn the_demo_draws_every_pixel_right() {
    let sandbox = Sandbox::default();
    let mut compile = sandbox.command("cc");
    compile.args(["-O2", "-ffp-contract=off", &format!("{EXAMPLES}/mandelbrot.c"), "-lOpenCL"]);
    sandbox.run(&mut compile).clean_output();
    let output =
        sandbox.run(&mut sandbox.command(sandbox.work_folder().join("a.out"))).clean_output();
    assert!(output.matches(": 0 wrong pixels").count() >= 2, "{output}");
}

#[test]
fn the_driver_brings_no_large_library_into_its_host() {
    let sandbox = Sandbox::default();
    let output = sandbox.run(sandbox.command("ldd").arg(built_file("libscoria.so"))).clean_output();
    assert!(output.contains("libc.so"), "{output}");
    for library in ["libLLVM", "libclang", "libstdc++", "libvulkan", "libOpenCL"] {
        assert!(!output.contains(library), "{output}");
    }
}

#[test]
fn the_rust_example_runs_on_each_device() {
    let sandbox = Sandbox::default();
    let output = sandbox.run(&mut sandbox.command(built_file("examples/squares"))).clean_output();
    assert!(output.matches(": [0, 1, 4, 9, 16, 25, 36, 49]").count() >= 2, "{output}");
}

#[test]
fn eight_ranks_share_a_cold_cache_and_pick_their_devices() {
    let sandbox = Sandbox::default();
    let script = r#"[ $((OMPI_COMM_WORLD_LOCAL_RANK % 2)) = 0 ] && device=cpu || device=vulkan
        SCORIA_DEVICES=$device exec "$0" check"#;
    let mut command = sandbox.command("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "-n", "8", "sh", "-c", script]);
    // All ranks are on this machine, so no remote shell is needed.
    command.arg(built_file("scoria")).env("OMPI_MCA_plm_rsh_agent", "false");
    let outcome = sandbox.run(&mut command);
    outcome.verdict().unwrap();
    let count = |text| outcome.stdout.matches(text).count();
    assert!(count("Ran a kernel") >= 8 && count("on Scoria CPU") == 4, "{}", outcome.stdout);
}
