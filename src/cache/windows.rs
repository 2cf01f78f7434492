//! The cache's files on Windows. They inherit their folder's access rules, and the default folder,
//! in the user's profile, is private.

use std::fs::{self, File};
use std::io;
use std::path::Path;

pub fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Opens a file of at most `limit` bytes.
pub fn open(path: &Path, limit: u64) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.len() <= limit { Ok(file) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

pub fn largest_file() -> u64 {
    u64::MAX
}
