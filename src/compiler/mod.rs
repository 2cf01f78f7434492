//! Compiled code, from the disk cache if it is there and from a `scoria-cc` process if not.

mod installed;
mod pool;
mod process;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::File;
use std::io;
use std::path::Path;

use scoria_interface::{
    BuildRequest, Built, Bytes, Code, ConstantSizes, Failure, FailureKind, FileUse,
    GenerateRequest, Reply, Request, VariantKey,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{self, Key};

pub use installed::{Identity, identity};
pub use pool::{Urgency, unload};

pub fn build(request: BuildRequest) -> Result<Built, Failure> {
    // The directory matters only through the files that a build uses, and those are checked.
    let BuildRequest { input, options, executable, target, working_directory } = &request;
    let key = Key::new("build", &(identity(), input, options, executable, target));
    if let Some(built) = recall::<Built>(&key)
        && built.files.iter().all(|file| is_unchanged(file, working_directory))
    {
        return Ok(built);
    }
    let Reply::Built(built) = pool::ask(&Request::Build(request), Urgency::Foreground)? else {
        return Err(wrong_reply());
    };
    if built.repeatable {
        remember(&key, &built);
    }
    Ok(built)
}

pub fn generate(ir: &[u8], key: &VariantKey, urgency: Urgency) -> Result<Code, Failure> {
    let request = GenerateRequest { ir: Bytes::from(ir), key: key.clone() };
    let key = Key::new("generate", &(identity(), &request));
    if let Some(code) = recall(&key) {
        return Ok(code);
    }
    let Reply::Generated(code) = pool::ask(&Request::Generate(request), urgency)? else {
        return Err(wrong_reply());
    };
    remember(&key, &code);
    Ok(code)
}

pub fn inspect(module: &[u8]) -> Result<ConstantSizes, Failure> {
    let request = Request::Inspect(Bytes::from(module));
    let key = Key::new("inspect", &(identity(), &request));
    if let Some(sizes) = recall(&key) {
        return Ok(sizes);
    }
    let Reply::Inspected(sizes) = pool::ask(&request, Urgency::Foreground)? else {
        return Err(wrong_reply());
    };
    remember(&key, &sizes);
    Ok(sizes)
}

fn is_unchanged(file: &FileUse, working_directory: &Path) -> bool {
    let path = working_directory.join(&file.path);
    match file.hash {
        Some(hash) => path.is_file() && hash_of(&path).is_ok_and(|found| found == hash),
        None => !path.exists(),
    }
}

fn hash_of(path: &Path) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}

fn recall<T: DeserializeOwned>(key: &Key) -> Option<T> {
    postcard::from_bytes(&cache::get(key)?).ok()
}

fn remember(key: &Key, result: &impl Serialize) {
    if let Ok(bytes) = postcard::to_vec(result) {
        cache::put(key, &bytes);
    }
}

fn wrong_reply() -> Failure {
    Failure::new(FailureKind::Bug, "error: scoria-cc answered a different request")
}
