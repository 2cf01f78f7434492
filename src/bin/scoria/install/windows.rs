//! Registration on Windows: a value in the registry, named by the library's path.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use windows_registry::{Key, LOCAL_MACHINE};

use super::Places;
use super::release::Release;

/// Loaders read no such key of the user's.
const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

pub const TO_YIELD: &str = "To undo that, run `scoria uninstall`.";
pub const TO_GET_A_LOADER: &str = "Programs need OpenCL.dll, which comes with GPU drivers.";

pub fn usual_prefix() -> Option<PathBuf> {
    std::env::var_os("ProgramFiles").map(Into::into)
}

pub fn home(prefix: &Path) -> PathBuf {
    prefix.join("Scoria")
}

pub fn create_shared_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)
}

/// It inherits its folder's access rules.
pub fn share_program(_: &Path) -> io::Result<()> {
    Ok(())
}

pub struct Registry {
    key: Key,
    home: PathBuf,
}

impl Registry {
    pub fn open(_: &Places, prefix: &Path) -> Result<Self> {
        Self::of(prefix)
    }

    fn of(prefix: &Path) -> Result<Self> {
        let key =
            LOCAL_MACHINE.create(VENDORS).context("only an administrator can register a driver")?;
        Ok(Self { key, home: home(prefix) })
    }

    pub fn register(&self, release: &Release) -> Result<()> {
        let library = release.library();
        self.key.set_u32(library.to_str().context("the prefix is not valid Unicode")?, 0)?;
        self.remove_all_but(Some(&library))
    }

    fn remove_all_but(&self, kept: Option<&Path>) -> Result<()> {
        let names: Vec<_> = self.key.values()?.map(|(name, _)| name).collect();
        let is_old = |path: &Path| path.starts_with(&self.home) && Some(path) != kept;
        let mut old = names.iter().filter(|name| is_old(name.as_ref()));
        Ok(old.try_for_each(|name| self.key.remove_value(name))?)
    }

    /// The loader needs nothing more.
    pub fn advise(&self, _: &mut Command) {}
}

pub fn unregister(prefix: &Path) -> Result<()> {
    Registry::of(prefix)?.remove_all_but(None)
}
