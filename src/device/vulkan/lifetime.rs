//! The exit of the process. A driver can crash if its exit handlers run beside its busy threads, or
//! if it is called after them, as it is when the application's destructors release their objects.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::timeline::Timeline;
use crate::process::PerProcess;
use crate::process::sync::Mutex;

/// A kernel that never ends holds the exit up for this long.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static STATE: PerProcess<State> = PerProcess::new();

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

thread_local! {
    static RUNS_THE_EXIT: Cell<bool> = const { Cell::new(false) };
    /// A signal handler may exit in the middle of a visit.
    static OWN_VISITS: Cell<u32> = const { Cell::new(0) };
}

#[derive(Default)]
struct State {
    timelines: Mutex<Vec<Weak<Timeline>>>,
    visitors: AtomicU32,
}

pub struct Visit(&'static AtomicU32);

/// For a thread that is about to call the driver: the exit waits for it. It must then make sure
/// that the exit has not begun.
pub fn visit() -> Visit {
    OWN_VISITS.set(OWN_VISITS.get() + 1);
    let visitors = &STATE.get().visitors;
    visitors.fetch_add(1, Ordering::SeqCst);
    Visit(visitors)
}

impl Drop for Visit {
    fn drop(&mut self) {
        OWN_VISITS.set(OWN_VISITS.get() - 1);
        self.0.fetch_sub(1, Ordering::Release);
    }
}

/// From then on, no object may be dropped.
pub fn is_exiting() -> bool {
    HAS_BEGUN.load(Ordering::SeqCst)
}

/// The exit has begun, and this thread must stay out of the driver. Even one that `outlives_exit`
/// cannot work beside its exit handlers.
pub fn is_shut_out(outlives_exit: bool) -> bool {
    is_exiting() && !(outlives_exit && RUNS_THE_EXIT.get())
}

/// Handlers run latest first, so this one runs before those of a driver that has just started.
pub fn watch_for_exit() {
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(on_exit) };
    super::fork::watch();
}

pub fn wait_at_exit(timeline: &Arc<Timeline>) {
    let mut timelines = STATE.get().timelines.lock();
    timelines.retain(|timeline| timeline.strong_count() > 0);
    timelines.push(Arc::downgrade(timeline));
    watch_for_exit();
}

/// A late compilation registers LLVM's exit handlers after ours, so they would run first. Only the
/// destructors of the exiting thread's variables come before them.
pub fn wait_at_thread_end() {
    struct Waiter;
    impl Drop for Waiter {
        fn drop(&mut self) {
            wait_for_devices(Instant::now() + LONGEST_WAIT);
        }
    }
    thread_local!(static WAITER: Waiter = const { Waiter });
    // This fails only on a thread that is already ending.
    _ = WAITER.try_with(|_| ());
}

extern "C" fn on_exit() {
    RUNS_THE_EXIT.set(true);
    // Windows has ended all other threads by now, whatever they held.
    if is_exiting() || cfg!(windows) {
        return HAS_BEGUN.store(true, Ordering::SeqCst);
    }
    // Work in flight may finish first, and then what other threads have added to it.
    let deadline = Instant::now() + LONGEST_WAIT;
    wait_for_devices(deadline);
    HAS_BEGUN.store(true, Ordering::SeqCst);
    let (start, visitors) = (Instant::now(), &STATE.get().visitors);
    while visitors.load(Ordering::SeqCst) > OWN_VISITS.get() && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_micros(200));
    }
    wait_for_devices(deadline);
}

fn wait_for_devices(deadline: Instant) {
    let timelines: Vec<_> = STATE.get().timelines.lock().iter().filter_map(Weak::upgrade).collect();
    for timeline in timelines.iter().filter(|open| open.complete() < open.submitted()) {
        _ = timeline.block(deadline.saturating_duration_since(Instant::now()));
    }
}
