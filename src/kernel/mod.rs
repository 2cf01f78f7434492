//! Kernels: a function of a built program, and the arguments for its next launch.

mod arguments;
mod bounds;
mod indirect;
mod launch;
mod mailbox;
mod printf;
mod range;

use std::sync::Arc;

use scoria_interface::{Argument, KernelInfo};

pub use arguments::{Pointer, Value};
pub use printf::{PRINTF_BUFFER_BYTES, print_records};
pub use range::Range;
pub use scoria_interface::ArgumentKind;

use self::arguments::Arguments;
use self::indirect::Indirect;
use crate::context::Context;
use crate::platform::ComputeDevice;
use crate::process::sync::Mutex;
use crate::program::{Executable, Executables, Program};
use crate::{Result, error};

pub struct Kernel {
    context: Arc<Context>,
    executables: Executables,
    /// The kernel's place in each executable.
    places: Vec<Option<usize>>,
    arguments: Mutex<Arguments>,
    indirect: Indirect,
}

/// What a kernel needs and allows on one device.
pub struct Resources {
    pub largest_group: u64,
    /// With the arguments that are set.
    pub local_bytes: u64,
    pub private_bytes: u64,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_groups: Option<u32>,
}

/// A kernel as it is built for one device.
#[derive(Clone, Copy)]
struct OnDevice<'a> {
    executable: &'a Arc<Executable>,
    place: usize,
    info: &'a KernelInfo,
}

impl Kernel {
    pub fn new(program: &Program, name: &str) -> Result<Self> {
        let executables = program.executables()?;
        let arguments = Arguments::unset(executables.definition_of(name)?).into();
        let places = executables.by_device.iter().map(|built| built.as_ref()?.find(name)).collect();
        Ok(Self {
            context: program.context().clone(),
            executables,
            places,
            arguments,
            indirect: Indirect::default(),
        })
    }

    /// The description on the first device. The name and the arguments are the same on all.
    pub fn info(&self) -> &KernelInfo {
        let first = (0..self.places.len()).find_map(|device_index| self.find(device_index));
        first.expect("a kernel is built for some device").info
    }

    pub fn argument(&self, index: u32) -> Result<&Argument> {
        let KernelInfo { name, arguments, .. } = self.info();
        arguments.get(index as usize).ok_or_else(|| {
            error!(InvalidArgIndex, "{name} has {} arguments, so none is {index}", arguments.len())
        })
    }

    pub fn set_argument(&self, index: u32, value: Value) -> Result<()> {
        value.check(self.argument(index)?, &self.context)?;
        self.arguments.lock().set(index as usize, value);
        Ok(())
    }

    /// Says which memory the kernel reaches besides its arguments.
    pub fn set_indirect_pointers(&self, kind: Pointer, addresses: Vec<u64>) {
        *match kind {
            Pointer::Shared => self.indirect.shared_pointers.lock(),
            Pointer::Device => self.indirect.device_pointers.lock(),
        } = addresses;
    }

    pub fn resources(&self, device: &Arc<ComputeDevice>) -> Result<Resources> {
        let info = self.find(self.context.index_of(device)?).map(|built| built.info);
        let device = device.info();
        let info = info.ok_or_else(|| {
            error!(InvalidDevice, "{} is not built for {}", self.info().name, device.name)
        })?;
        let required = info.required_group_size.map(range::items_in).unwrap_or(u64::MAX);
        Ok(Resources {
            largest_group: required.min(device.largest_group.into()),
            local_bytes: self.arguments.lock().local_bytes(info),
            private_bytes: info.private_bytes.into(),
            required_group_size: info.required_group_size,
            required_sub_groups: info.required_sub_groups,
        })
    }

    fn find(&self, device_index: usize) -> Option<OnDevice<'_>> {
        let executable = self.executables.by_device[device_index].as_ref()?;
        let place = self.places[device_index]?;
        Some(OnDevice { executable, place, info: &executable.program().kernels[place] })
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        Self {
            context: self.context.clone(),
            executables: self.executables.clone(),
            places: self.places.clone(),
            arguments: self.arguments.lock().clone().into(),
            indirect: self.indirect.clone(),
        }
    }
}
