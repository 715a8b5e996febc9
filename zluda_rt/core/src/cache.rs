//! Compiled code on disk, found by a hash of all that decides it.
//!
//! The cache only ever saves time: whatever goes wrong with it is a miss. An entry is a checksum
//! and the code, and appears by a rename, so processes can share a folder with no lock.

mod platform;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use blake3::{Hash, OUT_LEN};

use crate::device::Settings;

const EXTENSION: &str = "kernel";

pub struct Cache {
    folder: Option<PathBuf>,
    limits: [u64; 2],
    is_trim_due: AtomicBool,
}

impl Cache {
    pub fn open(settings: &Settings) -> Self {
        let folder = settings.cache.as_deref().and_then(|wanted| {
            let folder = platform::secure(&platform::own_folder(wanted));
            folder.inspect_err(|error| tracing::warn!(%error, "the kernel cache is off")).ok()
        });
        Cache { folder, limits: settings.cache_limits, is_trim_due: AtomicBool::new(false) }
    }

    pub fn get(&self, key: Hash) -> Option<Vec<u8>> {
        logged(read(&path(self.folder.as_ref()?, key), key))
    }

    pub fn insert(&self, key: Hash, code: &[u8]) {
        if let Some(folder) = &self.folder {
            logged(write(folder, &path(folder, key), key, code));
            // Trimming looks at every entry, so it is drawn by lot, once in this many bytes or so.
            let interval = (self.limits[1] / 64).max(1);
            let lot: u64 = bytemuck::pod_read_unaligned(&key.as_bytes()[..8]);
            self.is_trim_due.fetch_or(lot % interval < code.len() as u64, Ordering::Relaxed);
        }
    }

    pub fn get_or_insert<E>(
        &self,
        key: Hash,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        self.get(key).map_or_else(|| make().inspect(|code| self.insert(key, code)), Ok)
    }

    /// Removes the entries that were used longest ago, if the cache has passed its limit.
    pub fn trim(&self) {
        let [low, high] = self.limits;
        if let Some(folder) = &self.folder
            && high > 0
            && self.is_trim_due.load(Ordering::Relaxed)
        {
            logged(trim(folder, low, high));
        }
    }
}

/// Creates `directory` if it is missing, and fails unless entries can be written there.
pub(crate) fn prepare_directory(directory: &Path) -> io::Result<()> {
    let directory = platform::own_folder(directory);
    platform::create_directory(&directory)?;
    platform::check_writable(&directory)
}

fn path(folder: &Path, key: Hash) -> PathBuf {
    folder.join(format!("{key}.{EXTENSION}"))
}

fn logged<T>(result: io::Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::debug!(%error, "kernel cache")).ok()
}

/// Covers the key too, so that an entry under another's name is refused.
fn checksum(key: Hash, code: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), code)
}

fn read(path: &Path, key: Hash) -> io::Result<Vec<u8>> {
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(io::Error::other("an entry is not a plain file"));
    }
    let mut file = File::open(path)?;
    if !platform::is_private(&file.metadata()?) {
        return Err(io::Error::other("an entry can be written by another user"));
    }
    let (mut stored, mut code) = ([0; OUT_LEN], Vec::new());
    file.read_exact(&mut stored)?;
    file.read_to_end(&mut code)?;
    if checksum(key, &code) != stored {
        return Err(io::Error::other("an entry is damaged"));
    }
    logged(file.set_modified(SystemTime::now()));
    Ok(code)
}

fn write(folder: &Path, path: &Path, key: Hash, code: &[u8]) -> io::Result<()> {
    if (OUT_LEN + code.len()) as u64 > platform::largest_file() {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // With the extension, one that a killed process leaves behind is trimmed like an entry.
    let mut file = tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), folder)?;
    file.write_all(checksum(key, code).as_bytes())?;
    file.write_all(code)?;
    file.persist(path)?;
    Ok(())
}

/// When each entry was last used, its size and its path. Other files in the folder are not ours.
pub fn entries(folder: &Path) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
    Ok((fs::read_dir(platform::own_folder(folder))?.flatten())
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == EXTENSION))
        .filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect())
}

fn trim(folder: &Path, low: u64, high: u64) -> io::Result<()> {
    let mut entries = entries(folder)?;
    let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
    if total <= high {
        return Ok(());
    }
    entries.sort();
    for (_, size, path) in entries {
        if total > low && fs::remove_file(path).is_ok() {
            total -= size;
        }
    }
    Ok(())
}
