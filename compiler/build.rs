//! Links clang, LLVM and the C++ runtime statically, so that users need none of them.

#[path = "../shaders/build/llvm.rs"]
mod llvm;

use std::env;
use std::path::{Path, PathBuf};

use llvm::{missing, output};

const SHIMS: [&str; 2] = ["src/clang/shim.cpp", "src/llvm/machine.cpp"];

const LLVM_COMPONENTS: [&str; 12] = [
    "bitwriter",
    "coverage",
    "frontenddriver",
    "frontendhlsl",
    "frontendopenmp",
    "irreader",
    "linker",
    "option",
    "passes",
    "plugins",
    "spirvcodegen",
    "x86codegen",
];

const CLANG_LIBRARIES: [&str; 15] = [
    "CodeGen",
    "Frontend",
    "Options",
    "Parse",
    "Serialization",
    "Sema",
    "APINotes",
    "Edit",
    "AnalysisLifetimeSafety",
    "Analysis",
    "ASTMatchers",
    "AST",
    "Support",
    "Lex",
    "Basic",
];

/// What LLVM's official archive for Windows needs of the system.
const WINDOWS_LIBRARIES: [&str; 8] =
    ["advapi32", "ntdll", "ole32", "psapi", "shell32", "uuid", "version", "ws2_32"];

fn main() {
    let config = llvm::Config::find();
    let library_folder = PathBuf::from(config.ask(&["--libdir"]));
    let headers = library_folder.join(format!("clang/{}/include", llvm::VERSION));
    println!("cargo::rustc-env=CLANG_HEADERS={}", headers.display());

    let is_windows = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows");
    if is_windows && !cfg!(windows) {
        // The host's LLVM is enough to check the Rust code, though not to link it.
        return;
    }
    let front_end = if is_windows { "clangFrontend.lib" } else { "libclangFrontend.a" };
    if !library_folder.join(front_end).exists() {
        missing("clang's static libraries");
    }

    SHIMS.iter().for_each(|shim| println!("cargo::rerun-if-changed={shim}"));
    let mut shim = cc::Build::new();
    shim.cpp(true).cpp_link_stdlib(None).debug(false).warnings(false).files(SHIMS);
    // The folder is given apart, as its name may hold spaces.
    let flags = config.ask(&["--cxxflags"]);
    let flags = flags.split_whitespace().filter(|flag| flag.starts_with(['-', '/']));
    shim.include(config.ask(&["--includedir"])).flags(flags.filter(|flag| !flag.starts_with("-I")));
    shim.compile("shim");

    println!("cargo::rustc-link-search=native={}", library_folder.display());
    for name in CLANG_LIBRARIES {
        println!("cargo::rustc-link-lib=static=clang{name}");
    }
    let files = config.ask(&[&["--link-static", "--libnames"][..], &LLVM_COMPONENTS].concat());
    for file in files.split_whitespace() {
        let name = file.trim_start_matches("lib").trim_end_matches(".a").trim_end_matches(".lib");
        println!("cargo::rustc-link-lib=static={name}");
    }
    if is_windows {
        WINDOWS_LIBRARIES.iter().for_each(|name| println!("cargo::rustc-link-lib={name}"));
    } else {
        let compiler = shim.get_compiler();
        ["z", "zstd", "stdc++"].iter().for_each(|name| link_system_archive(compiler.path(), name));
    }
}

fn link_system_archive(compiler: &Path, name: &str) {
    let archive = format!("lib{name}.a");
    let path = output(compiler, &[&format!("-print-file-name={archive}")]).map(PathBuf::from);
    let Some(folder) = path.as_deref().filter(|path| path.is_absolute()).and_then(Path::parent)
    else {
        missing(&archive)
    };
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static={name}");
}
