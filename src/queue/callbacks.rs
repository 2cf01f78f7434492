//! The thread that runs event callbacks.
//!
//! A callback that ran inside some other call could deadlock on a lock that the application holds
//! around that call, and one that ran on a completion thread could hold up other commands.

use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

use crate::{Result, error};

pub(super) struct CallbackThread(Sender<Box<dyn FnOnce() + Send>>);

impl CallbackThread {
    /// Starts the thread the first time.
    pub fn get() -> Result<&'static Self> {
        static THREAD: OnceLock<CallbackThread> = OnceLock::new();
        if let Some(thread) = THREAD.get() {
            return Ok(thread);
        }
        let (sender, receiver) = channel::<Box<dyn FnOnce() + Send>>();
        spawn("scoria-callback", move || receiver.into_iter().for_each(|callback| callback()))?;
        // If another caller got here first, the sender is dropped and this thread ends.
        Ok(THREAD.get_or_init(|| Self(sender)))
    }

    pub fn post(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(callback)).expect("the callback thread never ends");
    }
}

/// Starts a thread that may call the application, with the stack that C programs expect.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(body);
    thread.map(drop).map_err(|cause| error!(OutOfHostMemory, "cannot start a thread: {cause}"))
}
