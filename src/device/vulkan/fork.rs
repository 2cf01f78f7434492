//! Vulkan drivers and `fork`.
//!
//! A driver that a child inherits is of no use to it: NVIDIA's refuses to open a device, and Mesa's
//! threads are gone. So a process that forks with no context unloads its drivers first, and each side
//! loads them again at need. With a context they must stay, and the child keeps away from them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use super::instance::{Gpu, Instance};
use crate::process::PerProcess;
use crate::process::sync::Mutex;

static STATE: PerProcess<State> = PerProcess::new();

#[derive(Default)]
struct State {
    /// The instances that are alive or being made.
    instances: AtomicU32,
    gpus: Mutex<Option<Vec<Gpu>>>,
    users: Mutex<Users>,
}

#[derive(Default)]
struct Users {
    contexts: u32,
    /// Those that have had a context since the drivers were loaded.
    devices: Vec<Weak<dyn Closable>>,
}

/// What keeps a Vulkan device open between contexts.
pub trait Closable: Send + Sync {
    fn close(&self);
}

/// An OpenCL context's hold on the drivers.
pub struct Tenancy(());

impl Tenancy {
    pub fn new(device: Weak<dyn Closable>) -> Self {
        let users = &mut *STATE.get().users.lock();
        users.contexts += 1;
        if !users.devices.iter().any(|known| known.ptr_eq(&device)) {
            users.devices.push(device);
        }
        Self(())
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        STATE.get().users.lock().contexts -= 1;
    }
}

/// An instance's mark, from before it is made until it is gone.
pub struct Loaded(());

impl Loaded {
    pub fn new() -> Self {
        STATE.get().instances.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        STATE.get().instances.fetch_sub(1, Ordering::SeqCst);
    }
}

/// This process was forked from one that had drivers loaded.
pub fn has_inherited_drivers() -> bool {
    STATE.inherited().any(|state| state.instances.load(Ordering::Relaxed) > 0)
}

pub const OBSTACLE: &str =
    "this process was forked while its parent was using Vulkan; fork before making a context";

/// Loads the drivers, unless they are loaded.
pub fn gpus() -> Result<Vec<Gpu>, String> {
    if has_inherited_drivers() {
        return Err(OBSTACLE.into());
    }
    match &mut *STATE.get().gpus.lock() {
        Some(gpus) => Ok(gpus.clone()),
        unloaded => Ok(unloaded.insert(Instance::gpus()?).clone()),
    }
}

/// Unloads the drivers, unless a context or another thread is using them.
pub fn unload() {
    let State { gpus, users, .. } = STATE.get();
    if let Some(mut users) = users.try_lock().filter(|users| users.contexts == 0)
        && let Some(mut gpus) = gpus.try_lock()
    {
        let devices: Vec<Arc<_>> = users.devices.drain(..).filter_map(|it| it.upgrade()).collect();
        devices.iter().for_each(|device| device.close());
        *gpus = None;
    }
}

/// Before version 2.36, the C library hangs if a fork handler unloads anything.
pub fn can_unload_in_fork() -> bool {
    #[cfg(unix)]
    {
        // SAFETY: the call gives a static string.
        let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
        let numbers = version.to_str().unwrap_or_default().split('.').flat_map(str::parse::<u32>);
        numbers.ge([2, 36])
    }
    #[cfg(windows)]
    true
}

/// To be called after a driver has started, so that our handlers run before its own.
pub fn watch() {
    #[cfg(unix)]
    {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
        }
        extern "C" fn before_fork() {
            if can_unload_in_fork() && !super::is_exiting() {
                let _float_mode = crate::process::DefaultFloatMode::enter();
                unload();
            }
        }
        /// In a child, NVIDIA's exit handlers hang the parent's GPU, and Mesa's wait for threads that
        /// are gone. There is no way past them but to leave out all that remain.
        extern "C" fn before_exit(status: c_int, _: *mut c_void) {
            if has_inherited_drivers() {
                // SAFETY: neither call has a precondition.
                unsafe {
                    libc::fflush(std::ptr::null_mut());
                    libc::_exit(status);
                }
            }
        }
        // SAFETY: the library is never unloaded.
        unsafe {
            libc::pthread_atfork(Some(before_fork), None, None);
            on_exit(before_exit, std::ptr::null_mut());
        }
    }
}
