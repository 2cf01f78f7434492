//! Stands in for a child process on Unix: passes signals on to it, and ends as it ended.
//!
//! Signals are blocked and waited for, not handled, so the child inherits which are ignored.

use std::io;
use std::mem::zeroed;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::null_mut;

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, sigset_t};

const AWAITED: [i32; 8] = [SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

pub struct Relay {
    awaited: sigset_t,
    blocked_before: sigset_t,
}

impl Relay {
    /// From here on, signals are kept for the child. The process must have one thread.
    pub fn begin() -> Self {
        // SAFETY: a signal set is plain data, and each pointer is to a local one.
        unsafe {
            let (mut awaited, mut blocked_before) = (zeroed(), zeroed());
            libc::sigemptyset(&mut awaited);
            for signal in AWAITED {
                libc::sigaddset(&mut awaited, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut blocked_before);
            // Were it ignored, the child's status would be thrown away.
            libc::signal(SIGCHLD, libc::SIG_DFL);
            Self { awaited, blocked_before }
        }
    }

    pub fn run(&self, command: &mut Command) -> io::Result<ExitStatus> {
        let blocked_before = self.blocked_before;
        // SAFETY: both are system calls, which may be made between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::sigprocmask(libc::SIG_SETMASK, &blocked_before, null_mut());
                // SIGKILL cannot be passed on in any other way.
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            })
        };
        let mut child = command.spawn()?;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            // SAFETY: `origin` is plain data, and the child is not yet reaped, so the id is its own.
            unsafe {
                let mut origin: libc::siginfo_t = zeroed();
                let signal = libc::sigwaitinfo(&self.awaited, &mut origin);
                // The terminal sends its keys to the child as well.
                let typed = origin.si_code == libc::SI_KERNEL && matches!(signal, SIGINT | SIGQUIT);
                if signal > 0 && signal != SIGCHLD && !typed {
                    libc::kill(child.id().cast_signed(), signal);
                }
            }
        }
    }
}

pub fn end_as(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8));
    };
    // SAFETY: these calls only end this process, with no core file to replace the child's.
    unsafe {
        let mut none = zeroed();
        libc::sigemptyset(&mut none);
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_SETMASK, &none, null_mut());
    }
    ExitCode::from(128 + signal as u8)
}
