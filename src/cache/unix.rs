//! Files that only their user can touch, on Unix.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a plain file of at most `limit` bytes that no other user can have written.
pub fn open(path: &Path, limit: u64) -> io::Result<File> {
    // Without O_NONBLOCK, a FIFO in the file's place would hang the call.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    // SAFETY: `geteuid` has no preconditions.
    let ours = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0;
    if ours && metadata.is_file() && metadata.len() <= limit {
        Ok(file)
    } else {
        Err(io::ErrorKind::PermissionDenied.into())
    }
}

/// Writing past this size would raise SIGXFSZ in the host.
pub fn largest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
