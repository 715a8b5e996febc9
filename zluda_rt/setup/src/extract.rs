//! Extracts the listed paths of a verified package.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ruzstd::decoding::StreamingDecoder;
use zip::ZipArchive;

use crate::{Package, Source};

type Archive = ZipArchive<BufReader<File>>;

pub fn extract_package(package: &Package, archive_path: &Path, directory: &Path) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(archive_path)?))?;
    match package.source {
        Source::CondaForge => extract_conda(package, &mut archive, directory)?,
        Source::Pip(_) => extract_wheel(package, &mut archive, directory)?,
    }
    for (packaged_path, installed_path) in package.paths {
        ensure!(directory.join(installed_path).exists(), "the package has no {packaged_path}");
    }
    Ok(())
}

/// A `.conda` file is a ZIP archive whose payload is the member `pkg-STEM.tar.zst`.
fn extract_conda(package: &Package, archive: &mut Archive, directory: &Path) -> Result<()> {
    let member_name = format!("pkg-{}.tar.zst", package.file_name.trim_end_matches(".conda"));
    let member = archive.by_name(&member_name).context(member_name)?;
    for entry in tar::Archive::new(StreamingDecoder::new(BufReader::new(member))?).entries()? {
        let mut entry = entry?;
        let Some(path) = map_path(package, &entry.path()?, directory) else { continue };
        if entry.header().entry_type().is_file() {
            write_file(&mut entry, &path)?;
        } else {
            create_parent_directory(&path)?;
            entry.unpack(&path)?;
        }
    }
    Ok(())
}

fn extract_wheel(package: &Package, archive: &mut Archive, directory: &Path) -> Result<()> {
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.enclosed_name().filter(|_| entry.is_file());
        if let Some(path) = name.and_then(|name| map_path(package, &name, directory)) {
            write_file(&mut entry, &path)?;
        }
    }
    Ok(())
}

/// Returns the output path of the entry at `entry_path`, or `None` if it is not to be extracted.
fn map_path(package: &Package, entry_path: &Path, directory: &Path) -> Option<PathBuf> {
    package.paths.iter().find_map(|(packaged_path, installed_path)| {
        let suffix = entry_path.strip_prefix(packaged_path).ok()?;
        let mut path = directory.join(installed_path);
        path.extend(suffix);
        Some(path)
    })
}

fn create_parent_directory(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Syncs the file, so that a power failure after the final rename cannot leave it truncated.
fn write_file(contents: &mut impl Read, path: &Path) -> io::Result<()> {
    create_parent_directory(path)?;
    let mut file = File::create(path)?;
    io::copy(contents, &mut file)?;
    file.sync_all()
}
