//! Installs pinned third-party libraries into a cache directory, for `zluda-rt setup`.
//!
//! A [`Component`] is a directory that is assembled from files of one or more packages. Each
//! package is downloaded, verified against its size and SHA-256, and only then extracted.

pub mod catalog;
mod download;
mod extract;
mod install;

use std::path::Path;

pub use download::Downloader;
pub use install::{Outcome, install_component};
pub use ureq::Proxy;

pub struct Component<'a> {
    /// The name and version, for messages.
    pub name: &'a str,
    /// Relative to the cache directory.
    pub directory: &'a str,
    pub packages: &'a [Package<'a>],
}

pub struct Package<'a> {
    pub source: Source<'a>,
    pub file_name: &'a str,
    /// In bytes.
    pub size: u64,
    /// In lower-case hexadecimal.
    pub sha256: &'a str,
    /// The files and directories to extract: the path in the package, and the path relative to the
    /// component's directory.
    pub paths: &'a [(&'a str, &'a str)],
}

pub enum Source<'a> {
    /// A `.conda` archive in conda-forge's `linux-64` subdirectory.
    CondaForge,
    /// A wheel, which `pip download` selects with these arguments.
    Pip(&'a [&'a str]),
}

impl Component<'_> {
    /// Returns true if every path that the component installs exists under `cache_directory`.
    pub fn is_installed(&self, cache_directory: &Path) -> bool {
        let directory = cache_directory.join(self.directory);
        let mut paths = self.packages.iter().flat_map(|package| package.paths);
        paths.all(|(_, installed_path)| directory.join(installed_path).exists())
    }
}
