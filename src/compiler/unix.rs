//! Finding and reaching the compiler on Unix.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

/// The file that holds this code, with links resolved.
pub fn library_path() -> io::Result<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `info` is valid for writing, and the address is only looked up.
    if unsafe { libc::dladdr(library_path as *const libc::c_void, info.as_mut_ptr()) } == 0 {
        return Err(io::ErrorKind::NotFound.into());
    }
    // SAFETY: `dladdr` succeeded, so `info` holds a name that lives as long as this code.
    let name = unsafe { CStr::from_ptr(info.assume_init().dli_fname) };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize()
}

/// A name that reaches the file even when it has been replaced or removed.
pub fn path_of_open(file: &File) -> Option<PathBuf> {
    Some(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
}

/// The compiler's standard input and output. Unlike a pipe, a socket never raises SIGPIPE: the
/// standard library sends with `MSG_NOSIGNAL`.
pub struct Link(UnixStream);

impl Link {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let (ours, theirs) = UnixStream::pair()?;
        command
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs.try_clone()?));
        // The process gets no Ctrl-C that is meant for the host, and keeps no folder busy.
        command.arg0("scoria-cc").process_group(0).current_dir("/");
        // A clone is numbered from 3, so it cannot take the place of a standard stream that is closed.
        let link = Self(ours.try_clone()?);
        Ok((command.spawn()?, link))
    }

    pub fn read(&mut self, buffer: &mut [u8], limit: Duration) -> io::Result<usize> {
        self.0.set_read_timeout(Some(limit))?;
        self.0.read(buffer)
    }

    pub fn write(&mut self, buffer: &[u8], limit: Duration) -> io::Result<usize> {
        self.0.set_write_timeout(Some(limit))?;
        self.0.write(buffer)
    }
}
