//! Puts a device's operations into the [trace](crate::trace).

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::device::{Memory, Operation, Timing};
use crate::process::sync::Mutex;
use crate::trace::{self, Track};

pub struct Tracer {
    track: Track,
    unfinished: Mutex<Vec<(String, Arc<Timing>)>>,
}

impl Tracer {
    pub fn new(device: &str) -> Option<Self> {
        trace::is_on().then(|| Self { track: Track::new(device), unfinished: Mutex::default() })
    }

    pub fn follow(&self, operation: &Operation, name: Option<&str>, timing: &Arc<Timing>) {
        let kind = match operation {
            Operation::Copy { source, destination, .. } => {
                match (&source.memory, &destination.memory) {
                    (Memory::Host(_), Memory::Device(_)) => "write",
                    (Memory::Device(_), Memory::Host(_)) => "read",
                    _ => "copy",
                }
            }
            Operation::Fill { .. } => "fill",
            Operation::Launch(_) | Operation::Native(_) => "kernel",
            Operation::Replay(_) => "command buffer",
            Operation::Marker => "marker",
        };
        self.unfinished.lock().push((name.unwrap_or(kind).into(), timing.clone()));
    }

    pub fn write_finished(&self) {
        self.unfinished.lock().retain(|(name, timing)| match timing.end.load(Ordering::Acquire) {
            0 => true,
            end => {
                self.track.add(name, timing.start.load(Ordering::Relaxed), end);
                false
            }
        });
    }
}
