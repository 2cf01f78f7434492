//! Living in another program's process, which may fork, handle signals and set its own
//! floating-point mode.

mod float_mode;
mod fork;
pub mod sync;
mod threads;

pub use float_mode::DefaultFloatMode;
pub use fork::{PerProcess, count_forks};
pub(crate) use threads::{is_our_thread, spawn, usual_stack_bytes, without_signals};

/// Prints a line on standard error, which may be closed. It takes no lock that a fork could inherit.
pub(crate) fn complain(message: &str) {
    _ = std::io::Write::write_all(&mut StandardError, format!("scoria: {message}\n").as_bytes());
}

pub(crate) struct StandardError;

impl std::io::Write for StandardError {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        // SAFETY: the bytes are readable.
        let written = unsafe { libc::write(2, bytes.as_ptr().cast(), bytes.len() as _) };
        usize::try_from(written).map_err(|_| std::io::Error::last_os_error())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
