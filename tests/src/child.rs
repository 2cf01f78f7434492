//! Runs a function of the test program in a fresh process, so that it has its own settings and a
//! crash, a hang or a complaint of the validation layers fails that one test.
//!
//! The child is the same program, and finds the function by its distance from a known one. So a
//! body captures nothing: pass values through [`Child::env`] or files in [`Child::work_folder`].

use std::env;
use std::ffi::{OsStr, OsString};
use std::mem::transmute;
use std::path::PathBuf;
use std::time::Duration;

use crate::{DeviceKind, Outcome, Sandbox, Session};

const ENTRY_TEST: &str = "child_entry";
const BODY: &str = "SCORIA_TEST_BODY";
const BODY_DEVICE: &str = "SCORIA_TEST_BODY_DEVICE";

/// Runs `body` on the CPU device and on the Vulkan device, each in a process of its own.
#[track_caller]
pub fn on_each_device(body: fn(&Session)) {
    Child::new().on_each_device(body);
}

/// Runs `body` in a process that has both devices and has made no OpenCL call.
#[track_caller]
pub fn in_child(body: fn()) {
    Child::new().run(body);
}

/// Settings for child processes. All runs of one `Child` share its cache and work folder.
#[derive(Default)]
pub struct Child {
    sandbox: Sandbox,
    settings: Vec<(OsString, OsString)>,
}

impl Child {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.settings.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn deadline(&mut self, deadline: Duration) -> &mut Self {
        self.sandbox.deadline = deadline;
        self
    }

    /// For a test that the validation layers would slow down or disturb.
    pub fn without_validation(&mut self) -> &mut Self {
        self.sandbox.validate = false;
        self.env("SCORIA_TEST_VALIDATE", "0").env("VK_INSTANCE_LAYERS", "")
    }

    /// The child's working directory.
    pub fn work_folder(&self) -> PathBuf {
        self.sandbox.work_folder()
    }

    pub fn cache_folder(&self) -> PathBuf {
        self.sandbox.cache_folder()
    }

    #[track_caller]
    pub fn on_each_device(&self, body: fn(&Session)) {
        for kind in DeviceKind::under_test() {
            self.on(kind, body);
        }
    }

    /// Runs `body` in a process that has only devices of one kind. It must succeed.
    #[track_caller]
    pub fn on(&self, kind: DeviceKind, body: fn(&Session)) -> Outcome {
        let outcome = self.start(Some(kind), body as usize);
        if let Err(report) = outcome.verdict() {
            panic!("on the {} device: {report}", kind.name());
        }
        outcome
    }

    /// Runs `body`, which must succeed.
    #[track_caller]
    pub fn run(&self, body: fn()) -> Outcome {
        let outcome = self.outcome(body);
        if let Err(report) = outcome.verdict() {
            panic!("in the child process: {report}");
        }
        outcome
    }

    /// Runs `body`, which may fail.
    pub fn outcome(&self, body: fn()) -> Outcome {
        self.start(None, body as usize)
    }

    fn start(&self, kind: Option<DeviceKind>, body: usize) -> Outcome {
        let mut command = self.sandbox.command(env::current_exe().unwrap());
        command.args([ENTRY_TEST, "--exact", "--nocapture", "--quiet", "--test-threads=1"]);
        command.env(BODY, body.wrapping_sub(known_address()).to_string()).env_remove(BODY_DEVICE);
        if let Some(kind) = kind {
            command.env(BODY_DEVICE, kind.name()).env("SCORIA_DEVICES", kind.name());
        }
        self.sandbox.run(command.envs(self.settings.iter().cloned()))
    }
}

/// In a child process, runs the body that the parent chose and exits.
pub fn serve_if_child() {
    let Ok(distance) = env::var(BODY) else { return };
    let body = known_address().wrapping_add(distance.parse().unwrap()) as *const ();
    match env::var(BODY_DEVICE) {
        Ok(name) => {
            // SAFETY: `Child::on`, in this same program, gave a function of this type.
            let body = unsafe { transmute::<*const (), fn(&Session)>(body) };
            body(&Session::open(DeviceKind::named(&name)));
        }
        Err(_) => {
            // SAFETY: `Child::outcome`, in this same program, gave a function of this type.
            let body = unsafe { transmute::<*const (), fn()>(body) };
            body();
        }
    }
    std::process::exit(0);
}

fn known_address() -> usize {
    static KNOWN: u8 = 0;
    &raw const KNOWN as usize
}
