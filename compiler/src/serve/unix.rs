//! What the server needs from the operating system.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::parent_id;
use std::sync::LazyLock;
use std::time::Duration;

/// Closes the descriptors that leaked in from the host, and leaves no core file on a crash.
pub fn detach_from_host() {
    // SAFETY: this runs before the process opens anything, so nothing owns those descriptors.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
}

/// Takes standard output for replies. Whatever else is printed goes to standard error.
pub fn take_standard_output() -> io::Result<File> {
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors stay open.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(output.into())
}

/// Whether there was something to read on standard input within the time.
pub fn wait_for_request(time: Duration) -> bool {
    poll_input(libc::POLLIN, time)
}

/// Whether the host hung up or ended within the time. A fork of it may keep its socket open.
pub fn wait_for_hang_up(time: Duration) -> bool {
    static HOST: LazyLock<u32> = LazyLock::new(parent_id);
    *HOST != parent_id() || poll_input(libc::POLLRDHUP, time)
}

fn poll_input(events: libc::c_short, time: Duration) -> bool {
    let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events, revents: 0 };
    // SAFETY: the list has the one entry that its count says.
    unsafe { libc::poll(&mut input, 1, time.as_millis() as i32) > 0 }
}

pub fn resident_bytes() -> Option<u64> {
    let pages: u64 =
        fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: the call has no precondition.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

/// Skips LLVM's destructors, which would pull its data from under a busy thread.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: the call has no precondition.
    unsafe { libc::_exit(status) }
}
