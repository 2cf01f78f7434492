//! `SCORIA_TRACE`: a timeline of calls, builds and device work, in the JSON form that Perfetto opens.
//!
//! Each event is written as it ends, so the file is good however the process does. The form allows
//! the array to stay open.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::device::now;
use crate::process::complain;
use crate::settings::settings;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let name = settings().trace.as_ref()?;
    let name = name.to_string_lossy().replace("%p", &std::process::id().to_string());
    let begun =
        std::fs::write(&name, "[\n").and_then(|()| File::options().append(true).open(&name));
    begun.inspect_err(|error| complain(&format!("cannot write the trace to {name}: {error}"))).ok()
});

pub fn is_on() -> bool {
    FILE.is_some()
}

/// A row of the timeline: a thread, or a device.
#[derive(Clone, Copy)]
pub struct Track(u64);

impl Track {
    pub fn new(name: &str) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let track = Self(COUNT.fetch_add(1, Ordering::Relaxed));
        track.write(json!({"ph": "M", "name": "thread_name", "args": {"name": name}}));
        track
    }

    /// The times are on the clock of [`now`].
    pub fn add(self, name: &str, start: u64, end: u64) {
        let [start, length] = [start, end.saturating_sub(start)].map(|time| time as f64 / 1e3);
        self.write(json!({"ph": "X", "name": name, "ts": start, "dur": length}));
    }

    fn write(self, mut event: Value) {
        (event["pid"], event["tid"]) = (std::process::id().into(), self.0.into());
        if let Some(mut file) = FILE.as_ref() {
            // A full disk costs only the trace.
            _ = file.write_all(format!("{event},\n").as_bytes());
        }
    }
}

/// Goes onto the thread's track when it is dropped.
pub struct Span<'a> {
    name: &'a str,
    start: u64,
}

#[inline]
pub fn span(name: &str) -> Option<Span<'_>> {
    is_on().then(|| Span { name, start: now() })
}

impl Drop for Span<'_> {
    #[cold]
    fn drop(&mut self) {
        thread_local!(static TRACK: Track = Track::new(std::thread::current().name().unwrap_or("host")));
        TRACK.with(|track| track.add(self.name, self.start, now()));
    }
}
