//! Where `scoria-cc` is, and which build of it.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::system;
use crate::settings::settings;

/// Changes whenever the compiler's results may. It is shown as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity([u8; 32]);

impl std::fmt::Display for Identity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0[..4].iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

/// `None` if there is no compiler beside the library. Starts no process.
pub fn identity() -> Option<Identity> {
    INSTALLED.as_ref().ok().map(|installed| installed.identity)
}

pub struct Installed {
    path: PathBuf,
    /// Kept open, so that an upgrade cannot take it from a running program.
    file: Option<File>,
    identity: Identity,
}

pub static INSTALLED: LazyLock<Result<Installed, String>> = LazyLock::new(|| {
    let library = system::library_path()
        .map_err(|error| format!("cannot tell where Scoria's library is: {error}"))?;
    let path = library.with_file_name(format!("scoria-cc{EXE_SUFFIX}"));
    let identity = identify(&path).map_err(|error| {
        format!("cannot read {}, which must lie beside the library: {error}", path.display())
    })?;
    // A clone is numbered from 3, so it cannot take the place of a standard stream that is closed.
    let file = File::open(&path).and_then(|file| file.try_clone()).ok();
    Ok(Installed { path, file, identity })
});

impl Installed {
    /// A name of the compiler that matches this library and what it has built so far.
    pub fn runnable(&self) -> io::Result<PathBuf> {
        let names = [Some(self.path.clone()), self.file.as_ref().and_then(system::path_of_open)];
        // The host may have closed our descriptor, and opened a pipe under its number.
        let is_ours = |path: &PathBuf| path.is_file() && identify(path).ok() == Some(self.identity);
        let found = names.into_iter().flatten().find(is_ours);
        found.ok_or_else(|| io::Error::other("it was replaced while this program was running"))
    }
}

/// The whole file is too long to hash at each start. Its first page holds the linker's build id.
fn identify(path: &Path) -> io::Result<Identity> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let facts =
        (env!("CARGO_PKG_VERSION"), metadata.len(), modified, &settings().compiler_variables);
    let mut bytes = postcard::to_vec(&facts).map_err(io::Error::other)?;
    bytes.reserve(4096);
    file.take(4096).read_to_end(&mut bytes)?;
    Ok(Identity(blake3::hash(&bytes).into()))
}
