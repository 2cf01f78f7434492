//! The disk cache: blobs stored under the hash of all that they depend on.
//!
//! Entries hold executable code, so each is private to its user, written atomically and
//! checksummed. Whatever goes wrong here, the caller sees only a miss.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::Serialize;

use crate::settings::settings;

/// The cache is trimmed about this many times while its capacity is written once.
const TRIMS_PER_FILL: u64 = 16;

/// The least room that a file takes on disk.
const BLOCK_BYTES: u64 = 4096;

/// Marks our files, half-written ones too. The folder may hold others, which we never touch.
const SUFFIX: &str = ".scoria-cache";

#[derive(Clone, Copy, PartialEq)]
pub struct Key(blake3::Hash);

impl Key {
    /// `purpose` keeps apart different kinds of entry with equal `inputs`.
    pub fn new(purpose: &str, inputs: &impl Serialize) -> Self {
        let bytes = postcard::to_vec(&(purpose, inputs)).expect("a key is plain data");
        Self(blake3::hash(&bytes))
    }

    /// Covers the key too, so that one entry cannot pass for another.
    fn checksum(&self, blob: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), blob)
    }
}

/// The blob last stored under `key`.
pub fn get(key: &Key) -> Option<Vec<u8>> {
    STORE.as_ref()?.get(key).ok()
}

pub fn put(key: &Key, blob: &[u8]) {
    if let Some(store) = &*STORE
        && let Err(error) = store.put(key, blob)
    {
        tracing::info!("cannot write to the cache in {}: {error}", store.folder.display());
    }
}

static STORE: LazyLock<Option<Store>> = LazyLock::new(|| {
    let capacity = settings().cache_megabytes.saturating_mul(1 << 20);
    Some(Store { folder: settings().cache_directory.clone()?, capacity })
});

/// `None` if the cache is off.
pub fn store() -> Option<&'static Store> {
    STORE.as_ref()
}

pub struct Store {
    pub folder: PathBuf,
    pub capacity: u64,
}

pub struct Entry {
    path: PathBuf,
    used: SystemTime,
    /// On disk.
    pub bytes: u64,
}

impl Store {
    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{}{SUFFIX}", key.0))
    }

    fn get(&self, key: &Key) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        system::open(&self.path(key), self.capacity)?.read_to_end(&mut bytes)?;
        match bytes.split_last_chunk::<{ blake3::OUT_LEN }>() {
            Some((blob, checksum)) if key.checksum(blob) == *checksum => {
                bytes.truncate(blob.len());
                Ok(bytes)
            }
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn put(&self, key: &Key, blob: &[u8]) -> io::Result<()> {
        let bytes = (blob.len() + blake3::OUT_LEN) as u64;
        if bytes > self.capacity.min(system::largest_file()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        system::create_folder(&self.folder)?;
        let checksum = key.checksum(blob);

        // Listing the folder is slow, and a running total would need a lock between processes.
        // So each entry draws a lot, with odds that follow its size.
        let lot = u64::from_le_bytes(std::array::from_fn(|i| checksum.as_bytes()[i]));
        let interval = (self.capacity / TRIMS_PER_FILL).max(1);
        if lot % interval < bytes.next_multiple_of(BLOCK_BYTES) {
            self.trim((self.capacity - bytes).saturating_sub(4 * interval))?;
        }

        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(blob)?;
        file.write_all(checksum.as_bytes())?;
        file.persist(self.path(key))?;
        Ok(())
    }

    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let files = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files?.flatten(),
        };
        let ours =
            files.filter(|file| file.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
        let entries = ours.filter_map(|file| {
            let metadata = file.metadata().ok()?;
            let bytes = metadata.len().next_multiple_of(BLOCK_BYTES);
            Some(Entry { path: file.path(), used: metadata.accessed().ok()?, bytes })
        });
        Ok(entries.collect())
    }

    /// Removes the entries that were used longest ago, until the rest fit in `room`.
    pub fn trim(&self, room: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort_unstable_by_key(|entry| entry.used);
        let mut total = 0;
        for entry in entries.into_iter().rev() {
            total += entry.bytes;
            if total >= room {
                // Another process may have removed it first.
                _ = fs::remove_file(entry.path);
            }
        }
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn store_in(folder: &tempfile::TempDir) -> Store {
        Store { folder: folder.path().join("cache"), capacity: 1 << 20 }
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(&folder);
        let (key, other) = (Key::new("test", &1), Key::new("test", &2));
        store.put(&key, b"code").unwrap();
        assert_eq!(store.get(&key).unwrap(), b"code");

        fs::copy(store.path(&key), store.path(&other)).unwrap();
        assert!(store.get(&other).is_err());

        let whole = fs::read(store.path(&key)).unwrap();
        for at in 0..whole.len() {
            let mut altered = whole.clone();
            altered[at] ^= 1;
            for damaged in [&altered, &whole[..at]] {
                fs::write(store.path(&key), damaged).unwrap();
                assert!(store.get(&key).is_err());
            }
        }
    }

    #[test]
    fn entries_are_private_and_others_are_distrusted() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(&folder);
        let key = Key::new("test", &1);
        store.put(&key, b"code").unwrap();
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(store.folder.clone()), mode(store.path(&key))), (0o700, 0o600));

        fs::set_permissions(store.path(&key), fs::Permissions::from_mode(0o666)).unwrap();
        assert!(store.get(&key).is_err());
    }

    #[test]
    fn the_size_is_capped_and_foreign_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(&folder);
        fs::create_dir(&store.folder).unwrap();
        fs::write(store.folder.join("notes"), "mine").unwrap();
        for n in 0..400 {
            let key = Key::new("test", &n);
            store.put(&key, &[0; 16_000]).unwrap();
            assert!(store.get(&key).is_ok());
        }
        let files = fs::read_dir(&store.folder).unwrap().flatten();
        let total: u64 = files.map(|file| file.metadata().unwrap().len()).sum();
        assert!((store.capacity / 2..=store.capacity).contains(&total), "{total} bytes");
        assert!(store.folder.join("notes").exists());
    }
}
