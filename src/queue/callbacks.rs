//! The thread that runs event callbacks.
//!
//! A callback that ran inside some other call could deadlock on a lock that the application holds
//! around that call, and one that ran on a completion thread could hold up other commands.

use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

use crate::Result;
use crate::process::{PerProcess, spawn};

pub(super) struct CallbackThread(Sender<Box<dyn FnOnce() + Send>>);

impl CallbackThread {
    /// Starts the thread the first time.
    pub fn get() -> Result<&'static Self> {
        static THREAD: PerProcess<OnceLock<CallbackThread>> = PerProcess::new();
        if let Some(thread) = THREAD.get().get() {
            return Ok(thread);
        }
        let (sender, receiver) = channel::<Box<dyn FnOnce() + Send>>();
        spawn("scoria-callback", move || receiver.into_iter().for_each(|callback| callback()))?;
        // If another caller got here first, the sender is dropped and this thread ends.
        Ok(THREAD.get().get_or_init(|| Self(sender)))
    }

    pub fn post(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(callback)).expect("the callback thread never ends");
    }
}
