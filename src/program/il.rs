//! A SPIR-V module, and the values of its specialisation constants. Only the compiler reads it.

use std::collections::BTreeMap;

use scoria_interface::{BuildInput, ConstantSizes, FailureKind, Il};

use crate::process::sync::Mutex;
use crate::{Result, bail, compiler, ensure, error};

pub struct IlModule {
    bytes: Vec<u8>,
    /// `None` if there is no compiler.
    sizes: Option<ConstantSizes>,
    constants: Mutex<BTreeMap<u32, u64>>,
}

impl IlModule {
    pub(super) fn new(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.is_empty(), InvalidValue, "there is no module");
        let sizes = match compiler::identity().map(|_| compiler::inspect(bytes)).transpose() {
            Ok(sizes) => sizes,
            Err(failure) if failure.kind == FailureKind::Program => {
                bail!(InvalidValue, "{}", failure.log.trim_end())
            }
            Err(failure) => bail!(OutOfResources, "{}", failure.log.trim_end()),
        };
        Ok(Self { bytes: bytes.to_vec(), sizes, constants: Mutex::default() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The value counts from the next build or compilation on.
    pub fn set_constant(&self, id: u32, value: &[u8]) -> Result<()> {
        let Some(sizes) = &self.sizes else { bail!(CompilerNotAvailable, "there is no compiler") };
        let &size =
            sizes.get(&id).ok_or_else(|| error!(InvalidSpecId, "no constant has id {id}"))?;
        ensure!(value.len() == size, InvalidValue, "constant {id} takes {size} bytes");
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(value);
        self.constants.lock().insert(id, u64::from_le_bytes(bits));
        Ok(())
    }

    pub(super) fn input(&self) -> BuildInput {
        let constants = self.constants.lock().clone();
        BuildInput::Il(Il { module: self.bytes.clone().into(), constants })
    }
}
