//! Registration on Linux: an `.icd` file, and links to the programs.
//!
//! Each file outside our own folder is written down before it is made, for `uninstall`.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Places;
use super::release::{COMMAND, COMPILER, Release};

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const ICD_FILE: &str = "scoria.icd";
/// Paths, each ended by a null.
const RECORD: &str = "installed-files";

pub const TO_YIELD: &str = "ocl-icd puts the platform with the most GPUs first, and then the most \
    CPUs. To undo that, set\nSCORIA_DEVICES=cpu for those programs, or run `scoria uninstall`.";
pub const TO_GET_A_LOADER: &str = "On Debian, programs need the package ocl-icd-libopencl1.";

fn is_root() -> bool {
    // SAFETY: the call has no precondition.
    unsafe { libc::geteuid() == 0 }
}

pub fn usual_prefix() -> Option<PathBuf> {
    if is_root() { Some("/usr/local".into()) } else { Some(std::env::home_dir()?.join(".local")) }
}

pub fn home(prefix: &Path) -> PathBuf {
    prefix.join("lib/scoria")
}

/// What it makes is open to all, however strict root's umask is.
pub fn create_shared_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(share_program)
}

pub fn share_program(file: &Path) -> io::Result<()> {
    fs::set_permissions(file, Permissions::from_mode(0o755))
}

pub struct Registry {
    prefix: PathBuf,
    vendors: PathBuf,
    /// The loader will read this folder in place of the system's, which it must therefore mirror.
    mirrors_system: bool,
}

impl Registry {
    pub fn open(places: &Places, prefix: &Path) -> Result<Self> {
        let mirrors_system = places.vendors_dir.is_none() && !is_root();
        let usual =
            if is_root() { SYSTEM_VENDORS.into() } else { prefix.join("etc/OpenCL/vendors") };
        let vendors = path::absolute(places.vendors_dir.as_ref().unwrap_or(&usual))?;
        let file = vendors.join(ICD_FILE);
        ensure!(
            !file.exists() || is_ours(&file, prefix),
            "{} registers another copy of Scoria; uninstall that one, or remove the file",
            file.display()
        );
        Ok(Self { prefix: prefix.into(), vendors, mirrors_system })
    }

    pub fn register(&self, release: &Release) -> Result<()> {
        let file = self.vendors.join(ICD_FILE);
        let line = [release.library().as_os_str().as_bytes(), b"\n"].concat();
        self.put(&file, |path| {
            fs::write(path, &line)?;
            fs::set_permissions(path, Permissions::from_mode(0o644))
        })?;

        for program in [COMMAND, COMPILER] {
            let link = self.prefix.join("bin").join(program);
            if is_free(&link) || is_ours(&link, &self.prefix) {
                self.put(&link, |path| symlink(release.folder.join(program), path))?;
            } else {
                eprintln!("scoria: {} is not ours, and stays as it is", link.display());
            }
        }

        let others = fs::read_dir(SYSTEM_VENDORS).into_iter().flatten().flatten();
        for other in others.filter(|_| self.mirrors_system) {
            let link = self.vendors.join(other.file_name());
            if is_free(&link) {
                self.put(&link, |path| symlink(other.path(), path))?;
            }
        }
        Ok(())
    }

    /// Replaces `file` in one step.
    fn put(&self, file: &Path, make: impl Fn(&Path) -> io::Result<()>) -> Result<()> {
        if !recorded(&self.prefix).iter().any(|known| known == file) {
            let record = home(&self.prefix).join(RECORD);
            let mut record = fs::File::options().append(true).create(true).open(record)?;
            record.write_all(&[file.as_os_str().as_bytes(), b"\0"].concat())?;
        }
        let folder = file.parent().expect("the file is in a folder");
        let made = create_shared_folder(folder)
            .and_then(|()| tempfile::Builder::new().make_in(folder, make))
            .and_then(|new| Ok(new.persist(file)?));
        made.with_context(|| format!("cannot write {}", file.display()))
    }

    /// Tells the user what the loader needs, and gives `command` the same.
    pub fn advise(&self, command: &mut Command) {
        if self.vendors != Path::new(SYSTEM_VENDORS) {
            let quoted = self.vendors.to_string_lossy().replace('\'', r"'\''");
            println!("For programs to find it, put this line in your shell's profile:");
            println!("  export OCL_ICD_VENDORS='{quoted}'");
        }
        command.env("OCL_ICD_VENDORS", &self.vendors);
    }
}

pub fn unregister(prefix: &Path) -> Result<()> {
    for file in recorded(prefix).iter().filter(|file| is_ours(file, prefix)) {
        fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    match fs::remove_file(home(prefix).join(RECORD)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

fn recorded(prefix: &Path) -> Vec<PathBuf> {
    let record = fs::read(home(prefix).join(RECORD)).unwrap_or_default();
    record.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into()).collect()
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// It still leads where we pointed it.
fn is_ours(file: &Path, prefix: &Path) -> bool {
    match fs::read_link(file) {
        Ok(target) => target.starts_with(home(prefix)) || target.starts_with(SYSTEM_VENDORS),
        Err(_) => {
            let is_inside =
                |line: Vec<u8>| Path::new(OsStr::from_bytes(&line)).starts_with(home(prefix));
            file.ends_with(ICD_FILE) && fs::read(file).is_ok_and(is_inside)
        }
    }
}
