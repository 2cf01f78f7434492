//! Takes the math that `builtins/` lacks from libclc. Its build for NVIDIA's processors calls
//! nothing but LLVM's generic intrinsics, so it suits any target once its marks are gone.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::llvm::missing;
use crate::tools::Tools;

/// Each name with its mangled parameters, in which `T` stands for float and double.
const FUNCTIONS: &str = "acosh:T asinh:T atanh:T lgamma:T lgamma_r:TPi";

const REWRITES: &[(&str, &str)] = &[
    ("addrspace(4)", "addrspace(2)"),
    (".p4", ".p2"),
    (" \"target-features\"=\"+ptx42\"", ""),
    (" \"frame-pointer\"=\"all\"", ""),
    (" convergent", ""),
    (" noundef", ""),
    ("llvm.minimumnum", "llvm.minnum"),
    ("llvm.maximumnum", "llvm.maxnum"),
];

pub fn extract(tools: &Tools, piece: &Path) {
    println!("cargo::rerun-if-env-changed=LIBCLC_DIR");
    let folder = PathBuf::from(env::var_os("LIBCLC_DIR").unwrap_or("/usr/lib/clc".into()));
    let library = folder.join("nvptx64--.bc");
    if !library.exists() {
        missing(&library.display().to_string());
    }
    let symbols = FUNCTIONS.split_whitespace().flat_map(|function| {
        let (name, parameters) = function.split_once(':').expect("a function has parameters");
        ["f", "d"].map(|code| format!("_Z{}{name}{}", name.len(), parameters.replace('T', code)))
    });
    let keep = format!("-internalize-public-api-list={}", Vec::from_iter(symbols).join(","));
    let mut text = tools.run("opt", |opt| {
        opt.args(["-S", "-passes=internalize,globaldce,strip", &keep]).arg(&library)
    });
    for (old, new) in REWRITES {
        text = text.replace(old, new);
    }
    // Named metadata holds the other target's module flags.
    let is_foreign = |line: &&str| {
        line.starts_with("target ")
            || line.strip_prefix('!').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_foreign(line)).collect();
    let rewritten = piece.with_extension("ll");
    fs::write(&rewritten, lines.join("\n")).expect("OUT_DIR is writable");
    tools.run("llvm-as", |assembler| assembler.arg(&rewritten).arg("-o").arg(piece));
}
