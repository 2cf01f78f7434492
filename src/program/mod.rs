//! Programs: source, SPIR-V or binaries, and the state of their build on each device.
//!
//! A build, a compilation and a link all begin here, with their checks, and leave the slow part to
//! a [`Job`]. A job that succeeds gives each device a [`Binary`], which holds an [`Executable`]
//! unless it is an object or a library.

mod binary;
mod data;
mod executable;
mod il;
mod job;
mod specializer;

use std::sync::Arc;

pub use scoria_interface::{BinaryKind, SPIRV_INSTRUCTION_SETS, SPIRV_VERSIONS};
use scoria_interface::{BuildInput, Bytes, Header, Options};

pub use binary::Binary;
pub(crate) use data::{host_span, upload, whole};
pub(crate) use executable::Executable;
pub use il::IlModule;
pub use job::Job;
pub(crate) use specializer::{Shape, Sighting};

use self::job::{Stage, Task};
use crate::context::Context;
use crate::platform::ComputeDevice;
use crate::process::sync::{Condvar, Mutex, MutexGuard};
use crate::{Result, bail, ensure, error};

pub struct Program {
    context: Arc<Context>,
    devices: Vec<Arc<ComputeDevice>>,
    origin: Origin,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    job_ended: Condvar,
    /// Each kernel holds a clone.
    attachment: Arc<()>,
}

enum Origin {
    Source(Vec<u8>),
    Il(IlModule),
    /// One for each device.
    Binaries(Vec<Arc<Binary>>),
    Link,
}

/// The latest build, compilation or link for one device.
#[derive(Clone, Default)]
pub struct Build {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
}

/// With OpenCL's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    Success = 0,
    #[default]
    None = -1,
    Error = -2,
    InProgress = -3,
}

/// A program's executables. It cannot be built again while a clone of this exists.
#[derive(Clone)]
pub(crate) struct Executables {
    /// One place for each device of the context. At least one is filled.
    pub by_device: Vec<Option<Arc<Executable>>>,
    _attachment: Arc<()>,
}

impl Program {
    pub fn from_source(context: Arc<Context>, text: Vec<u8>) -> Arc<Self> {
        Self::new(context.devices().to_vec(), context, Origin::Source(text))
    }

    pub fn from_il(context: Arc<Context>, module: &[u8]) -> Result<Arc<Self>> {
        let origin = Origin::Il(IlModule::new(module)?);
        Ok(Self::new(context.devices().to_vec(), context, origin))
    }

    /// The devices are the context's.
    pub fn from_binaries(
        context: Arc<Context>,
        binaries: Vec<(Arc<ComputeDevice>, Arc<Binary>)>,
    ) -> Arc<Self> {
        let (devices, binaries) = binaries.into_iter().unzip();
        Self::new(devices, context, Origin::Binaries(binaries))
    }

    fn new(devices: Vec<Arc<ComputeDevice>>, context: Arc<Context>, origin: Origin) -> Arc<Self> {
        let build = |place| Build { binary: origin.binary(place), ..Build::default() };
        let builds = Mutex::new((0..devices.len()).map(build).collect());
        let (job_ended, attachment) = Default::default();
        Arc::new(Self { context, devices, origin, builds, job_ended, attachment })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(text) => Some(text),
            _ => None,
        }
    }

    pub fn il(&self) -> Option<&IlModule> {
        match &self.origin {
            Origin::Il(module) => Some(module),
            _ => None,
        }
    }

    /// No `devices` stands for all of the program's.
    pub fn build(self: &Arc<Self>, devices: &[Arc<ComputeDevice>], options: String) -> Result<Job> {
        let task = |place| match &self.origin {
            Origin::Source(text) => Ok(Task::source(text, Vec::new())),
            Origin::Il(module) => Ok(Task::Compile(module.input())),
            Origin::Binaries(binaries) => Ok(Task::Finish(Arc::clone(&binaries[place]))),
            Origin::Link => bail!(InvalidOperation, "a linked program has nothing to build from"),
        };
        self.begin(Stage::Build, devices, options, |place| task(place).map(Some))
    }

    /// `headers` are the texts of programs, under the names that `#include` knows them by.
    pub fn compile(
        self: &Arc<Self>,
        devices: &[Arc<ComputeDevice>],
        options: String,
        headers: &[(String, Arc<Program>)],
    ) -> Result<Job> {
        if let Some(module) = self.il() {
            let task = |_| Ok(Some(Task::Compile(module.input())));
            return self.begin(Stage::Compile, devices, options, task);
        }
        let no_source = || error!(InvalidOperation, "a program or a header has no source");
        let headers = headers.iter().map(|(name, program)| {
            ensure!(self.is_beside(program), InvalidContext, "{name} is from another context");
            Ok(Header {
                name: name.clone(),
                text: program.source().ok_or_else(no_source)?.to_vec().into(),
            })
        });
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let text = self.source().ok_or_else(no_source)?;
        self.begin(Stage::Compile, devices, options, |_| {
            Ok(Some(Task::source(text, headers.clone())))
        })
    }

    /// A new program for `devices`, which are the context's, and the job that fills it.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<ComputeDevice>>,
        options: String,
        inputs: &[Arc<Program>],
    ) -> Result<(Arc<Self>, Job)> {
        ensure!(!inputs.is_empty(), InvalidValue, "there are no programs to link");
        let program = Self::new(devices, context, Origin::Link);
        let are_ours = inputs.iter().all(|input| program.is_beside(input));
        ensure!(are_ours, InvalidContext, "a program is from another context");

        let library = Options::parse(&options, true).is_ok_and(|parsed| parsed.creates_library);
        let job = program.begin(Stage::Link { library }, &[], options, |place| {
            let device = &program.devices[place];
            let parts: Vec<_> = inputs.iter().filter_map(|input| input.linkable(device)).collect();
            ensure!(
                parts.is_empty() || parts.len() == inputs.len(),
                InvalidOperation,
                "not every program is a compiled object or a library for {}",
                device.info().name
            );
            Ok((!parts.is_empty()).then_some(Task::Compile(BuildInput::Bitcode(parts))))
        })?;
        Ok((program, job))
    }

    /// Marks the builds as in progress, for each device that `task` has something for.
    fn begin(
        self: &Arc<Self>,
        stage: Stage,
        devices: &[Arc<ComputeDevice>],
        options: String,
        task: impl Fn(usize) -> Result<Option<Task>>,
    ) -> Result<Job> {
        devices.iter().try_for_each(|device| self.place_of(device).map(drop))?;
        let mut tasks = Vec::new();
        for (place, own) in self.devices.iter().enumerate() {
            if devices.is_empty() || devices.iter().any(|device| Arc::ptr_eq(device, own)) {
                tasks.extend(task(place)?.map(|task| (place, task)));
            }
        }
        ensure!(
            !tasks.is_empty(),
            InvalidOperation,
            "no program is a compiled object or a library"
        );

        let mut builds = self.builds.lock();
        let is_busy = tasks.iter().any(|&(place, _)| builds[place].is_in_progress());
        ensure!(!is_busy, InvalidOperation, "an earlier build of the program is still running");
        let has_kernels = Arc::strong_count(&self.attachment) > 1;
        ensure!(!has_kernels, InvalidOperation, "the program cannot change while it has kernels");
        for &(place, _) in &tasks {
            builds[place] = Build {
                status: BuildStatus::InProgress,
                options: options.clone(),
                log: String::new(),
                binary: self.origin.binary(place),
            };
        }
        Ok(Job::new(self.clone(), stage, options, tasks))
    }

    /// How the build for `device` stands now.
    pub fn build_for(&self, device: &Arc<ComputeDevice>) -> Result<Build> {
        let (own, builds) = (self.place_of(device), self.builds.lock());
        self.build_in_use(&builds, device).map_or_else(|| Ok(&builds[own?]), Ok).cloned()
    }

    /// One place for each of the program's devices.
    pub fn binaries(&self) -> Vec<Option<Arc<Binary>>> {
        self.finished_builds().iter().map(|build| build.binary.clone()).collect()
    }

    /// The kernels that can be created: those defined alike on all devices.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables = self.executables()?;
        let first = executables.by_device.iter().flatten().take(1);
        let names = first.flat_map(|executable| &executable.program().kernels).map(|k| &k.name);
        Ok(names.filter(|name| executables.definition_of(name).is_ok()).cloned().collect())
    }

    pub(crate) fn executables(&self) -> Result<Executables> {
        let builds = self.finished_builds();
        let on =
            |device| self.build_in_use(&builds, device)?.binary.as_ref()?.executable().cloned();
        let by_device: Vec<_> = self.context.devices().iter().map(on).collect();
        let is_built = by_device.iter().any(Option::is_some);
        ensure!(is_built, InvalidProgramExecutable, "the program is not built for any device");
        Ok(Executables { by_device, _attachment: self.attachment.clone() })
    }

    /// Waits for running jobs. Most drivers build within the call even when given a callback, and
    /// applications have come to use the result at once.
    fn finished_builds(&self) -> MutexGuard<'_, Vec<Build>> {
        let is_busy = |builds: &mut Vec<Build>| builds.iter().any(Build::is_in_progress);
        self.job_ended.wait_while(self.builds.lock(), is_busy)
    }

    /// The bitcode for `device`, if it is that of a compiled object or a library.
    fn linkable(&self, device: &Arc<ComputeDevice>) -> Option<Bytes> {
        let binary = self.build_in_use(&self.builds.lock(), device)?.binary.clone()?;
        (binary.kind() != BinaryKind::Executable).then(|| binary.bitcode().clone())
    }

    /// A sub-device with no build or binary of its own uses that of its nearest ancestor.
    fn build_in_use<'a>(
        &self,
        builds: &'a [Build],
        device: &Arc<ComputeDevice>,
    ) -> Option<&'a Build> {
        std::iter::successors(Some(device), |device| device.parent())
            .filter_map(|device| Some(&builds[self.place_of(device).ok()?]))
            .find(|build| build.status != BuildStatus::None || build.binary.is_some())
    }

    fn place_of(&self, device: &Arc<ComputeDevice>) -> Result<usize> {
        let place = self.devices.iter().position(|own| Arc::ptr_eq(own, device));
        place.ok_or_else(|| error!(InvalidDevice, "the program is not for {}", device.info().name))
    }

    fn is_beside(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.context, &other.context)
    }
}

impl Origin {
    fn binary(&self, place: usize) -> Option<Arc<Binary>> {
        match self {
            Self::Binaries(binaries) => Some(binaries[place].clone()),
            _ => None,
        }
    }
}

impl Build {
    fn is_in_progress(&self) -> bool {
        self.status == BuildStatus::InProgress
    }
}
