//! `scoria install` and `scoria uninstall`.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};

use scoria_tests::prelude::*;
use scoria_tests::{Outcome, Sandbox, built_file};

fn scoria(sandbox: &Sandbox, program: &Path, action: &str) -> Outcome {
    let mut command = sandbox.command(program);
    command.args([action, "--prefix", "it's here", "--vendors-dir", "vendors"]);
    sandbox.run(command.env("SCORIA_DEVICES", "cpu"))
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|entry| entry.path().strip_prefix(folder).unwrap().into()).collect()
}

#[test]
fn installing_can_be_repeated_and_undone_and_touches_nothing_else() {
    let sandbox = Sandbox::default();
    let work = sandbox.work_folder();
    let theirs = ["it's here/lib/scoria/notes", "vendors/other.icd"].map(PathBuf::from);
    for file in theirs.iter().map(|file| work.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "absent.so\n").unwrap();
    }

    let shown = scoria(&sandbox, &built_file("scoria"), "install").clean_output();
    let line = format!("export OCL_ICD_VENDORS='{}/vendors'", work.display());
    assert!(shown.contains("Ran a kernel on Scoria CPU") && shown.contains(&line), "{shown}");
    assert!(!shown.contains("first platform") && !shown.contains("No OpenCL loader"), "{shown}");
    let (installed, command) = (files_in(&work), work.join("it's here/bin/scoria"));
    assert_eq!(installed.len(), 9, "{installed:?}");
    sandbox.run(sandbox.command(command.with_file_name("scoria-cc")).arg("--help")).clean_output();

    assert_eq!(scoria(&sandbox, &command, "install").clean_output(), shown);
    assert_eq!(files_in(&work), installed);
    sandbox.run(sandbox.command(command).arg("uninstall")).clean_output();
    assert_eq!(files_in(&work), theirs);
}

#[test]
fn another_copys_registration_is_not_overwritten() {
    let sandbox = Sandbox::default();
    let file = sandbox.work_folder().join("vendors/scoria.icd");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, "/elsewhere/libscoria.so\n").unwrap();
    let outcome = scoria(&sandbox, &built_file("scoria"), "install");
    assert!(outcome.verdict().unwrap_err().contains("registers another copy"));
    assert_eq!(files_in(&sandbox.work_folder()), [Path::new("vendors/scoria.icd")]);
    assert_eq!(fs::read_to_string(file).unwrap(), "/elsewhere/libscoria.so\n");
}

#[test]
fn a_running_program_can_still_build_when_its_version_is_gone() {
    let sandbox = Sandbox::default();
    scoria(&sandbox, &built_file("scoria"), "install").clean_output();
    let mut child = Child::new();
    child.env("OCL_ICD_VENDORS", sandbox.work_folder().join("vendors"));
    child.env("PREFIX", sandbox.work_folder().join("it's here")).on(DeviceKind::Cpu, |cl| {
        fs::remove_dir_all(std::env::var("PREFIX").unwrap()).unwrap();
        let (kernel, out) =
            (cl.kernel("kernel void k(global int *x) { *x = 7; }", "k"), cl.zeroed::<i32>(1));
        cl.launch(&kernel, &[&out], &[1], &[]);
        assert_eq!(cl.read(&out), [7]);
    });
}
