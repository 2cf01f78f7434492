//! The trace, the cache's command, completions and the offline compiler.

use std::fs;

use scoria_tests::prelude::*;
use scoria_tests::{Sandbox, built_file};

const SOURCE: &str = "kernel void fill(global int *x) { x[get_global_id(0)] = VALUE; }";

fn run_fill(cl: &Session, program: &opencl3::program::Program) {
    let (kernel, out) =
        (opencl3::kernel::Kernel::create(program, "fill").unwrap(), cl.zeroed::<i32>(4));
    cl.launch(&kernel, &[&out], &[4], &[]);
    assert_eq!(cl.read(&out), [7; 4]);
}

#[test]
fn the_trace_has_calls_builds_and_device_work_in_their_order() {
    for kind in DeviceKind::under_test() {
        let mut child = Child::new();
        child
            .env("SCORIA_TRACE", "trace.json")
            .on(kind, |cl| run_fill(cl, &cl.build(SOURCE, "-DVALUE=7")));
        let text = fs::read_to_string(child.work_folder().join("trace.json")).unwrap();
        let events: Vec<serde_json::Value> = serde_json::from_str(&(text + "{}]")).unwrap();
        let names =
            ["clBuildProgram", "scoria-cc: build", "clEnqueueNDRangeKernel", "fill", "read"];
        let found =
            names.map(|name| events.iter().rfind(|event| event["name"] == name).expect(name));
        assert!(found.map(|event| event["ts"].as_f64().unwrap()).is_sorted(), "{found:?}");
        assert!(found[0]["tid"] == found[2]["tid"] && found[2]["tid"] != found[3]["tid"]);
    }
}

#[test]
fn the_cache_can_be_shown_and_cleared() {
    let sandbox = Sandbox::default();
    let scoria = |arguments: &[&str]| {
        sandbox
            .run(sandbox.command(built_file("scoria")).args(arguments).env("SCORIA_DEVICES", "cpu"))
            .clean_output()
    };
    assert!(scoria(&["cache"]).contains("\n0 entries"));
    assert!(scoria(&["check"]).starts_with("Ran a kernel"));
    assert!(scoria(&["cache"]).contains("\n2 entries"));
    fs::write(sandbox.cache_folder().join("notes"), "mine").unwrap();
    assert!(scoria(&["cache", "clear"]).contains("\n0 entries"));
    assert_eq!(fs::read_dir(sandbox.cache_folder()).unwrap().count(), 1);
    assert!(scoria(&["completions", "bash"]).contains("uninstall"));
}

#[test]
#[cfg(unix)]
fn the_offline_compiler_checks_a_file_and_writes_a_binary_for_any_device() {
    let (sandbox, mut child) = (Sandbox::default(), Child::new());
    fs::write(sandbox.work_folder().join("fill.cl"), SOURCE).unwrap();
    let compile = |arguments: &[&str]| {
        sandbox.run(sandbox.command(built_file("scoria-cc")).arg("fill.cl").args(arguments))
    };
    assert_eq!(compile(&["--check", "--options=-DVALUE=7"]).clean_output(), "");
    compile(&["-o", "fill.bin", "--options=-DVALUE=7"]).clean_output();
    for arguments in [&["--check"][..], &["-o", "fill.bin"]] {
        assert!(
            compile(arguments).verdict().unwrap_err().contains("undeclared identifier 'VALUE'")
        );
    }
    child.env("BINARY", sandbox.work_folder().join("fill.bin")).on_each_device(|cl| {
        let binary = fs::read(std::env::var("BINARY").unwrap()).unwrap();
        run_fill(
            cl,
            &opencl3::program::Program::create_and_build_from_binary(&cl.context, &[&binary], "")
                .unwrap(),
        );
    });
}

#[test]
#[cfg(unix)]
fn the_offline_compiler_refuses_groups_that_no_device_takes() {
    let sandbox = Sandbox::default();
    let source = "ATTRIBUTE kernel void k(global int *x) { x[get_local_id(0)] = 1; }";
    fs::write(sandbox.work_folder().join("k.cl"), source).unwrap();
    let check = |attribute: &str, group: [&str; 3]| {
        let mut command = sandbox.command(built_file("scoria-cc"));
        command.args(["k.cl", "--check", &format!("--options=-DATTRIBUTE={attribute}"), "--group"]);
        sandbox.run(command.args(group))
    };
    check("", ["64", "64", "1"]).clean_output();
    for (attribute, group) in [
        ("", ["0", "1", "1"]),
        ("", ["65536", "65536", "1"]),
        ("__attribute__((reqd_work_group_size(4000000000,1,1)))", ["1"; 3]),
    ] {
        let report = check(attribute, group).verdict().unwrap_err();
        assert!(report.contains("'k' cannot run in groups of"), "{report}");
    }
}
