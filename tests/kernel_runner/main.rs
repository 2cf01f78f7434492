//! Runs each file under `tests/kernels` in each [`Setup`], every pair in a process of its own.

mod case;
mod launch;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use scoria_tests::{DeviceKind, Sandbox, Session, peer_vendors, validating};
use walkdir::WalkDir;

use crate::case::Case;

#[derive(Clone, Copy)]
struct Setup {
    name: &'static str,
    kind: DeviceKind,
    settings: &'static [(&'static str, &'static str)],
}

const SPECIALIZED: (&str, &str) = ("SCORIA_SPECIALIZE", "always");

const SETUPS: &[Setup] = &[
    Setup { name: "cpu-host", kind: DeviceKind::Cpu, settings: &[] },
    #[cfg(target_arch = "x86_64")]
    Setup {
        name: "cpu-avx2",
        kind: DeviceKind::Cpu,
        settings: &[("SCORIA_CPU_ISA", "avx2"), SPECIALIZED],
    },
    #[cfg(target_arch = "x86_64")]
    Setup { name: "cpu-sse2", kind: DeviceKind::Cpu, settings: &[("SCORIA_CPU_ISA", "sse2")] },
    Setup { name: "vulkan-full", kind: DeviceKind::Vulkan, settings: &[] },
    Setup {
        name: "vulkan-bare",
        kind: DeviceKind::Vulkan,
        settings: &[("SCORIA_VULKAN_DISABLE", "all"), SPECIALIZED],
    },
];

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--child", action, device, file] => serve(action, device, file.as_ref()),
        ["--print", name] => print(name),
        _ => return libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    };
    result.map_or_else(
        |report| {
            eprintln!("{report}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Each test's name and file.
fn kernel_files() -> Vec<(String, PathBuf)> {
    let in_source = || Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let folder = env::var_os("SCORIA_TEST_KERNELS").map_or_else(in_source, PathBuf::from);
    let folder = std::path::absolute(folder).unwrap();
    let entries = WalkDir::new(&folder).sort_by_file_name().into_iter();
    let files = entries.map(|entry| entry.expect("the kernels can be listed").into_path());
    let name = |file: &Path| file.strip_prefix(&folder).unwrap().with_extension("");
    files
        .filter(|file| file.extension() == Some("cl".as_ref()))
        .map(|file| (name(&file).display().to_string(), file))
        .collect()
}

fn trials() -> Vec<Trial> {
    let setups = if peer_vendors().is_some() { &SETUPS[..1] } else { SETUPS };
    let mut trials = Vec::new();
    for (name, file) in kernel_files() {
        for &setup in setups {
            let (name, file) = (format!("{name}::{}", setup.name), file.clone());
            trials.push(Trial::ignorable_test(name, move || judge(&file, setup)));
        }
    }
    trials
}

fn judge(file: &Path, setup: Setup) -> Result<Completion, Failed> {
    let case = Case::read(file)?;
    let sandbox = Sandbox::default();
    let outcome = sandbox.run(&mut child_command(&sandbox, "check", setup, file));
    outcome.verdict()?;

    let on_scoria = peer_vendors().is_none();
    let on_vulkan = setup.kind == DeviceKind::Vulkan;
    if outcome.stdout.starts_with(launch::LACKS) {
        // The CPU device has every feature, so a misspelt name cannot switch a test off.
        let reason = outcome.stdout.trim();
        let may_lack = on_vulkan || !on_scoria;
        return if may_lack { Ok(Completion::ignored_with(reason)) } else { Err(reason.into()) };
    }
    if on_vulkan && validating() && case.errors.is_empty() && sandbox.spirv_modules().is_empty() {
        return Err("spirv-val was given no module".into());
    }
    let expected = launch::OPTIMISATIONS.iter().flat_map(|_| &case.prints);
    if !outcome.stdout.lines().map(str::trim).eq(expected) {
        return Err(format!("its two runs printed:\n{}", outcome.stdout).into());
    }
    Ok(Completion::Completed)
}

fn print(name: &str) -> Result<(), String> {
    let found = kernel_files().into_iter().find(|(known, _)| known == name);
    let (_, file) = found.ok_or_else(|| format!("no test is named {name}"))?;
    let sandbox = Sandbox::default();
    let outcome = sandbox.run(&mut child_command(&sandbox, "print", SETUPS[0], &file));
    outcome.verdict().map(|()| print!("{}", outcome.stdout))
}

fn child_command(sandbox: &Sandbox, action: &str, setup: Setup, file: &Path) -> Command {
    let mut command = sandbox.command(env::current_exe().unwrap());
    command.args(["--child", action, setup.kind.name()]).arg(file);
    command.env("SCORIA_DEVICES", setup.kind.name()).envs(setup.settings.iter().copied());
    // A test finds its headers with `-I .`.
    command.current_dir(file.parent().unwrap());
    command
}

fn serve(action: &str, device: &str, file: &Path) -> Result<(), String> {
    let act = if action == "print" { launch::print } else { launch::check };
    act(&Session::open(DeviceKind::named(device)), &Case::read(file)?)
}
