//! The command line of `clang -cc1`.

use scoria_interface::{Options, Target};

use super::files::{PRELUDE, SOURCE};
use crate::math_mode::MathMode;

const ALWAYS: &[&str] = &[
    "-triple=spir64-unknown-unknown",
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-discard-value-names",
    "-fno-builtin",
    "-ferror-limit",
    "20",
    // No pass runs here. The level makes clang emit lifetimes and the bodies of `inline` functions.
    "-O2",
    // Programs cast pointers freely, and pass on values that they never set.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-fno-finite-loops",
    // LLVM deletes code that branches on an unset variable.
    "-ftrivial-auto-var-init=zero",
    "-ftrivial-auto-var-init-max-size=32",
    "-nostdsysteminc",
    "-nobuiltininc",
    // The application's headers lie in the working directory, which thus comes first.
    "-I.",
    "-include",
    PRELUDE,
    "-U__IMAGE_SUPPORT__",
    SOURCE,
];

/// Older versions of clang only warned about these, and kernels that ship today have them.
const ONLY_WARNINGS: [&str; 3] = [
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
];

/// The OpenCL C version from which an extension's or feature's macro is defined.
fn first_version(name: &str) -> u32 {
    if name.starts_with("__opencl_c_ext_") || name == "cl_ext_float_atomics" {
        200
    } else if name.starts_with("__opencl_c_") && !name.starts_with("__opencl_c_integer_dot_") {
        300
    } else {
        100
    }
}

pub fn arguments(options: &Options, target: &Target) -> Vec<String> {
    let mut arguments: Vec<_> = ALWAYS.iter().copied().map(String::from).collect();
    let mut add = |argument: &str| arguments.push(argument.to_owned());

    add(&format!("-D__OPENCL_VERSION__={}", target.version()));
    let known_version = options.version.min(300);
    add(&format!("-cl-std=CL{}.{}", known_version / 100, known_version / 10 % 10));
    if options.version != known_version {
        add("-U__OPENCL_C_VERSION__");
        add(&format!("-D__OPENCL_C_VERSION__={}", options.version));
    }

    let enabled: String = target.extensions.iter().map(|name| format!(",+{name}")).collect();
    add(&format!("-cl-ext=-all{enabled}"));
    // Clang defines only the macros that it knows.
    for name in target.extensions.iter().filter(|name| options.version >= first_version(name)) {
        add(&format!("-D{name}=1"));
    }
    if target.has("__opencl_c_images") {
        add("-D__IMAGE_SUPPORT__=1");
    }
    if target.arithmetic.fused_fma {
        add("-DFP_FAST_FMAF=1");
        if target.has("cl_khr_fp64") {
            add("-DFP_FAST_FMA=1");
        }
    }

    let fuses_freely = MathMode::asked_by(options).relaxed || options.has("-cl-mad-enable");
    add(if fuses_freely { "-ffp-contract=fast-honor-pragmas" } else { "-ffp-contract=on" });
    if target.checks_bounds {
        add("-debug-info-kind=line-tables-only");
    }
    if !options.has("-Werror") {
        ONLY_WARNINGS.into_iter().for_each(add);
    }
    arguments.extend_from_slice(&options.clang_arguments);
    arguments
}
