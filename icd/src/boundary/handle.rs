//! The pointers by which applications know objects.
//!
//! Each type of object has a pool of slots that is never freed. A pointer is looked up by its
//! address alone, so one that is null, foreign, of another type or released is an error code. So is
//! one from before a fork, as each process has pools of its own.

use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use opencl_sys::cl_icd::cl_icd_dispatch;
use scoria_cl::context::Context;
use scoria_cl::device::vulkan::is_exiting;
use scoria_cl::process::PerProcess;
use scoria_cl::process::sync::Mutex;
use scoria_cl::{Code, Error, Result};

use crate::api::table;

/// What a loader with a table of its own wants in every object.
static DISPATCH_DATA: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// The slots in a pool's first chunk. Each further chunk is twice as large.
const FIRST_CHUNK: usize = 16;
/// A released handle stays invalid until at least this many more of its type are released.
const QUARANTINE: usize = 1024;

/// Something that applications hold handles to.
pub trait Object: Send + Sync + Sized + 'static {
    /// What messages call it.
    const NAME: &str;
    /// The error for a handle that is not one of these.
    const INVALID: Code;
    /// A forked child may use its parent's.
    const OUTLIVES_FORK: bool = false;

    fn pool() -> &'static Pool<Self>;

    /// The context whose callback hears of errors in calls on this object.
    fn context(&self) -> Option<&Arc<Context>>;
}

#[repr(C)]
struct Slot<T> {
    /// The loader reads these two, so they come first and stay in a free slot.
    dispatch: &'static cl_icd_dispatch,
    dispatch_data: AtomicPtr<c_void>,
    /// The `Handle`s and the application's references. `value` is present unless this is 0.
    holders: AtomicU32,
    application_references: AtomicU32,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the value is shared only while it has holders, and changed only while it has none.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

pub type Pool<T> = PerProcess<Slots<T>>;

pub struct Slots<T: 'static> {
    chunks: [OnceLock<&'static [Slot<T>]>; 28],
    vacant: Mutex<Vacant<T>>,
}

struct Vacant<T: 'static> {
    chunks_made: usize,
    never_used: &'static [Slot<T>],
    /// Oldest first.
    released: VecDeque<&'static Slot<T>>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        let vacant = Vacant { chunks_made: 0, never_used: &[], released: VecDeque::new() };
        Self { chunks: Default::default(), vacant: Mutex::new(vacant) }
    }
}

impl<T: Object> Slots<T> {
    fn take_slot(&self) -> &'static Slot<T> {
        let mut vacant = self.vacant.lock();
        if vacant.never_used.is_empty() {
            if vacant.released.len() > QUARANTINE {
                return vacant.released.pop_front().expect("the list is not empty");
            }
            let slots = (0..FIRST_CHUNK << vacant.chunks_made).map(|_| Slot {
                dispatch: &table().dispatch,
                dispatch_data: AtomicPtr::default(),
                holders: AtomicU32::new(0),
                application_references: AtomicU32::new(0),
                value: UnsafeCell::new(MaybeUninit::uninit()),
            });
            vacant.never_used =
                self.chunks[vacant.chunks_made].get_or_init(|| Vec::leak(slots.collect()));
            vacant.chunks_made += 1;
        }
        vacant.never_used.split_off_first().expect("the chunk is not empty")
    }

    fn slot_at(&self, address: usize) -> Option<&'static Slot<T>> {
        self.chunks.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = address.wrapping_sub(chunk.as_ptr().addr());
            let size = size_of::<Slot<T>>();
            chunk.get(offset / size).filter(|_| offset.is_multiple_of(size))
        })
    }
}

/// Keeps an object and its handle valid, like an `Arc`. The application's own references are
/// counted apart, by [`retain`](Self::retain) and [`release`](Self::release).
pub struct Handle<T: Object>(&'static Slot<T>);

impl<T: Object> Handle<T> {
    /// The application has no reference yet: an entry point gives it one by returning the handle.
    pub fn new(value: T) -> Self {
        let slot = T::pool().get().take_slot();
        // SAFETY: the slot has no holders, so nothing else can reach its value.
        unsafe { (*slot.value.get()).write(value) };
        slot.holders.store(1, Ordering::Release);
        Self(slot)
    }

    pub fn lookup(raw: *mut c_void) -> Result<Self> {
        let hold = |holders: u32| holders.checked_add(1).filter(|_| holders > 0);
        let slot =
            T::pool().get().slot_at(raw.addr()).map_or_else(|| Self::lookup_afar(raw), Ok)?;
        let held = slot.holders.try_update(Ordering::Acquire, Ordering::Relaxed, hold);
        held.map(|_| Self(slot)).map_err(|_| Self::released(raw))
    }

    #[cold]
    fn lookup_afar(raw: *mut c_void) -> Result<&'static Slot<T>> {
        let message = match Self::inherited(raw) {
            Some(slot) if T::OUTLIVES_FORK => return Ok(slot),
            Some(_) => format!("the {} {raw:p} was made before this process was forked", T::NAME),
            None => format!("{raw:p} is no {}", T::NAME),
        };
        Err(Error::new(T::INVALID, message))
    }

    fn inherited(raw: *mut c_void) -> Option<&'static Slot<T>> {
        T::pool().inherited().find_map(|slots| slots.slot_at(raw.addr()))
    }

    /// For every handle that is given out from now on.
    pub fn set_dispatch_data(&self, data: *mut c_void) {
        DISPATCH_DATA.store(data, Ordering::Relaxed);
        self.raw();
    }

    /// The pointer that the application knows.
    pub fn raw(&self) -> *mut c_void {
        // A loader that was unloaded has freed its table, and devices outlive that.
        let data = DISPATCH_DATA.load(Ordering::Relaxed);
        if self.0.dispatch_data.load(Ordering::Relaxed) != data {
            self.0.dispatch_data.store(data, Ordering::Relaxed);
        }
        std::ptr::from_ref(self.0).cast_mut().cast()
    }

    /// Makes this one of the application's references.
    pub fn publish(self) -> *mut c_void {
        self.0.application_references.fetch_add(1, Ordering::Relaxed);
        std::mem::ManuallyDrop::new(self).raw()
    }

    /// The entry point `clRetain*`.
    pub fn retain(self) -> Result<()> {
        self.publish();
        Ok(())
    }

    /// The entry point `clRelease*`.
    pub fn release(raw: *mut c_void) -> Result<()> {
        Self::release_and_keep(raw).map(drop)
    }

    /// The destructors of a forked child release what it inherited. That succeeds, and gives `None`.
    pub fn release_and_keep(raw: *mut c_void) -> Result<Option<Self>> {
        let handle = match Self::lookup(raw) {
            Err(_) if Self::inherited(raw).is_some() => return Ok(None),
            found => found?,
        };
        let references = &handle.0.application_references;
        references
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1))
            .map_err(|_| Self::released(raw))?;
        drop(Self(handle.0));
        Ok(Some(handle))
    }

    /// The application's references alone.
    pub fn reference_count(&self) -> u32 {
        self.0.application_references.load(Ordering::Relaxed)
    }

    fn released(raw: *mut c_void) -> Error {
        Error::new(T::INVALID, format!("the {} {raw:p} has been released", T::NAME))
    }
}

impl<T: Object> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this handle is a holder, so the value is present.
        unsafe { (*self.0.value.get()).assume_init_ref() }
    }
}

impl<T: Object> Clone for Handle<T> {
    fn clone(&self) -> Self {
        self.0.holders.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl<T: Object> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T: Object> Drop for Handle<T> {
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, Ordering::AcqRel) == 1 && !is_exiting() {
            // SAFETY: this was the last holder, and a lookup cannot raise the count from 0.
            unsafe { (*self.0.value.get()).assume_init_drop() };
            T::pool().get().vacant.lock().released.push_back(self.0);
        }
    }
}
