//! Callbacks that run when an object is destroyed.

use crate::process::sync::Mutex;

/// Calls its callbacks on drop, the last one added first.
#[derive(Default)]
pub(crate) struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
