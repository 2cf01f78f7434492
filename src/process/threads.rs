//! Starting threads.

use std::cell::Cell;

use crate::{Result, error};

thread_local!(static IS_OURS: Cell<bool> = const { Cell::new(false) });

/// Starts a thread that may call the application, with the stack that C programs expect.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    let body = || {
        IS_OURS.set(true);
        body();
    };
    let builder = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
    let thread = without_signals(|| builder.spawn(body));
    thread.map(drop).map_err(|cause| error!(OutOfHostMemory, "cannot start a thread: {cause}"))
}

/// Whether [`spawn`] started this thread.
pub fn is_our_thread() -> bool {
    IS_OURS.get()
}

/// Threads that `start` makes will take none of the signals that are sent to the process. The host
/// may block a signal in all threads that it knows of, to read it with `sigwait`.
#[cfg(unix)]
pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};

    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is valid.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
        }
    }
    // SAFETY: zeros are a valid set, and both sets outlive the calls.
    let _restore = unsafe {
        let (mut blocked, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        // These concern the thread itself, and the host may have a handler or a profiler for them.
        for signal in [SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        Restore(before)
    };
    start()
}

#[cfg(windows)]
pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    start()
}

/// The stack of a thread that C code starts without asking for a size.
#[cfg(unix)]
pub fn usual_stack_bytes() -> u64 {
    let mut bytes = 0;
    // SAFETY: the attributes are set up before they are read, and own nothing.
    unsafe {
        let mut attributes = std::mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_getstacksize(&attributes, &mut bytes);
    }
    bytes as u64
}

#[cfg(windows)]
pub fn usual_stack_bytes() -> u64 {
    1 << 20
}
