//! What `printf` takes from the host's C library.

#[cfg(unix)]
pub use unix::{snprintf, standard_output};
#[cfg(windows)]
pub use windows::{snprintf, standard_output};

#[cfg(unix)]
mod unix {
    use std::io::{self, Write};

    pub use libc::snprintf;

    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }

    /// The C library's, so that a kernel's text keeps its place among the host's own.
    pub fn standard_output() -> impl Write {
        HostStdout
    }

    struct HostStdout;

    impl Write for HostStdout {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            // SAFETY: the bytes are readable, and the stream has a lock of its own.
            Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) })
        }

        fn flush(&mut self) -> io::Result<()> {
            // SAFETY: the stream has a lock of its own.
            match unsafe { libc::fflush(stdout) } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::{c_char, c_int};
    /// The host may use any of several C libraries, so the text goes straight to the handle.
    pub use std::io::stdout as standard_output;

    #[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
    unsafe extern "C" {
        /// The old C library that MinGW links to does not follow C99.
        #[cfg_attr(target_env = "gnu", link_name = "__mingw_snprintf")]
        pub fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    }
}
