//! Links clang, LLVM and the C++ runtime statically, so that users need none of them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

const LLVM_VERSION: &str = "22";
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

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let config = find_llvm_config();
    let ask = |arguments: &[&str]| {
        output(&config, arguments).unwrap_or_else(|| missing("LLVM's libraries"))
    };
    let library_folder = PathBuf::from(ask(&["--libdir"]));
    if !library_folder.join("libclangFrontend.a").exists() {
        missing("clang's static libraries");
    }

    let headers = library_folder.join(format!("clang/{LLVM_VERSION}/include"));
    println!("cargo::rustc-env=CLANG_HEADERS={}", headers.display());

    SHIMS.iter().for_each(|shim| println!("cargo::rerun-if-changed={shim}"));
    let mut shim = cc::Build::new();
    shim.cpp(true).cpp_link_stdlib(None).debug(false).warnings(false).files(SHIMS);
    shim.flags(ask(&["--cxxflags"]).split_whitespace()).compile("shim");

    println!("cargo::rustc-link-search=native={}", library_folder.display());
    for name in CLANG_LIBRARIES {
        println!("cargo::rustc-link-lib=static=clang{name}");
    }
    for flag in
        ask(&[&["--link-static", "--libs"][..], &LLVM_COMPONENTS].concat()).split_whitespace()
    {
        println!("cargo::rustc-link-lib=static={}", flag.trim_start_matches("-l"));
    }
    let compiler = shim.get_compiler();
    for name in ["z", "zstd", "stdc++"] {
        link_system_archive(compiler.path(), name);
    }
}

fn find_llvm_config() -> PathBuf {
    let candidates = match env::var_os("LLVM_CONFIG") {
        Some(path) => vec![path.into()],
        None => vec![PathBuf::from(format!("llvm-config-{LLVM_VERSION}")), "llvm-config".into()],
    };
    let fits = |path: &PathBuf| {
        output(path, &["--version"])
            .is_some_and(|version| version.split('.').next() == Some(LLVM_VERSION))
    };
    candidates
        .into_iter()
        .find(fits)
        .unwrap_or_else(|| missing(&format!("llvm-config {LLVM_VERSION}")))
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

fn output(program: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn missing(what: &str) -> ! {
    let v = LLVM_VERSION;
    eprintln!("Scoria's compiler needs clang and LLVM {v}, and the build did not find {what}.");
    eprintln!("On Debian or Ubuntu, run:");
    eprintln!(
        "  sudo apt-get install g++ clang-{v} libclang-{v}-dev llvm-{v}-dev libclc-{v} libzstd-dev zlib1g-dev"
    );
    eprintln!("For an LLVM in another place, set LLVM_CONFIG to the path of its llvm-config.");
    process::exit(1)
}
