//! What the server needs from Windows.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::System::Diagnostics::Debug::{SEM_NOGPFAULTERRORBOX, SetErrorMode};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// A crash opens no dialogue.
pub fn detach_from_host() {
    // SAFETY: the call has no precondition.
    unsafe { SetErrorMode(SEM_NOGPFAULTERRORBOX) };
}

/// Takes standard output for replies. Whatever else LLVM prints goes to standard error.
pub fn take_standard_output() -> io::Result<File> {
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: both descriptors stay open.
    if unsafe { libc::dup2(2, 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(output.into())
}

/// A pipe cannot be waited for with a limit, so the process stays for as long as its host.
pub fn wait_for_request(_: Duration) -> bool {
    true
}

/// Whether the other end of standard input has closed, after a wait of this long. The look waits
/// for any read that is under way, and that read sees the end for itself.
pub fn wait_for_hang_up(time: Duration) -> bool {
    std::thread::sleep(time);
    let input = io::stdin().as_raw_handle();
    // SAFETY: the handle stays open, and nothing is asked for.
    unsafe { PeekNamedPipe(input, null_mut(), 0, null_mut(), null_mut(), null_mut()) == 0 }
}

pub fn resident_bytes() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: `counters` has the size that is stated.
    let is_known =
        unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) } != 0;
    is_known.then_some(counters.WorkingSetSize as u64)
}

/// Skips LLVM's destructors, which would pull its data from under a busy thread.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: the call has no precondition.
    unsafe { TerminateProcess(GetCurrentProcess(), status.cast_unsigned()) };
    std::process::abort()
}
