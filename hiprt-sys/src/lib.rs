//! Raw bindings for the host side of HIP RT 2.5 and 3.x, loaded at run time.
//!
//! These are the calls that build geometries. Addresses on the device are `u64`.

mod types;

use std::ffi::{c_char, c_void};
use std::path::Path;

pub use types::*;

/// A release. The library accepts only its own number, and the device headers must be its own too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// Newest first.
    pub const KNOWN: [Version; 3] = [
        Version { major: 3, minor: 1 },
        Version { major: 3, minor: 0 },
        Version { major: 2, minor: 5 },
    ];

    /// What `hiprtCreateContext` takes.
    pub fn number(self) -> u32 {
        self.major * 1000 + self.minor
    }

    pub fn file_name(self) -> std::ffi::OsString {
        libloading::library_filename(format!("hiprt{:05}64", self.number()))
    }
}

/// `hiprtError`: 0 is success.
pub type Status = u32;
pub type Context = *mut c_void;
pub type Stream = *mut c_void;

/// A geometry's handle is an address on the device.
pub struct Library {
    pub version: Version,
    pub create_context: unsafe extern "C" fn(u32, &ContextCreationInput, &mut Context) -> Status,
    /// 3.x also returns a status, which the C calling convention lets a caller leave unread.
    pub set_cache_folder: unsafe extern "C" fn(Context, *const c_char),
    pub get_temporary_size:
        unsafe extern "C" fn(Context, &GeometryBuildInput, BuildOptions, &mut usize) -> Status,
    pub create_geometry:
        unsafe extern "C" fn(Context, &GeometryBuildInput, BuildOptions, &mut u64) -> Status,
    /// Takes a [`build_operation`], and after the options the temporary buffer.
    pub build_geometry: unsafe extern "C" fn(
        Context,
        u32,
        &GeometryBuildInput,
        BuildOptions,
        u64,
        Stream,
        u64,
    ) -> Status,
    pub destroy_geometry: unsafe extern "C" fn(Context, u64) -> Status,
    /// Keeps the functions above alive.
    pub file: libloading::Library,
}

impl Library {
    /// # Safety
    /// If the file has HIP RT's functions, it is HIP RT of this version.
    pub unsafe fn load(path: &Path, version: Version) -> Result<Self, libloading::Error> {
        // SAFETY: the caller's promise. The types are those of `hiprt.h`, where a C++ reference is
        // a pointer.
        unsafe {
            let file = libloading::Library::new(path)?;
            Ok(Library {
                version,
                create_context: *file.get(b"hiprtCreateContext")?,
                set_cache_folder: *file.get(b"hiprtSetCacheDirPath")?,
                get_temporary_size: *file.get(b"hiprtGetGeometryBuildTemporaryBufferSize")?,
                create_geometry: *file.get(b"hiprtCreateGeometry")?,
                build_geometry: *file.get(b"hiprtBuildGeometry")?,
                destroy_geometry: *file.get(b"hiprtDestroyGeometry")?,
                file,
            })
        }
    }
}
