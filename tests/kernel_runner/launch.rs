//! What a child process does: builds and launches one kernel test on one device.

use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use scoria_tests::Argument;
use scoria_tests::prelude::*;
use scoria_tests::words::{checksum, input};

use crate::case::Case;
use crate::producer;

/// Each test runs once with each of these added to its options.
const OPTIMISATIONS: [&str; 2] = ["", "-cl-opt-disable"];
/// Opens the output of a child that cannot run the test.
pub const SKIPPED: &str = "skipped: ";
/// Comes before what the kernel prints, in each run.
pub const RUN: &str = "a run begins";

type Build = Result<Program, (cl_int, String)>;

/// The CPU device has every feature, so a misspelt name cannot switch a test off.
pub fn lacks_a_feature(cl: &Session, case: &Case) -> bool {
    let may_lack = cl.kind == DeviceKind::Vulkan || scoria_tests::peer_vendors().is_some();
    let missing = case.requires.iter().find(|name| !cl.has(name));
    missing.inspect(|name| assert!(may_lack, "the CPU device lacks {name}"));
    missing.inspect(|name| println!("{SKIPPED}the device lacks {name}")).is_some()
}

pub fn check(cl: &Session, case: &Case) -> Result<(), String> {
    OPTIMISATIONS.iter().try_for_each(|optimisation| {
        let options = format!("{} {optimisation}", case.options);
        let build = cl.try_build(&case.source, &options);
        let result = if case.errors.is_empty() {
            check_run(cl, case, build)
        } else {
            check_refusal(case, build)
        };
        result.map_err(|report| format!("with options `{}`: {report}", options.trim()))
    })
}

pub fn check_through_spirv(cl: &Session, case: &Case) -> Result<(), String> {
    let modules =
        [false, true].map(|optimised| Some((optimised, producer::module(case, optimised)?)));
    if modules.iter().all(Option::is_none) {
        return Err("the translator made no module, so the test needs `source only`".into());
    }
    modules.into_iter().flatten().try_for_each(|(optimised, module)| {
        let result = check_run(cl, case, cl.try_build_il(&module, &case.options));
        result.map_err(|report| format!("with optimised = {optimised}: {report}"))
    })
}

fn check_run(cl: &Session, case: &Case, build: Build) -> Result<(), String> {
    println!("{RUN}");
    run(cl, case, build).and_then(|out| case.check(&out))
}

/// Prints the result as directives.
pub fn print(cl: &Session, case: &Case) -> Result<(), String> {
    let out = run(cl, case, cl.try_build(&case.source, &case.options))?;
    println!("// expect: {:#010x}", checksum(&out));
    let used = out.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    for line in out[..used].chunks(8) {
        let words: Vec<_> = line.iter().map(|word| format!("{word:#010x}")).collect();
        println!("// words: {}", words.join(" "));
    }
    Ok(())
}

fn run(cl: &Session, case: &Case, build: Build) -> Result<Vec<u32>, String> {
    let failed = |what, code| format!("{what} gave {}", ClError(code));
    let program = build.map_err(|(code, log)| format!("{}\n{log}", failed("the build", code)))?;
    let kernel = Kernel::create(&program, "test").map_err(|error| failed("`test`", error.0))?;

    let input = cl.buffer(&input());
    let out = cl.zeroed::<u32>(case.out_words);
    let arguments: [&dyn Argument; 3] = [&out, &input, &Local(case.scratch_bytes)];
    set_arguments(&kernel, &arguments[..kernel.num_args().unwrap() as usize]);

    let launch = cl.enqueue(&kernel, &case.offset, &case.global, &case.local);
    let event = launch.map_err(|code| failed("the launch", code))?;
    event.wait().map_err(|error| failed("the wait", error.0))?;
    Ok(cl.read(&out))
}

fn check_refusal(case: &Case, build: Build) -> Result<(), String> {
    match build {
        Ok(_) => Err("the build succeeded".into()),
        Err((CL_BUILD_PROGRAM_FAILURE, log)) => {
            let missing = case.errors.iter().find(|text| !log.contains(*text));
            missing.map_or(Ok(()), |text| Err(format!("the log lacks `{text}`:\n{log}")))
        }
        Err((code, log)) => Err(format!("the build gave {}\n{log}", ClError(code))),
    }
}
