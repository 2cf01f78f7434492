//! The processes that make the OpenCL calls, and the parent's handle on each.
//!
//! A worker reads one trial a line and answers each with a line, both in JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use opencl_sys::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU};
use opencl3::device::Device;
use opencl3::platform::{Platform, get_platforms};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::client::{Client, Unsupported};
use crate::results::{self, Outcome};
use crate::trial::Trial;
use crate::{Options, cases};

const ROLE: &str = "SCORIA_BENCH_ROLE";
/// Tells answers from what a driver prints.
const ANSWER: &str = "scoria-bench answer: ";
const DEADLINE: Duration = Duration::from_secs(120);

/// A device is named by its place among those of all platforms.
#[derive(Serialize, Deserialize)]
pub enum Role {
    ListDevices,
    Measure(usize),
    /// Open a queue on the device and end.
    StartUp(usize),
}

pub struct FoundDevice {
    pub device: results::Device,
    vendors: Option<PathBuf>,
    index: usize,
}

pub fn role() -> Result<Option<Role>> {
    Ok(env::var(ROLE).ok().map(|text| serde_json::from_str(&text)).transpose()?)
}

pub fn command(role: &Role) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1)).env(ROLE, serde_json::to_string(role)?);
    Ok(command)
}

pub fn serve(role: Role, options: &Options) -> Result<()> {
    let open = |index| {
        let (_, device) = devices().nth(index).context("the device has gone")?;
        Client::open(device, index, options)
    };
    match role {
        Role::ListDevices => answer(&devices().map(describe).collect::<Result<Vec<_>>>()?),
        Role::StartUp(index) => open(index).map(drop),
        Role::Measure(index) => {
            let mut client = open(index)?;
            io::stdin().lines().try_for_each(|line| {
                let Trial { case: name, size, grouped } = serde_json::from_str(&line?)?;
                let case = cases::all().find(|case| case.name == name).context("no such case")?;
                (client.side, client.grouped) = (size.side(), grouped);
                answer(&match (case.run)(&client) {
                    Ok(timing) => Outcome::Timed(timing),
                    Err(error) if error.is::<Unsupported>() => Outcome::Unsupported,
                    Err(error) => Outcome::Failed(format!("{error:#}")),
                })
            })
        }
    }
}

fn answer(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "\n{ANSWER}{}", serde_json::to_string(value)?)?)
}

/// The loader reports having no platform as an error.
fn devices() -> impl Iterator<Item = (Platform, Device)> {
    get_platforms().unwrap_or_default().into_iter().flat_map(|platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        ids.into_iter().map(move |id| (platform, Device::new(id)))
    })
}

fn describe((platform, device): (Platform, Device)) -> Result<results::Device> {
    Ok(results::Device {
        platform: platform.name()?,
        name: device.name()?.trim().into(),
        driver: device.driver_version()?,
        is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
        is_discrete: !device.host_unified_memory()?,
    })
}

/// The devices of the platforms in `vendors`, or of the installed ones.
pub fn find_devices(vendors: Option<&Path>) -> Result<Vec<FoundDevice>> {
    let devices: Vec<results::Device> = Process::start(&Role::ListDevices, vendors)?.receive()?;
    let found = |(index, device)| FoundDevice { device, vendors: vendors.map(Into::into), index };
    Ok(devices.into_iter().enumerate().map(found).collect())
}

pub struct Worker {
    device: FoundDevice,
    process: Option<Process>,
}

impl Worker {
    pub fn new(device: FoundDevice) -> Self {
        Self { device, process: None }
    }

    pub fn measure(&mut self, trial: &Trial) -> Outcome {
        self.ask(trial).unwrap_or_else(|error| Outcome::Failed(format!("{error:#}")))
    }

    fn ask(&mut self, trial: &Trial) -> Result<Outcome> {
        let FoundDevice { vendors, index, .. } = &self.device;
        let start = || Process::start(&Role::Measure(*index), vendors.as_deref());
        let mut process = self.process.take().map_or_else(start, Ok)?;
        let input = process.child.stdin.as_mut().context("the worker has no input")?;
        writeln!(input, "{}", serde_json::to_string(trial)?)?;
        let outcome = process.receive()?;
        // A failure may have left the driver in a bad state, so the next case starts afresh.
        if !matches!(outcome, Outcome::Failed(_)) {
            self.process = Some(process);
        }
        Ok(outcome)
    }
}

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Process {
    fn start(role: &Role, vendors: Option<&Path>) -> Result<Self> {
        let mut command = command(role)?;
        if let Some(folder) = vendors {
            crate::use_vendors(&mut command, folder);
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("the worker has no output")?);
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = output.lines().map_while(Result::ok);
            let mut texts = lines.filter_map(|line| line.strip_prefix(ANSWER).map(String::from));
            texts.try_for_each(|text| sender.send(text))
        });
        Ok(Self { child, answers })
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        match self.answers.recv_timeout(DEADLINE) {
            Ok(text) => Ok(serde_json::from_str(&text)?),
            Err(RecvTimeoutError::Timeout) => bail!("no answer in {DEADLINE:?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("ended with {}", self.child.wait()?),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
