//! A built program on one device. Its code is generated and its data uploaded at first need.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use scoria_interface::{self as interface, Argument, ArgumentKind, Code, KernelInfo, VariantKey};

use super::specializer::{Sighting, Specializer};
use super::{Executables, data};
use crate::compiler::Urgency;
use crate::platform::ComputeDevice;
use crate::process::sync::RwLock;
use crate::{Result, compiler, device, ensure, error};

pub struct Executable {
    program: interface::Program,
    device: Arc<ComputeDevice>,
    by_name: HashMap<String, usize>,
    /// For each kernel. There are few, so a search is quicker than a hash.
    variants: Vec<RwLock<Vec<Generated>>>,
    data: OnceLock<device::Use>,
}

struct Generated {
    variant: VariantKey,
    code: Code,
    loaded: OnceLock<Arc<dyn device::Executable>>,
    specializer: Specializer,
}

impl Executable {
    pub(super) fn new(program: interface::Program, device: Arc<ComputeDevice>) -> Self {
        let by_name = program.kernels.iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
        let variants = program.kernels.iter().map(|_| RwLock::default()).collect();
        Self { program, device, by_name, variants, data: OnceLock::new() }
    }

    pub fn program(&self) -> &interface::Program {
        &self.program
    }

    /// The place of a kernel among the program's.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The code for a variant of a kernel: from memory, from the disk or from the compiler.
    pub fn code(
        &self,
        device: &Arc<dyn device::Device>,
        kernel: usize,
        variant: &VariantKey,
        launch: Option<Sighting>,
    ) -> Result<Arc<dyn device::Executable>> {
        let (info, known) = (&self.program.kernels[kernel], &self.variants[kernel]);
        loop {
            if let Some(generated) = known.read().iter().find(|known| known.variant == *variant) {
                let special = |launch| generated.specializer.code(launch, info, variant, device);
                if let Some(code) = launch.and_then(special) {
                    return Ok(code);
                }
                let load = || Ok(device.load(info, &generated.code)?);
                return get_or_try(&generated.loaded, load).cloned();
            }
            // No lock is held, so launches of other variants go on. A race only makes a spare.
            let code =
                compiler::generate(&info.ir, variant, Urgency::Foreground).map_err(|failure| {
                    error!(OutOfResources, "cannot generate code for {}: {failure}", info.name)
                })?;
            known.write().push(Generated::new(variant.clone(), code));
        }
    }

    /// The program's variables and constants, which any later operation on the device can use.
    pub fn data(&self) -> Result<&device::Use> {
        get_or_try(&self.data, || data::upload(&self.program.data, &self.device))
    }

    /// The finished code in a binary: a stamp, then our internal types as they are in this build.
    pub(super) fn save(&self) -> Vec<u8> {
        let variants: Vec<_> = self.variants.iter().map(RwLock::read).collect();
        let codes: Vec<Vec<_>> = variants
            .iter()
            .map(|known| known.iter().map(|known| (&known.variant, &known.code)).collect())
            .collect();
        let mut saved = stamp(&self.device);
        postcard::to_extend(&(&self.program, codes), &mut saved).expect("code is plain data");
        saved
    }

    /// `None` if another compiler made `saved`, or made it for another target.
    pub(super) fn restore(saved: &[u8], device: &Arc<ComputeDevice>) -> Option<Self> {
        let (program, codes): (_, Vec<Vec<_>>) =
            postcard::from_bytes(saved.strip_prefix(&*stamp(device))?).ok()?;
        let mut executable = Self::new(program, device.clone());
        for (known, codes) in executable.variants.iter_mut().zip(codes) {
            let generated = codes.into_iter().map(|(variant, code)| Generated::new(variant, code));
            known.get_mut().extend(generated);
        }
        Some(executable)
    }
}

impl Generated {
    fn new(variant: VariantKey, code: Code) -> Self {
        Self { variant, code, loaded: OnceLock::new(), specializer: Specializer::default() }
    }
}

impl Executables {
    /// The description of a kernel on the first device, if it takes the same arguments on all.
    pub fn definition_of(&self, name: &str) -> Result<&KernelInfo> {
        let definitions = self.by_device.iter().flatten().map(|executable| {
            executable.find(name).map(|kernel| &executable.program.kernels[kernel])
        });
        let first = definitions.clone().flatten().next();
        let first = first.ok_or_else(|| error!(InvalidKernelName, "there is no kernel {name}"))?;
        let is_alike = |other: &KernelInfo| {
            other.arguments.iter().map(signature).eq(first.arguments.iter().map(signature))
        };
        ensure!(
            definitions.into_iter().all(|definition| definition.is_some_and(is_alike)),
            InvalidKernelDefinition,
            "the kernel {name} differs between devices"
        );
        Ok(first)
    }
}

/// An argument as it is declared, without what the compiler found out about its use.
fn signature(argument: &Argument) -> (&str, ArgumentKind) {
    let kind = match argument.kind {
        ArgumentKind::Buffer { constant, .. } => {
            ArgumentKind::Buffer { constant, access: Default::default() }
        }
        kind => kind,
    };
    (&argument.type_name, kind)
}

fn stamp(device: &ComputeDevice) -> Vec<u8> {
    let facts = postcard::to_vec(&(compiler::identity(), &device.info().target));
    blake3::hash(&facts.expect("a target is plain data")).as_bytes().to_vec()
}

/// Of two threads that race, both make a value and both get the same one.
fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
