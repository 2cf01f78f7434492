//! The slow part of a build, a compilation or a link.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use scoria_interface::{BuildInput, BuildRequest, Failure, FailureKind, Header, Options};

use super::{Binary, BinaryKind, BuildStatus, Executable, Program};
use crate::error::catch_panic;
use crate::platform::ComputeDevice;
use crate::process::PerProcess;
use crate::{Code, Error, Result, compiler};

/// Each job needs a compiler process, so with this many in the background the caller runs its own.
const MOST_IN_BACKGROUND: usize = 7;

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Build,
    Compile,
    Link { library: bool },
}

/// The work for one device.
pub(super) enum Task {
    Compile(BuildInput),
    /// Makes an executable of a binary that the application has loaded.
    Finish(Arc<Binary>),
}

impl Task {
    pub fn source(text: &[u8], headers: Vec<Header>) -> Self {
        Self::Compile(BuildInput::Source { text: text.to_vec().into(), headers })
    }
}

#[must_use = "the program's builds stay in progress until the job has run"]
pub struct Job {
    program: Arc<Program>,
    stage: Stage,
    options: String,
    working_directory: PathBuf,
    /// With the place of each one's device in the program.
    tasks: Vec<(usize, Task)>,
}

impl Job {
    pub(super) fn new(
        program: Arc<Program>,
        stage: Stage,
        options: String,
        tasks: Vec<(usize, Task)>,
    ) -> Self {
        let working_directory = std::env::current_dir().unwrap_or_default();
        Self { program, stage, options, working_directory, tasks }
    }

    /// Goes through every device, and returns the first failure.
    pub fn run(mut self) -> Result<()> {
        let mut outcome = Ok(());
        for (place, task) in std::mem::take(&mut self.tasks) {
            let device = &self.program.devices[place];
            // Other threads wait for the status to change, so it must, whatever happens.
            let made = catch_panic(|| Ok(self.make(task, device)))
                .unwrap_or_else(|error| Err(Failure::new(FailureKind::Bug, error.to_string())));
            let build = &mut self.program.builds.lock()[place];
            match made {
                Ok((binary, log)) => {
                    (build.status, build.log) = (BuildStatus::Success, log);
                    build.binary = Some(Arc::new(binary));
                }
                Err(failure) => {
                    outcome = outcome.and(Err(self.error(&failure)));
                    (build.status, build.log) = (BuildStatus::Error, failure.log);
                }
            }
            self.program.job_ended.notify_all();
        }
        outcome
    }

    /// Runs the job and then `notify`, on another thread if it can. A failure is returned only if
    /// it is known by the end of the call.
    pub fn run_in_background(self, notify: impl FnOnce() + Send + 'static) -> Result<()> {
        static IN_BACKGROUND: PerProcess<AtomicUsize> = PerProcess::new();
        let (sender, receiver) = mpsc::channel::<(Self, Box<dyn FnOnce() + Send>)>();
        let body = move || {
            let Ok((job, notify)) = receiver.recv() else { return };
            let context = job.program.context.clone();
            let outcome = job.run();
            IN_BACKGROUND.get().fetch_sub(1, Ordering::Relaxed);
            outcome.unwrap_or_else(|error| context.notify(&error.to_string()));
            drop(context);
            notify();
        };
        if IN_BACKGROUND.get().fetch_add(1, Ordering::Relaxed) < MOST_IN_BACKGROUND
            // Invalid options are an error of the call itself.
            && Options::parse(&self.options, false).is_ok()
            && crate::process::spawn("scoria-build", body).is_ok()
        {
            sender.send((self, Box::new(notify))).expect("the thread waits for its job");
            return Ok(());
        }
        IN_BACKGROUND.get().fetch_sub(1, Ordering::Relaxed);
        let outcome = self.run();
        notify();
        outcome
    }

    /// The binary for `device`, and the log.
    fn make(&self, task: Task, device: &Arc<ComputeDevice>) -> Result<(Binary, String), Failure> {
        let kind = match self.stage {
            Stage::Compile => BinaryKind::Object,
            Stage::Link { library: true } => BinaryKind::Library,
            Stage::Build | Stage::Link { library: false } => BinaryKind::Executable,
        };
        let (input, options) = match &task {
            Task::Compile(input) => (input.clone(), self.options.as_str()),
            Task::Finish(loaded) => {
                if let Some(binary) = loaded.restore(device) {
                    return Ok((binary, String::new()));
                }
                let is_executable = loaded.kind() == BinaryKind::Executable;
                let options = if is_executable { loaded.options() } else { &self.options };
                (BuildInput::Bitcode(vec![loaded.bitcode().clone()]), options)
            }
        };
        let built = compiler::build(BuildRequest {
            input,
            options: options.into(),
            executable: kind == BinaryKind::Executable,
            target: device.info().target.clone(),
            working_directory: self.working_directory.clone(),
        })?;
        let executable = built.program.map(|program| Executable::new(program, device.clone()));
        Ok((Binary::new(kind, options.into(), built.bitcode, executable), built.log))
    }

    fn error(&self, failure: &Failure) -> Error {
        use Code::*;
        let [unavailable, invalid_options, failed] = match self.stage {
            Stage::Build => [CompilerNotAvailable, InvalidBuildOptions, BuildProgramFailure],
            Stage::Compile => [CompilerNotAvailable, InvalidCompilerOptions, CompileProgramFailure],
            Stage::Link { .. } => [LinkerNotAvailable, InvalidLinkerOptions, LinkProgramFailure],
        };
        let code = match failure.kind {
            _ if compiler::identity().is_none() => unavailable,
            FailureKind::Options => invalid_options,
            _ => failed,
        };
        Error::new(code, failure.log.trim_end())
    }
}
