//! State that a forked child must not inherit.
//!
//! The child has none of its parent's other threads, and their locks stay held for good. So it
//! leaves such state untouched, and makes its own.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// To be called once, before any other thread is in the driver.
pub fn count_forks() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the handler only counts, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// How many forks lie between the process that loaded the driver and this one.
#[inline]
fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

/// A value that starts afresh in each process. Those of earlier processes are never dropped.
pub struct PerProcess<T> {
    latest: AtomicPtr<Node<T>>,
    _owned: PhantomData<T>,
}

struct Node<T> {
    value: T,
    generation: u32,
    earlier: *mut Node<T>,
}

impl<T: Default + Send> PerProcess<T> {
    pub const fn new() -> Self {
        Self { latest: AtomicPtr::new(null_mut()), _owned: PhantomData }
    }

    #[inline]
    pub fn get(&self) -> &T {
        let latest = self.latest.load(Ordering::Acquire);
        // SAFETY: a node that has been stored lives as long as `self`.
        match unsafe { latest.as_ref() } {
            Some(node) if node.generation == generation() => &node.value,
            _ => self.make(latest),
        }
    }

    /// The values of the processes that this one descends from, as they were at each fork.
    pub fn inherited(&self) -> impl Iterator<Item = &T> {
        // SAFETY: as in `get`.
        let node = |pointer: *mut Node<T>| unsafe { pointer.as_ref() };
        std::iter::successors(node(self.latest.load(Ordering::Acquire)), move |it| node(it.earlier))
            .filter(|node| node.generation != generation())
            .map(|node| &node.value)
    }

    #[cold]
    fn make(&self, earlier: *mut Node<T>) -> &T {
        let node = Node { value: T::default(), generation: generation(), earlier };
        let node = Box::into_raw(Box::new(node));
        if self.latest.compare_exchange(earlier, node, Ordering::AcqRel, Ordering::Acquire).is_err()
        {
            // SAFETY: another thread came first, so this node was never shared.
            drop(unsafe { Box::from_raw(node) });
        }
        self.get()
    }
}

impl<T: Default + Send> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let latest = *self.latest.get_mut();
        // SAFETY: the node came from a box, and nothing borrows it any more.
        unsafe {
            if latest.as_ref().is_some_and(|node| node.generation == generation()) {
                drop(Box::from_raw(latest));
            }
        }
    }
}
