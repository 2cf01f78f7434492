//! A private thread pool, and loops spread over it.
//!
//! The thread that starts a loop works on it too, and never waits for a helper that has not
//! arrived. Each thread begins with the same share of the range every time, so that its cache
//! stays useful from one loop to the next, and then takes what is left of the others' shares.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::process::without_signals;

/// The stack of each pool thread.
pub const STACK_BYTES: usize = 16 << 20;

/// Work that is over sooner than this is not worth waking another thread for.
const WAKE_TIME: Duration = Duration::from_micros(12);

/// What each further thread costs a loop. With n threads, it takes `work / n + n * HELPER_TIME`.
const HELPER_TIME: Duration = Duration::from_micros(1);

/// How long to spin for something that another thread is about to finish.
const SPIN_TIME: Duration = Duration::from_micros(100);

/// More chunks even out the threads' loads; fewer cost less to claim.
const CHUNKS_PER_THREAD: u64 = 32;

pub struct Workers {
    threads: usize,
    /// `None` when the system refused the threads: callers then do all the work themselves.
    pool: OnceLock<Option<ThreadPool>>,
}

struct Loop<F> {
    body: F,
    shares: Box<[Share]>,
    chunk: u64,
    unfinished: AtomicU64,
    starter: Thread,
}

/// On a cache line of its own, as each is written by a different thread.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Workers {
    /// The threads start at first need.
    pub fn new(threads: usize) -> Self {
        Self { threads, pool: OnceLock::new() }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder =
                ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES);
            builder.thread_name(|index| format!("scoria-{index}")).build().ok()
        };
        self.pool.get_or_init(|| without_signals(start)).as_ref()
    }

    /// Runs `task` on a pool thread. False if there is none.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) -> bool {
        self.pool().map(|pool| pool.spawn(task)).is_some()
    }

    /// Calls `body` on ranges that together cover `0..count`, and returns when all calls have.
    /// No range is shorter than `grain`, but for the last of a share.
    ///
    /// `expected` is how long one thread would take. The result is a better guess, if there is one.
    pub fn spread(
        &self,
        count: u64,
        grain: u64,
        mut expected: Duration,
        body: impl Fn(Range<u64>) + Send + Sync + 'static,
    ) -> Option<Duration> {
        let most_threads = (self.threads as u64).min(count / grain);
        if most_threads <= 1 {
            body(0..count);
            return None;
        }
        let chunk = (count / (most_threads * CHUNKS_PER_THREAD)).max(grain);
        let whole = |time: Duration, done: u64| {
            Duration::try_from_secs_f64(time.as_secs_f64() * count as f64 / done as f64).ok()
        };

        let mut first = 0;
        if expected < WAKE_TIME {
            let (start, mut time) = (Instant::now(), Duration::ZERO);
            while time < WAKE_TIME {
                // Growing steps keep the clock's cost small beside the work.
                let end = count.min(4 * first + chunk);
                body(first..end);
                (first, time) = (end, start.elapsed());
                if first == count {
                    return Some(time);
                }
            }
            expected = whole(time, first).unwrap_or(Duration::MAX);
        }

        let threads = (expected.div_duration_f64(HELPER_TIME).sqrt() as u64).clamp(2, most_threads);
        let chunk = (count / (threads * CHUNKS_PER_THREAD)).max(grain);
        let bound = |share| {
            first + (u128::from(count - first) * u128::from(share) / u128::from(threads)) as u64
        };
        let shares = (0..threads)
            .map(|share| Share { next: bound(share).into(), end: bound(share + 1) })
            .collect();
        let unfinished = AtomicU64::new(count - first);
        let work =
            Arc::new(Loop { body, shares, chunk, unfinished, starter: std::thread::current() });
        for _ in 1..threads {
            let work = work.clone();
            self.spawn(move || {
                if work.report(work.take_part()) {
                    work.starter.unpark();
                }
            });
        }
        let start = Instant::now();
        let done = work.take_part();
        let time = start.elapsed();
        work.report(done);
        let is_finished = || work.unfinished.load(Ordering::Acquire) == 0;
        while !spin_until(is_finished) {
            std::thread::park();
        }
        whole(time, done)
    }
}

impl<F: Fn(Range<u64>)> Loop<F> {
    /// Works until no chunk is left to claim. Gives how much this thread did.
    fn take_part(&self) -> u64 {
        let own = rayon::current_thread_index().unwrap_or(usize::MAX) % self.shares.len();
        let mut done = 0;
        for share in self.shares[own..].iter().chain(&self.shares[..own]) {
            while share.next.load(Ordering::Relaxed) < share.end {
                let start = share.next.fetch_add(self.chunk, Ordering::Relaxed);
                if start < share.end {
                    let end = share.end.min(start + self.chunk);
                    (self.body)(start..end);
                    done += end - start;
                }
            }
        }
        done
    }

    /// True if that finishes the loop.
    fn report(&self, done: u64) -> bool {
        done > 0 && self.unfinished.fetch_sub(done, Ordering::AcqRel) == done
    }
}

/// Waits briefly without sleeping. False if `condition` still does not hold.
pub fn spin_until(condition: impl Fn() -> bool) -> bool {
    if condition() {
        return true;
    }
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME {
        // Yielding lets the awaited thread run when the cores are oversubscribed.
        std::thread::yield_now();
        if condition() {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_visits_each_index_once() {
        let workers = Workers::new(3);
        for expected in [Duration::ZERO, WAKE_TIME, Duration::MAX] {
            for (count, grain) in [(1, 1), (2, 1), (7, 3), (1000, 1), (100_003, 64)] {
                let visits: Arc<Vec<_>> = Arc::new((0..count).map(|_| AtomicU64::new(0)).collect());
                let counted = visits.clone();
                workers.spread(count, grain, expected, move |range| {
                    range.for_each(|index| {
                        _ = counted[index as usize].fetch_add(1, Ordering::Relaxed)
                    });
                });
                assert!(
                    visits.iter().all(|visits| visits.load(Ordering::Relaxed) == 1),
                    "{count} by {grain}"
                );
            }
        }
    }
}
