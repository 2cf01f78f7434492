//! Compiles the built-in library to bitcode, and writes the index that `lib.rs` includes.

mod libclc;
mod llvm;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use tools::Tools;

const CLANG_OPTIONS: &[&str] = &[
    "--target=spir64",
    "-cl-std=CL3.0",
    "-cl-no-stdinc",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-O2",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-mllvm=-disable-vector-combine",
    // Work-items run in step, so computing both sides of a choice is cheaper than a branch.
    "-mllvm=-phi-node-folding-threshold=100",
    "-mllvm=-two-entry-phi-node-folding-threshold=100",
    "-mllvm=-max-speculation-depth=100",
    "-mllvm=-jump-threading-threshold=0",
    "-fno-unroll-loops",
    "-fno-jump-tables",
    "-fno-convergent-functions",
    // A program may leave lanes of a vector unset.
    "-Xclang=-no-enable-noundef-analysis",
    "-Werror",
    "-emit-llvm",
    "-c",
];

enum Source {
    File { path: PathBuf, element: Option<String> },
    Libclc,
}

fn main() {
    for input in ["builtins", "images", "primitives.h"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let tools = Tools::find();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut sources = vec![Source::Libclc];
    for folder in ["builtins", "images"] {
        find_sources(Path::new(folder), &mut sources);
    }

    let pieces: Vec<_> = (0..sources.len()).map(|index| out.join(format!("{index}.bc"))).collect();
    let listings: Vec<_> = sources
        .par_iter()
        .zip(&pieces)
        .map(|(source, piece)| build(&tools, source, piece))
        .collect();

    let mut symbols = BTreeMap::new();
    for (index, listing) in listings.iter().enumerate() {
        for symbol in listing.lines() {
            assert!(symbols.insert(symbol, index).is_none(), "{symbol} is defined twice");
        }
    }
    let symbols = Vec::from_iter(symbols);
    let pieces: Vec<_> = pieces.iter().map(|piece| format!("include_bytes!({piece:?})")).collect();
    let index = format!(
        "static PIECES: &[&[u8]] = &[{}];\nstatic SYMBOLS: &[(&str, usize)] = &{symbols:?};\n",
        pieces.join(", ")
    );
    fs::write(out.join("index.rs"), index).expect("OUT_DIR is writable");
}

fn find_sources(folder: &Path, sources: &mut Vec<Source>) {
    let entries = fs::read_dir(folder).expect("the sources are readable");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("so is each entry").path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            find_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            let text = fs::read_to_string(&path).expect("the sources are text");
            let types = text.lines().next().and_then(|line| line.strip_prefix("// For each T:"));
            let file = |element| Source::File { path: path.clone(), element };
            match types {
                Some(types) => {
                    sources.extend(types.split_whitespace().map(|t| file(Some(t.into()))))
                }
                None => sources.push(file(None)),
            }
        }
    }
}

/// Writes the piece, and returns the functions that it offers, one a line.
fn build(tools: &Tools, source: &Source, piece: &Path) -> String {
    match source {
        Source::File { path, element } => {
            let define = element.iter().map(|element| format!("-DT={element}"));
            tools.run("clang", |clang| {
                clang.args(CLANG_OPTIONS).args(define).arg(path).arg("-o").arg(piece)
            });
        }
        Source::Libclc => libclc::extract(tools, piece),
    }
    tools.run("llvm-nm", |nm| nm.args(["--defined-only", "--extern-only", "-j"]).arg(piece))
}
