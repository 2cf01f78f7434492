//! What a child process does: builds and launches one kernel test on one device.

use std::iter::successors;

use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use scoria_tests::Argument;
use scoria_tests::prelude::*;

use crate::case::{Case, checksum};

/// Each test runs once with each of these added to its options.
pub const OPTIMISATIONS: [&str; 2] = ["", "-cl-opt-disable"];
/// Opens the output of a child whose device cannot run the test.
pub const LACKS: &str = "the device lacks ";
const IN_WORDS: usize = 1024;

pub fn check(cl: &Session, case: &Case) -> Result<(), String> {
    if let Some(missing) = case.requires.iter().find(|name| !cl.has(name)) {
        println!("{LACKS}{missing}");
        return Ok(());
    }
    OPTIMISATIONS.iter().try_for_each(|optimisation| {
        let options = format!("{} {optimisation}", case.options);
        let result = if case.errors.is_empty() {
            run(cl, case, &options).and_then(|out| case.check(&out))
        } else {
            check_refusal(cl, case, &options)
        };
        result.map_err(|report| format!("with options `{}`: {report}", options.trim()))
    })
}

/// Prints the result as directives.
pub fn print(cl: &Session, case: &Case) -> Result<(), String> {
    let out = run(cl, case, &case.options)?;
    println!("// expect: {:#010x}", checksum(&out));
    let used = out.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    for line in out[..used].chunks(8) {
        let words: Vec<_> = line.iter().map(|word| format!("{word:#010x}")).collect();
        println!("// words: {}", words.join(" "));
    }
    Ok(())
}

fn run(cl: &Session, case: &Case, options: &str) -> Result<Vec<u32>, String> {
    let failed = |what, code| format!("{what} gave {}", ClError(code));
    let program = cl
        .try_build(&case.source, options)
        .map_err(|(code, log)| format!("{}\n{log}", failed("the build", code)))?;
    let kernel = Kernel::create(&program, "test").map_err(|error| failed("`test`", error.0))?;

    let noise = successors(Some(1u32), |x| Some(x.wrapping_mul(1664525).wrapping_add(1013904223)));
    let input = cl.buffer(&noise.skip(1).take(IN_WORDS).collect::<Vec<_>>());
    let out = cl.zeroed::<u32>(case.out_words);
    let arguments: [&dyn Argument; 3] = [&out, &input, &Local(case.scratch_bytes)];
    set_arguments(&kernel, &arguments[..kernel.num_args().unwrap() as usize]);

    let launch = cl.enqueue(&kernel, &case.offset, &case.global, &case.local);
    let event = launch.map_err(|code| failed("the launch", code))?;
    event.wait().map_err(|error| failed("the wait", error.0))?;
    Ok(cl.read(&out))
}

fn check_refusal(cl: &Session, case: &Case, options: &str) -> Result<(), String> {
    match cl.try_build(&case.source, options) {
        Ok(_) => Err("the build succeeded".into()),
        Err((CL_BUILD_PROGRAM_FAILURE, log)) => {
            let missing = case.errors.iter().find(|text| !log.contains(*text));
            missing.map_or(Ok(()), |text| Err(format!("the log lacks `{text}`:\n{log}")))
        }
        Err((code, log)) => Err(format!("the build gave {}\n{log}", ClError(code))),
    }
}
