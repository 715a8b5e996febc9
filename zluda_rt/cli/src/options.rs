//! The options that several commands share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;
use optix_client::Library;
use zluda_rt_core::device::MOST_THREADS;

use crate::install;

pub const DEVICE_SETTING: &str = "ZLUDA_RT_DEVICE";
pub const THREAD_SETTING: &str = "ZLUDA_RT_THREADS";
pub const DEVICES: [&str; 4] = ["cpu", "hip", "cuda", "auto"];

const LONGEST_SIDE: u32 = 16384;

#[derive(clap::Args)]
pub struct LibraryOptions {
    /// The liboptix to render with [default: ours]
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,

    /// The device of our library: cpu, hip, cuda or auto [default: ZLUDA_RT_DEVICE, else the best one]
    #[arg(long, value_name = "NAME")]
    device: Option<OsString>,

    /// The number of CPU threads [default: as many as this process may use]
    #[arg(long, value_name = "N", env = THREAD_SETTING, value_parser = parse_threads)]
    pub threads: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
pub struct EmbreeOptions {
    /// Embree 4's shared library [default: from `zluda-rt setup embree`, else the system's]
    #[arg(id = "embree", long = "embree", value_name = "PATH", env = "ZLUDA_RT_EMBREE")]
    pub path: Option<PathBuf>,

    /// Time the liboptix alone
    #[arg(id = "no_embree", long = "no-embree")]
    pub is_off: bool,
}

impl LibraryOptions {
    pub fn is_ours(&self) -> bool {
        self.library.is_none()
    }

    pub fn path(&self) -> Result<PathBuf> {
        // The loader would search for a bare name, and not take the file in this folder.
        self.library.as_ref().map_or_else(install::library, |path| Ok(std::path::absolute(path)?))
    }

    pub fn thread_count(&self) -> std::io::Result<NonZeroUsize> {
        self.threads.map_or_else(std::thread::available_parallelism, Ok)
    }

    /// # Safety
    /// The process has one thread, because this sets an environment variable.
    pub unsafe fn load(&self) -> Result<Library> {
        if let Some(device) = &self.device {
            // SAFETY: the caller's promise.
            unsafe { std::env::set_var(DEVICE_SETTING, device) };
        }
        Ok(Library::load(self.path()?)?)
    }
}

pub fn parse_threads(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("give a number from 1 to {MOST_THREADS}"))
}

pub fn parse_size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let size = text.split_once(['x', 'X']).and_then(|(x, y)| Some(UVec2::new(side(x)?, side(y)?)));
    size.ok_or_else(|| format!("give WIDTHxHEIGHT, each from 1 to {LONGEST_SIDE}, such as 800x600"))
}
