//! A folder of `.icd` files is the one setting that all ICD loaders on Linux read alike.

use std::fs;

use anyhow::Result;
use tempfile::TempDir;

/// A temporary one that names the driver beside this program.
pub fn make_folder() -> Result<TempDir> {
    let library = crate::install::own_library()?;
    let folder = TempDir::with_prefix("scoria-vendors-")?;
    let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
    fs::write(folder.path().join("scoria.icd"), line)?;
    Ok(folder)
}
