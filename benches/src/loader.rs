//! Asking and steering the ICD loader.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

pub fn platform_names() -> Result<Vec<String>> {
    let platforms = opencl3::platform::get_platforms().context("no OpenCL platform was found")?;
    platforms.iter().map(|platform| Ok(platform.name()?)).collect()
}

/// Has `command` see the platforms whose `.icd` files are in `folder`, and no others. Windows
/// loaders read no folder, so there they only come first.
pub fn use_vendors(command: &mut Command, folder: &Path) {
    command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    if cfg!(windows) {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let libraries =
            files.filter_map(|file| Some(fs::read_to_string(file.path()).ok()?.trim().to_owned()));
        command.env("OCL_ICD_FILENAMES", libraries.collect::<Vec<_>>().join(";"));
    }
}
