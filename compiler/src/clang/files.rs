//! The files that clang sees: the source, the application's headers and our own, then the disk.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use scoria_interface::{FileUse, Header};

pub const SOURCE: &str = "<source>";
pub const PRELUDE: &str = "/<scoria>/prelude.h";

const OWN_FOLDER: &str = "/<scoria>";
const OWN_HEADERS: [(&str, &[u8]); 2] = [
    ("prelude.h", include_bytes!("prelude.h")),
    ("opencl-c-base.h", include_bytes!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"))),
];

/// The most text that one build may read, its headers included.
pub const TEXT_LIMIT: u64 = 512 << 20;

pub struct Files<'a> {
    working_directory: &'a Path,
    /// Each ends in a zero byte, as clang needs.
    texts: Vec<Vec<u8>>,
    in_memory: HashMap<PathBuf, usize>,
    /// By canonical path, so that `#pragma once` knows a file under any name.
    on_disk: HashMap<PathBuf, usize>,
    uses: BTreeMap<PathBuf, Option<[u8; 32]>>,
    bytes_read: u64,
    /// A file was there but could not be read, which a [`FileUse`] cannot say.
    met_unreadable: bool,
}

impl<'a> Files<'a> {
    pub fn new(source: &[u8], headers: &[Header], working_directory: &'a Path) -> Self {
        let mut files = Self {
            working_directory,
            texts: Vec::new(),
            in_memory: HashMap::new(),
            on_disk: HashMap::new(),
            uses: BTreeMap::new(),
            bytes_read: 0,
            met_unreadable: false,
        };
        let own = OWN_HEADERS.map(|(name, text)| (Path::new(OWN_FOLDER).join(name), text));
        let given =
            headers.iter().map(|header| (simplify(Path::new(&header.name)), &header.text[..]));
        for (path, text) in own.into_iter().chain([(SOURCE.into(), source)]).chain(given) {
            let index = files.keep(text.to_vec());
            // Of two headers with one name, OpenCL uses the first.
            files.in_memory.entry(path).or_insert(index);
        }
        files
    }

    /// A number that tells the file from all others, and its text with the closing zero.
    pub fn open(&mut self, path: &Path) -> Option<(usize, &[u8])> {
        let index =
            self.in_memory.get(&simplify(path)).copied().or_else(|| self.open_on_disk(path))?;
        Some((index, &self.texts[index]))
    }

    pub fn is_past_limit(&self) -> bool {
        self.bytes_read > TEXT_LIMIT
    }

    /// Whether the same request gives the same result for as long as the used files stay the same.
    pub fn is_repeatable(&self) -> bool {
        !self.met_unreadable
            && !self.texts[OWN_HEADERS.len()..].iter().any(|text| reads_clock(text))
    }

    pub fn into_uses(self) -> Vec<FileUse> {
        self.uses.into_iter().map(|(path, hash)| FileUse { path, hash }).collect()
    }

    fn keep(&mut self, mut text: Vec<u8>) -> usize {
        self.bytes_read += text.len() as u64;
        text.push(0);
        self.texts.push(text);
        self.texts.len() - 1
    }

    fn open_on_disk(&mut self, path: &Path) -> Option<usize> {
        let index = match self.read(path) {
            Ok(index) => Some(index),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                None
            }
            Err(_) => {
                self.met_unreadable = true;
                return None;
            }
        };
        let text = index.and_then(|index| self.texts[index].strip_suffix(&[0]));
        self.uses.insert(path.to_owned(), text.map(|text| blake3::hash(text).into()));
        index
    }

    fn read(&mut self, path: &Path) -> io::Result<usize> {
        let path = fs::canonicalize(self.working_directory.join(path))?;
        if let Some(&index) = self.on_disk.get(&path) {
            return Ok(index);
        }
        // A device or a pipe may never end.
        if !path.is_file() || self.is_past_limit() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut text = Vec::new();
        File::open(&path)?.take(TEXT_LIMIT + 1).read_to_end(&mut text)?;
        let index = self.keep(text);
        if self.is_past_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.on_disk.insert(path, index);
        Ok(index)
    }
}

pub fn reads_clock(text: &[u8]) -> bool {
    ["__DATE__", "__TIME__", "__TIMESTAMP__"]
        .iter()
        .any(|name| memchr::memmem::find(text, name.as_bytes()).is_some())
}

/// Resolves `.` and `..` without looking at the disk.
fn simplify(path: &Path) -> PathBuf {
    let mut simple = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if simple.file_name().is_some() => _ = simple.pop(),
            _ => simple.push(component),
        }
    }
    simple
}
