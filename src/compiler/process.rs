//! One `scoria-cc serve` process.

use std::fs::File;
use std::io::ErrorKind::{BrokenPipe, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use scoria_interface::{Failure, FailureKind, Reply, Request, receive, send};

use super::installed::INSTALLED;
use super::system::Link;
use crate::settings::settings;

/// How long one request may take, unless the settings say otherwise.
const USUAL_SECONDS: u64 = 600;

/// How much of a dying compiler's standard error goes into the build log.
const LAST_WORDS_BYTES: u64 = 4096;

pub struct Process {
    child: Child,
    link: Link,
    /// Its standard error.
    messages: Option<File>,
}

/// Why a process gave no reply. It has ended.
pub struct Fault {
    pub failure: Failure,
    /// It did not read the whole request.
    pub unread: bool,
}

impl Process {
    pub fn start() -> Result<Self, Failure> {
        Self::spawn().map_err(|error| {
            Failure::new(FailureKind::Bug, format!("error: cannot start scoria-cc: {error}"))
        })
    }

    fn spawn() -> io::Result<Self> {
        let installed = INSTALLED.as_ref().map_err(|why| io::Error::other(why.clone()))?;
        let path = installed.runnable()?;
        let messages = tempfile::tempfile().and_then(|file| file.try_clone()).ok();
        let stderr = messages.as_ref().map(File::try_clone).transpose()?;
        let mut command = Command::new(&path);
        // The host's LD_PRELOAD, LD_LIBRARY_PATH or CPATH are not meant for the compiler.
        command.arg("serve").env_clear().envs(&settings().compiler_variables);
        command.stderr(stderr.map_or_else(Stdio::null, Stdio::from));
        let (child, link) = Link::spawn(&mut command)?;
        tracing::debug!("started {} as process {}", path.display(), child.id());
        Ok(Self { child, link, messages })
    }

    pub fn ask(mut self, request: &Request) -> Result<(Self, Reply), Fault> {
        let seconds = settings().build_seconds.unwrap_or(USUAL_SECONDS).min(u32::MAX.into());
        let deadline = Instant::now() + Duration::from_secs(seconds);
        let mut stream = Timed { link: &mut self.link, deadline };
        let error = match send(&mut stream, request).and_then(|()| receive(&mut stream)) {
            Ok(reply) => return Ok((self, reply)),
            Err(error) => error,
        };
        let status = self.end().map_or_default(|status| format!(" ({status})"));
        let (kind, cause) = match error.kind() {
            TimedOut | WouldBlock => (
                FailureKind::Limit,
                format!("took more than {seconds} s, the limit set by SCORIA_BUILD_SECONDS"),
            ),
            UnexpectedEof | BrokenPipe | ConnectionReset => {
                (FailureKind::Bug, format!("ended without an answer{status}"))
            }
            _ => (FailureKind::Bug, format!("could not be understood: {error}")),
        };
        let log = format!("error: scoria-cc {cause}\n{}", self.last_words().unwrap_or_default());
        let unread = matches!(error.kind(), BrokenPipe | ConnectionReset);
        Err(Fault { failure: Failure::new(kind, log), unread })
    }

    /// There is no status if the host ignores SIGCHLD or reaps children that are not its own.
    fn end(&mut self) -> Option<ExitStatus> {
        // Asking first keeps the signal from an id that has been reaped and used again.
        if self.child.try_wait().ok()?.is_none() {
            self.child.kill().ok()?;
        }
        self.child.wait().ok()
    }

    fn last_words(&mut self) -> Option<String> {
        let file = self.messages.as_mut()?;
        let start = file.metadata().ok()?.len().saturating_sub(LAST_WORDS_BYTES);
        file.seek(io::SeekFrom::Start(start)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy_owned(bytes))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// A link with one deadline for a whole exchange, however often signals interrupt it.
struct Timed<'a> {
    link: &'a mut Link,
    deadline: Instant,
}

impl Timed<'_> {
    fn time_left(&self) -> io::Result<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(TimedOut.into()) } else { Ok(left) }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.link.read(buffer, self.time_left()?)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.link.write(buffer, self.time_left()?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
