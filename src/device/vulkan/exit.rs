//! The exit of the process. A driver can crash if its own exit handlers run beside its busy threads,
//! or if it is called after them, as it is when the application's destructors release their objects.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::timeline::Timeline;

/// A kernel that never ends holds the exit up for this long.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static TIMELINES: Mutex<Vec<Weak<Timeline>>> = Mutex::new(Vec::new());

/// A forked child inherits the handler, but not the driver's threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

static IN_DRIVER: RwLock<()> = RwLock::new(());

/// Holds the exit back, for a thread of ours that the application knows nothing of.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    IN_DRIVER.read_recursive()
}

/// From then on, no object may be dropped.
pub fn is_exiting() -> bool {
    HAS_BEGUN.load(Ordering::Relaxed)
}

/// Handlers run latest first, so this one runs before those of the driver that was just opened.
pub fn wait_at_exit(timeline: &Arc<Timeline>) {
    let mut timelines = TIMELINES.lock();
    let process = std::process::id();
    let inherited = OWNER.swap(process, Ordering::Relaxed) != process;
    timelines.retain(|timeline| !inherited && timeline.strong_count() > 0);
    timelines.push(Arc::downgrade(timeline));
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(on_exit) };
}

/// A late compilation registers LLVM's exit handlers after ours, so they would run first. Only the
/// destructors of the exiting thread's variables come before them.
pub fn wait_at_thread_end() {
    struct Waiter;
    impl Drop for Waiter {
        fn drop(&mut self) {
            wait_for_all();
        }
    }
    thread_local!(static WAITER: Waiter = const { Waiter });
    // This fails only on a thread that is already ending.
    _ = WAITER.try_with(|_| ());
}

extern "C" fn on_exit() {
    // Windows has ended all other threads by now, whatever they held.
    let _alone = (cfg!(unix) && is_owner()).then(|| {
        wait_for_all();
        IN_DRIVER.try_write_for(LONGEST_WAIT)
    });
    HAS_BEGUN.store(true, Ordering::Relaxed);
}

fn is_owner() -> bool {
    OWNER.load(Ordering::Relaxed) == std::process::id()
}

fn wait_for_all() {
    if is_owner() {
        let timelines: Vec<_> = TIMELINES.lock().iter().filter_map(Weak::upgrade).collect();
        for timeline in timelines.iter().filter(|open| open.complete() < open.submitted()) {
            _ = timeline.block(LONGEST_WAIT);
        }
    }
}
