//! The three files of one build, which must stay together.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The library comes first. Windows keeps it while a program uses it, and the rest then stay too.
const FILES: [&str; 3] = if cfg!(windows) {
    ["scoria.dll", "scoria-cc.exe", "scoria.exe"]
} else {
    ["libscoria.so", "scoria-cc", "scoria"]
};
pub const COMMAND: &str = FILES[2];
#[cfg(unix)]
pub const COMPILER: &str = FILES[1];

/// An installed folder's name is this, and a hash of its files.
const FOLDER_PREFIX: &str = "release-";

pub struct Release {
    pub folder: PathBuf,
}

/// The driver beside this program.
pub fn own_library() -> Result<PathBuf> {
    let library = Release::own()?.library();
    ensure!(
        library.exists(),
        "the driver is missing: {}\nCargo installs all of Scoria with `cargo install --git URL scoria`",
        library.display()
    );
    Ok(library)
}

impl Release {
    pub fn own() -> Result<Self> {
        let mut folder = std::env::current_exe()?;
        folder.pop();
        Ok(Self { folder })
    }

    pub fn all_in(home: &Path) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(home).into_iter().flatten().flatten();
        let ours =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX));
        ours.map(|entry| Self { folder: entry.path() })
    }

    pub fn library(&self) -> PathBuf {
        self.folder.join(FILES[0])
    }

    /// A file that is there already, and whole, is left alone.
    pub fn copy_into(&self, home: &Path) -> Result<Self> {
        own_library()?;
        let hashes = FILES.map(|name| hash(&self.folder.join(name)));
        let hashes = hashes.into_iter().collect::<Result<Vec<_>>>()?;
        let all: Vec<u8> = hashes.iter().flat_map(|hash| *hash.as_bytes()).collect();
        let folder = home.join(format!("{FOLDER_PREFIX}{:.12}", blake3::hash(&all).to_hex()));
        let failed = || format!("cannot write to {}", folder.display());
        super::system::create_shared_folder(&folder).with_context(failed)?;
        for (name, wanted) in FILES.into_iter().zip(hashes) {
            let file = folder.join(name);
            if hash(&file).ok() != Some(wanted) {
                let copy = tempfile::NamedTempFile::new_in(&folder).with_context(failed)?;
                let copy = copy.into_temp_path();
                fs::copy(self.folder.join(name), &copy).with_context(failed)?;
                super::system::share_program(&copy)?;
                copy.persist(file).with_context(failed)?;
            }
        }
        Ok(Self { folder })
    }

    /// Leaves any file that is not ours.
    pub fn remove_or_warn(&self) {
        let mut files =
            FILES.iter().map(|name| self.folder.join(name)).filter(|file| file.exists());
        let removed =
            files.try_for_each(fs::remove_file).and_then(|()| fs::remove_dir(&self.folder));
        if let Err(error) = removed {
            eprintln!("scoria: {} stays: {error}", self.folder.display());
        }
    }
}

fn hash(file: &Path) -> Result<blake3::Hash> {
    let read = |file| Ok(blake3::Hasher::new().update_reader(file)?.finalize());
    File::open(file).and_then(read).with_context(|| format!("cannot read {}", file.display()))
}
