//! The surroundings of a process under test: Scoria alone installed, a private cache, the
//! Vulkan validation layers and `spirv-val`.

use std::env::{self, consts};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::process::{Outcome, run_to_end};

const DEADLINE: Duration = Duration::from_secs(240);
const SPIRV_RULES: [&str; 2] = ["--target-env", "vulkan1.2"];
const SYNCHRONISATION_CHECKS: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT";

/// The vendors folder of another platform, on which to run the tests instead of Scoria.
pub fn peer_vendors() -> Option<OsString> {
    env::var_os("SCORIA_TEST_VENDORS")
}

/// Whether the Vulkan validation layers and `spirv-val` are required.
pub fn validating() -> bool {
    env::var_os("SCORIA_TEST_VALIDATE").is_none_or(|value| value != "0")
}

/// A file that `cargo build` left in the target folder, or that lies beside a copied test program.
pub fn built_file(name: &str) -> PathBuf {
    let program = env::current_exe().expect("the test program has a path");
    let suffix = if name.contains('.') { "" } else { consts::EXE_SUFFIX };
    // How deep a test program lies in the target folder is cargo's own affair.
    let mut files = program.ancestors().map(|folder| folder.join(format!("{name}{suffix}")));
    let file = files.find(|file| file.is_file());
    file.unwrap_or_else(|| panic!("{name} is missing: run `cargo build --workspace` first"))
}

pub fn built_driver() -> PathBuf {
    built_file(&format!("{}scoria{}", consts::DLL_PREFIX, consts::DLL_SUFFIX))
}

pub struct Sandbox {
    folder: TempDir,
    /// Whether to use the validation layers and `spirv-val`.
    pub validate: bool,
    /// How long a process may run.
    pub deadline: Duration,
}

impl Default for Sandbox {
    fn default() -> Self {
        let folder = TempDir::with_prefix("scoria-test-").expect("a temporary folder can be made");
        let sandbox = Self { folder, validate: validating(), deadline: DEADLINE };
        fs::create_dir(sandbox.work_folder()).unwrap();
        fs::create_dir(sandbox.dump_folder()).unwrap();
        if peer_vendors().is_none() {
            let line = format!("{}\n", built_driver().display());
            fs::write(sandbox.folder.path().join("scoria.icd"), line).unwrap();
        }
        sandbox
    }
}

impl Sandbox {
    /// Where its processes start. It is empty at first.
    pub fn work_folder(&self) -> PathBuf {
        self.folder.path().join("work")
    }

    /// Scoria's cache, which the first build makes.
    pub fn cache_folder(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn dump_folder(&self) -> PathBuf {
        self.folder.path().join("dump")
    }

    /// Every SPIR-V module that its processes have generated, if it validates.
    pub fn spirv_modules(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.dump_folder()).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|file| file.extension() == Some("spv".as_ref())).collect()
    }

    /// A command that sees the Vulkan devices and the CPU device, until told otherwise.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let root: &Path = self.folder.path();
        let mut command = Command::new(program);
        command
            .current_dir(self.work_folder())
            .env("OCL_ICD_VENDORS", peer_vendors().unwrap_or(root.into()))
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("VK_LAYER_SETTINGS_PATH")
            .env("XDG_CACHE_HOME", root.join("other-caches"))
            .env("XDG_RUNTIME_DIR", root)
            .env("SCORIA_CACHE_DIR", self.cache_folder())
            .env("SCORIA_DEVICES", "vulkan,cpu");
        if self.validate {
            command
                .env("SCORIA_CC_DUMP", self.dump_folder())
                .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
                .env("VK_LAYER_ENABLES", SYNCHRONISATION_CHECKS);
        }
        command
    }

    /// Runs a command, and checks the SPIR-V that it made.
    pub fn run(&self, command: &mut Command) -> Outcome {
        let run = |command: &mut Command| {
            run_to_end(command, self.deadline)
                .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()))
        };
        let outcome = run(command);
        let check = |module| run(Command::new("spirv-val").args(SPIRV_RULES).arg(module)).verdict();
        Outcome {
            invalid_spirv: self.spirv_modules().into_iter().try_for_each(check).err(),
            ..outcome
        }
    }
}
