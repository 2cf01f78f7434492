//! Finding and reaching the compiler on Windows.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW,
    GetModuleHandleExW,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

const LONGEST_PATH: usize = 1 << 15;

/// The file that holds this code. It stays loaded from now on, as threads and handles outlive the
/// loader.
pub fn library_path() -> io::Result<PathBuf> {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let (mut module, mut name) = (std::ptr::null_mut(), vec![0; LONGEST_PATH]);
    // SAFETY: the address is only looked up, and `name` has the room that is stated.
    let length = unsafe {
        match GetModuleHandleExW(flags, library_path as *const u16, &mut module) {
            0 => 0,
            _ => GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH as u32),
        }
    };
    if length == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(OsString::from_wide(&name[..length as usize]).into())
}

/// An open file has no other name here. An installation that is in use is left in place instead.
pub fn path_of_open(_: &File) -> Option<PathBuf> {
    None
}

/// The compiler's standard input and output. A pipe has no time limit, so a thread reads it.
pub struct Link {
    input: ChildStdin,
    chunks: Receiver<Vec<u8>>,
    unread: Cursor<Vec<u8>>,
}

impl Link {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // System libraries do not load without it.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).creation_flags(CREATE_NO_WINDOW);
        let mut child = command.spawn()?;
        let (input, mut output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, chunks) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut chunk)
                && sender.send(chunk[..length].to_vec()).is_ok()
            {}
        })?;
        Ok((child, Self { input, chunks, unread: Cursor::default() }))
    }

    pub fn read(&mut self, buffer: &mut [u8], limit: Duration) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = match self.chunks.recv_timeout(limit) {
                Ok(chunk) => Cursor::new(chunk),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => Cursor::default(),
            };
        }
        self.unread.read(buffer)
    }

    /// The compiler reads a whole request before it does anything that could take long.
    pub fn write(&mut self, buffer: &[u8], _limit: Duration) -> io::Result<usize> {
        self.input.write(buffer)
    }
}
