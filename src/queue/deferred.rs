//! Commands that wait for their dependencies.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::command::{Attempt, BoxedCommand};
use super::event::{Event, Status};
use super::timeline::Timeline;
use crate::Code;
use crate::context::Context;
use crate::error::catch_panic;
use crate::process::sync::Mutex;

pub(super) struct Deferred {
    command: Mutex<Option<BoxedCommand>>,
    context: Arc<Context>,
    timeline: Arc<Timeline>,
    unmet: AtomicUsize,
    /// A dependency has failed. The command still waits for the others, to keep its queue's order.
    doomed: AtomicBool,
}

/// Sets `command` aside until each of `dependencies` is met or has failed.
pub(super) fn defer(
    command: BoxedCommand,
    context: Arc<Context>,
    dependencies: &[Arc<Event>],
    ready: &mut Ready,
) {
    let deferred = Arc::new(Deferred {
        timeline: command.event.timeline().expect("a command has a timeline").clone(),
        command: Mutex::new(Some(command)),
        context,
        // The one more holds the command back until all the dependencies know of it.
        unmet: AtomicUsize::new(dependencies.len() + 1),
        doomed: AtomicBool::new(false),
    });
    for dependency in dependencies {
        dependency.add_dependant(deferred.clone(), ready);
    }
    deferred.resolve_one(false, ready);
}

impl Deferred {
    pub fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    pub fn resolve_one(self: Arc<Self>, failed: bool, ready: &mut Ready) {
        if failed {
            self.doomed.store(true, Ordering::Relaxed);
        }
        if self.unmet.fetch_sub(1, Ordering::AcqRel) == 1 {
            ready.0.push_back(self);
        }
    }

    fn start(&self, ready: &mut Ready) {
        let command = self.command.lock().take().expect("a command is ready only once");
        let event = command.event.clone();
        if self.doomed.load(Ordering::Relaxed) {
            return event.fail_unsubmitted(Code::ExecStatusErrorForEventsInWaitList, ready);
        }
        // A panic would leave the command's waiters blocked for good.
        match catch_panic(|| command.attempt(ready)) {
            // The application may have flushed long ago, and need not call again.
            Ok(Attempt::Submitted(ticket)) => self.timeline.watch_or_log(ticket),
            Ok(Attempt::Blocked(command, transfers)) => {
                defer(command, self.context.clone(), &transfers, ready);
            }
            Err(error) => {
                let message = format!("a queued command failed: {error}");
                tracing::error!("{message}");
                self.context.notify(&message);
                event.fail_unsubmitted(error.code(), ready);
            }
        }
    }
}

/// Deferred commands whose dependencies are resolved. They are gathered under locks and run
/// outside them, in a loop, so that a long chain takes no stack.
#[derive(Default)]
pub(crate) struct Ready(VecDeque<Arc<Deferred>>);

impl Ready {
    pub fn run(mut self) {
        while let Some(deferred) = self.0.pop_front() {
            deferred.start(&mut self);
        }
    }
}

impl Event {
    fn fail_unsubmitted(&self, code: Code, ready: &mut Ready) {
        // Waiting for the failed command then also waits for those that came before it.
        self.set_ticket(self.timeline().map_or(0, |timeline| timeline.latest()));
        self.advance(Status::Failed(code as i32), ready);
    }
}
