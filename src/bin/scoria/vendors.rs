//! A folder of `.icd` files is the one setting that all ICD loaders read alike.

use std::env::{self, consts};
use std::{fs, io};

use tempfile::TempDir;

/// A temporary one that names the driver beside this program.
pub fn make_folder() -> io::Result<TempDir> {
    let name = format!("{}scoria{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let library = env::current_exe()?.with_file_name(name);
    if !library.exists() {
        return Err(io::Error::other(format!("the driver is missing: {}", library.display())));
    }
    let folder = TempDir::with_prefix("scoria-vendors-")?;
    let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
    fs::write(folder.path().join("scoria.icd"), line)?;
    Ok(folder)
}
