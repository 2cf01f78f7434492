//! The compiler processes that are kept between requests.
//!
//! Nothing here waits for a lock. So no build holds up another, and a lock that was held when the
//! host forked costs the child only that slot.

use parking_lot::Mutex;
use scoria_interface::{Failure, Reply, Request};

use super::process::{Fault, Process};

static SLOTS: [Mutex<Option<Process>>; 8] = [const { Mutex::new(None) }; 8];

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
        Urgency::Foreground => SLOTS.iter().find_map(Mutex::try_lock),
        Urgency::Background => SLOTS.iter().rev().find_map(Mutex::try_lock),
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
    for mut slot in SLOTS.iter().filter_map(Mutex::try_lock) {
        *slot = None;
    }
}

fn ask_in(slot: &mut Option<Process>, request: &Request) -> Result<Reply, Failure> {
    let answer = match slot.take().filter(Process::is_ours).map(|kept| kept.ask(request)) {
        // A kept process may have died while idle, which is no fault of this request.
        None | Some(Err(Fault { unread: true, .. })) => Process::start()?.ask(request),
        Some(answer) => answer,
    };
    let (process, reply) = answer.map_err(|fault| fault.failure)?;
    *slot = Some(process);
    Ok(reply)
}
