//! The result of a build, a compilation or a link for one device.

use std::sync::{Arc, OnceLock};

use scoria_interface::{Bytes, Container};

use super::{BinaryKind, Executable};
use crate::platform::ComputeDevice;
use crate::{Result, error};

pub struct Binary {
    kind: BinaryKind,
    options: String,
    bitcode: Bytes,
    /// A binary that was loaded has none, until a build replaces it.
    executable: Option<Arc<Executable>>,
    /// Fixed when first asked for, since applications ask for the size and the bytes apart.
    bytes: OnceLock<Vec<u8>>,
}

impl Binary {
    pub(super) fn new(
        kind: BinaryKind,
        options: String,
        bitcode: Bytes,
        executable: Option<Executable>,
    ) -> Self {
        Self {
            kind,
            options,
            bitcode,
            executable: executable.map(Arc::new),
            bytes: OnceLock::new(),
        }
    }

    /// Accepts what [`bytes`](Self::bytes) gave for any device, in any release up to this one.
    pub fn load(bytes: &[u8]) -> Result<Arc<Self>> {
        let Container { kind, options, bitcode, .. } =
            Container::read(bytes).map_err(|cause| error!(InvalidBinary, "{cause}"))?;
        let binary = Self::new(kind, options.into(), bitcode.to_vec().into(), None);
        Ok(Arc::new(Self { bytes: bytes.to_vec().into(), ..binary }))
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get_or_init(|| {
            let finished = &self.executable.as_deref().map_or_default(Executable::save);
            Container { kind: self.kind, options: &self.options, bitcode: &self.bitcode, finished }
                .write()
        })
    }

    pub fn kind(&self) -> BinaryKind {
        self.kind
    }

    /// The size of its variables in the global address space.
    pub fn variable_bytes(&self) -> u64 {
        self.executable.as_ref().map_or(0, |executable| executable.program().data.variable_bytes)
    }

    /// The same binary with an executable, if its finished code suits `device` and this compiler.
    pub(super) fn restore(&self, device: &Arc<ComputeDevice>) -> Option<Self> {
        let executable = Executable::restore(Container::read(self.bytes()).ok()?.finished, device)?;
        Some(Self::new(self.kind, self.options.clone(), self.bitcode.clone(), Some(executable)))
    }

    pub(super) fn options(&self) -> &str {
        &self.options
    }

    pub(super) fn bitcode(&self) -> &Bytes {
        &self.bitcode
    }

    pub(super) fn executable(&self) -> Option<&Arc<Executable>> {
        self.executable.as_ref()
    }
}
