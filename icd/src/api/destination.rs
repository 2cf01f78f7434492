//! Where a command goes. `clEnqueueFillBuffer` and `clCommandFillBufferKHR` differ only in their
//! first and last arguments, so one function serves both.

use opencl_sys::cl_command_type;
use scoria_cl::Result;
use scoria_cl::queue::{Task, Work};

use super::event::Events;
use super::queue::QueueObject;
use crate::boundary::Handle;

pub trait Destination {
    /// The last arguments: what the command follows, and where to tell of it.
    type Order;

    fn queue(&self) -> &QueueObject;

    /// `task` is called once the order has been checked.
    fn add<W: Work + Clone + Sync>(
        &self,
        order: Self::Order,
        command: cl_command_type,
        task: impl FnOnce() -> Result<Task<W>>,
    ) -> Result<()>;
}

impl Destination for Handle<QueueObject> {
    type Order = Events;

    fn queue(&self) -> &QueueObject {
        self
    }

    #[inline]
    fn add<W: Work + Clone + Sync>(
        &self,
        events: Events,
        command: cl_command_type,
        task: impl FnOnce() -> Result<Task<W>>,
    ) -> Result<()> {
        events.enqueue(self, command, |waits| self.inner.enqueue(waits, task()?))
    }
}
