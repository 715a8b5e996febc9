//! Assembles a component in a staging directory, and renames it into the cache when it is complete.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};

use crate::extract::extract_package;
use crate::{Component, Downloader};

const LOCK_FILE: &str = "setup.lock";
/// Belongs to the holder of the lock, who also removes what a killed process left there.
const STAGING_DIRECTORY: &str = "setup.tmp";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Installed,
    AlreadyInstalled,
}

/// Installs `component` under `cache_directory` unless it is there, and replaces an incomplete
/// copy. Concurrent calls are serialized by a file lock. Progress goes to stderr.
pub fn install_component(
    component: &Component,
    cache_directory: &Path,
    downloader: &Downloader,
) -> Result<Outcome> {
    // Checked before locking too, so that a complete cache may be read-only.
    if component.is_installed(cache_directory) {
        return Ok(Outcome::AlreadyInstalled);
    }
    let _lock = lock_directory(cache_directory)
        .with_context(|| format!("cannot create {LOCK_FILE} in {}", cache_directory.display()))?;
    if component.is_installed(cache_directory) {
        return Ok(Outcome::AlreadyInstalled);
    }
    let staging_directory = cache_directory.join(STAGING_DIRECTORY);
    let remove_staging_directory = || {
        ignore_not_found(fs::remove_dir_all(&staging_directory))
            .with_context(|| format!("cannot remove {}", staging_directory.display()))
    };
    remove_staging_directory()?;
    let target_directory = cache_directory.join(component.directory);
    let result = stage_and_rename(component, downloader, &staging_directory, &target_directory);
    result.and(remove_staging_directory()).map(|()| Outcome::Installed)
}

fn stage_and_rename(
    component: &Component,
    downloader: &Downloader,
    staging_directory: &Path,
    target_directory: &Path,
) -> Result<()> {
    let new_directory = staging_directory.join("new");
    fs::create_dir_all(&new_directory)
        .with_context(|| format!("cannot create {}", new_directory.display()))?;
    for package in component.packages {
        let archive_path = downloader.download_package(package, staging_directory)?;
        extract_package(package, &archive_path, &new_directory)
            .with_context(|| format!("cannot extract {}", package.file_name))?;
    }
    ignore_not_found(fs::rename(target_directory, staging_directory.join("old")))
        .and_then(|()| fs::rename(&new_directory, target_directory))
        .with_context(|| format!("cannot replace {}", target_directory.display()))
}

/// The lock is released when the returned file is closed.
fn lock_directory(directory: &Path) -> io::Result<File> {
    fs::create_dir_all(directory)?;
    let file = File::create(directory.join(LOCK_FILE))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            eprintln!("Waiting for another `zluda-rt setup` in {}", directory.display());
            file.lock()?;
        }
        result => result?,
    }
    Ok(file)
}

fn ignore_not_found(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
