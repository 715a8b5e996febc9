//! Embree 4, for single rays and for packets.

mod callbacks;
mod edits;
mod ffi;
mod queries;
mod scene;

use std::ffi::CString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use callbacks::{Cutout, Primitive};
pub use ffi::{Hit, Ray, RayHit};
pub use queries::Traversal;
pub use scene::{Scene, SceneBuilder};

use crate::benchmark::processor::InstructionSet;

const LIBRARY: &str = "libembree4.so.4";

pub struct Embree {
    functions: ffi::Functions,
    device: ffi::Handle,
}

impl Embree {
    /// Takes the library at `path`, else that of `zluda-rt setup embree`, else the system's.
    pub fn open(path: Option<&Path>, build_threads: usize) -> Result<Self> {
        let path = path.map_or_else(default_path, Path::to_owned);
        // SAFETY: the user vouches for the library that they name or install.
        let functions = unsafe { ffi::Functions::load(&path) }.with_context(|| {
            format!(
                "cannot load Embree 4 from {}; `zluda-rt setup embree` installs it, --embree names \
                 another copy, and --no-embree leaves the comparison out",
                path.display()
            )
        })?;
        let widest = match InstructionSet::chosen() {
            InstructionSet::Avx512 => "avx512",
            InstructionSet::Avx2 => "avx2",
            InstructionSet::Baseline => "sse2",
        };
        let settings = CString::new(format!("threads={build_threads},max_isa={widest}"))?;
        // SAFETY: the settings are a C string.
        let device = unsafe { (functions.new_device)(settings.as_ptr()) };
        ensure!(!device.is_null(), "Embree refused to start with {settings:?}");
        Ok(Self { functions, device })
    }

    pub fn version(&self) -> String {
        // SAFETY: the device is live.
        let n = unsafe { (self.functions.device_property)(self.device, ffi::PROPERTY_VERSION) };
        format!("{}.{}.{}", n / 10000, n / 100 % 100, n % 100)
    }

    /// Embree keeps the first error of each thread until it is asked for it.
    fn check(&self) -> Result<()> {
        // SAFETY: the device is live.
        let code = unsafe { (self.functions.device_error)(self.device) };
        ensure!(code == 0, "Embree failed with RTCError {code}");
        Ok(())
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: the device is live, and its scenes borrow `self`, so they are gone.
        unsafe { (self.functions.release_device)(self.device) }
    }
}

fn default_path() -> PathBuf {
    let installed = dirs::cache_dir().map(|cache| cache.join("zluda-rt/embree/lib").join(LIBRARY));
    installed.filter(|path| path.exists()).unwrap_or_else(|| LIBRARY.into())
}
