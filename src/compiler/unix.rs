//! Finding and reaching the compiler on Unix.

use std::ffi::{CStr, OsStr};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Unlike a pipe, it never raises SIGPIPE: the standard library sends with `MSG_NOSIGNAL`.
pub type Socket = std::os::unix::net::UnixStream;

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

/// Makes a socket the command's standard input and output, and returns its other end.
pub fn connect(command: &mut Command) -> io::Result<Socket> {
    let (ours, theirs) = Socket::pair()?;
    command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs.try_clone()?));
    // The process gets no Ctrl-C that is meant for the host, and keeps no folder busy.
    command.process_group(0).current_dir("/");
    // A clone is numbered from 3, so it cannot take the place of a standard stream that is closed.
    ours.try_clone()
}
