//! The compiler processes that are kept between requests.
//!
//! Nothing here waits for a lock, so no build holds up another.

use scoria_interface::{Failure, Reply, Request};

use super::process::{Fault, Process};
use crate::process::PerProcess;
use crate::process::sync::Mutex;

static SLOTS: PerProcess<[Mutex<Option<Process>>; 8]> = PerProcess::new();

#[derive(Clone, Copy)]
pub enum Urgency {
    Foreground,
    /// Nobody waits for it, so it leaves the processes that are warm to others.
    Background,
}

pub fn ask(request: &Request, urgency: Urgency) -> Result<Reply, Failure> {
    let _span = crate::trace::span(match request {
        Request::Build(_) => "scoria-cc: build",
        Request::Inspect(_) => "scoria-cc: inspect",
        Request::Generate(_) => "scoria-cc: generate",
    });
    let free = match urgency {
        Urgency::Foreground => SLOTS.get().iter().find_map(Mutex::try_lock),
        Urgency::Background => SLOTS.get().iter().rev().find_map(Mutex::try_lock),
    };
    let reply = match free {
        Some(mut slot) => ask_in(&mut slot, request),
        None => ask_in(&mut None, request),
    };
    match reply? {
        Reply::Failed(failure) => Err(failure),
        reply => Ok(reply),
    }
}

/// Ends the processes that are idle.
pub fn unload() {
    for mut slot in SLOTS.get().iter().filter_map(Mutex::try_lock) {
        *slot = None;
    }
}

fn ask_in(slot: &mut Option<Process>, request: &Request) -> Result<Reply, Failure> {
    let answer = match slot.take().map(|kept| kept.ask(request)) {
        // A kept process may have ended while idle, which is no fault of this request.
        None | Some(Err(Fault { unread: true, .. })) => Process::start()?.ask(request),
        Some(answer) => answer,
    };
    let (process, reply) = answer.map_err(|fault| fault.failure)?;
    *slot = Some(process);
    Ok(reply)
}
