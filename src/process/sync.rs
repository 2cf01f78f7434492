//! The standard library's locks, without poisoning: a caught panic fails one call, not all later ones.
//!
//! They keep no state outside themselves. `parking_lot` has one table of all waiting threads, which
//! a fork leaves pointing into the stacks of threads that are gone.

use std::sync::atomic::{AtomicU32, Ordering};
pub use std::sync::{MutexGuard, RwLockReadGuard, RwLockWriteGuard};
use std::sync::{PoisonError, TryLockError};
use std::time::Duration;

#[derive(Default)]
pub struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

#[derive(Default)]
pub struct RwLock<T>(std::sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Condvar {
    inner: std::sync::Condvar,
    /// With none, a notification needs no system call.
    waiters: AtomicU32,
}

impl Condvar {
    /// The caller holds the lock that waiters use.
    #[inline]
    pub fn notify_all(&self) {
        if self.waiters.load(Ordering::Relaxed) > 0 {
            self.inner.notify_all();
        }
    }

    pub fn wait_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        condition: impl FnMut(&mut T) -> bool,
    ) -> MutexGuard<'a, T> {
        self.wait_at_most(Duration::MAX, guard, condition)
    }

    pub fn wait_at_most<'a, T>(
        &self,
        limit: Duration,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> MutexGuard<'a, T> {
        self.waiters.fetch_add(1, Ordering::Relaxed);
        let mut timed_out = false;
        // The wait of a poisoned lock returns at each notification.
        while !timed_out && condition(&mut guard) {
            let waited = self.inner.wait_timeout_while(guard, limit, &mut condition);
            let (held, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
            (guard, timed_out) = (held, outcome.timed_out());
        }
        self.waiters.fetch_sub(1, Ordering::Relaxed);
        guard
    }
}
