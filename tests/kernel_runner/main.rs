//! Runs each file under `tests/kernels` in each [`Setup`], every pair in a process of its own.

mod case;
mod launch;
mod producer;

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

/// These take each test through SPIR-V, but for those of errors in source.
const SPIRV_SETUPS: &[Setup] = &[
    Setup { name: "cpu-spirv", kind: DeviceKind::Cpu, settings: &[] },
    Setup { name: "vulkan-spirv", kind: DeviceKind::Vulkan, settings: &[] },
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
    let (plain, spirv) = match peer_vendors() {
        Some(_) => (&SETUPS[..1], &[][..]),
        None => (SETUPS, SPIRV_SETUPS),
    };
    let mut trials = Vec::new();
    for (name, file) in kernel_files() {
        let translates = Case::read(&file).is_ok_and(|it| it.errors.is_empty() && !it.source_only);
        for (action, setups) in [("check", plain), ("spirv", if translates { spirv } else { &[] })]
        {
            for &setup in setups {
                let (name, file) = (format!("{name}::{}", setup.name), file.clone());
                trials.push(Trial::ignorable_test(name, move || judge(&file, action, setup)));
            }
        }
    }
    trials
}

fn judge(file: &Path, action: &str, setup: Setup) -> Result<Completion, Failed> {
    let case = Case::read(file)?;
    let sandbox = Sandbox::default();
    let outcome = sandbox.run(&mut child_command(&sandbox, action, setup, file));
    outcome.verdict()?;

    if let Some(reason) = outcome.stdout.strip_prefix(launch::SKIPPED) {
        return Ok(Completion::ignored_with(reason.trim()));
    }
    let on_vulkan = setup.kind == DeviceKind::Vulkan;
    if on_vulkan && validating() && case.errors.is_empty() && sandbox.spirv_modules().is_empty() {
        return Err("spirv-val was given no module".into());
    }
    let mut runs = outcome.stdout.split(launch::RUN).skip(1);
    if !runs.all(|run| run.lines().skip(1).map(str::trim).eq(&case.prints)) {
        return Err(format!("its runs printed:\n{}", outcome.stdout).into());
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
    let (cl, case) = (Session::open(DeviceKind::named(device)), Case::read(file)?);
    match action {
        "print" => launch::print(&cl, &case),
        _ if launch::lacks_a_feature(&cl, &case) => Ok(()),
        "spirv" => launch::check_through_spirv(&cl, &case),
        _ => launch::check(&cl, &case),
    }
}
