//! Finds HIP RT: its device headers, and its library if that lies with them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hiprt_sys::Version;
use zluda_rt_core::device::DeviceError;

use crate::{Result, system};

const SETTING: &str = "ZLUDA_RT_HIPRT";
const TRAVERSAL: &str = "hiprt/impl/hiprt_device_impl.h";
/// Searched only if the pinned version is neither in the installation nor in our cache.
const SYSTEM_DIRECTORIES: [&str; 3] = ["/opt/rocm", "/usr/local", "/usr"];
const LIBRARY_DIRECTORIES: [&str; 6] =
    ["", "lib", "lib64", "lib/x86_64-linux-gnu", "bin", "dist/bin/Release"];
/// The digest of the headers that `zluda-rt setup hiprt` installs and the package carries.
const PINNED_DIGEST: &str = "0c1db26d97602d687a31ac75ec0ca5b08939046b80536fc1acfbc8c47b2640eb";

macro_rules! embedded {
    ($($folder:literal: $($name:literal)*;)*) => {
        &[$($(($name, include_str!(concat!("../../../shaders/", $folder, "/", $name))),)*)*]
    };
}

/// The name and the text of each of our own headers.
const OURS: &[(&str, &str)] = embedded! {
    "device": "abi.h" "watertight.h";
    "gpu": "atomics.h" "grid.h" "hiprt_nodes.h" "host.h" "job.h" "kernel.h" "operations.h";
    "gpu": "platform.h" "shapes.h" "traversal.h" "walk.h" "wave.h";
};

pub struct Hiprt {
    pub(crate) directory: PathBuf,
    /// 2 or 3, whose nodes and traversal classes differ.
    pub major: u32,
    /// The name and the text of each header that a megakernel may include, ours among them.
    pub headers: Vec<(String, Vec<u8>)>,
    /// Whether these are the headers that this build was tested with.
    pub is_pinned: bool,
    pub(crate) digest: blake3::Hash,
}

fn hash_headers(headers: &[(String, Vec<u8>)]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for (name, text) in headers {
        hasher.update(name.as_bytes()).update(blake3::hash(text).as_bytes());
    }
    hasher.finalize()
}

impl Hiprt {
    pub fn find() -> Result<Self> {
        let chosen = std::env::var_os(SETTING).filter(|directory| !directory.is_empty());
        let directories: Vec<PathBuf> = match &chosen {
            Some(directory) => std::path::absolute(directory).into_iter().collect(),
            // The cache comes first because only its copy has a libhiprt.
            None => (system::resolve_cache_path("hiprt").into_iter())
                .chain(system::find_in_installation(&["hiprt", "../lib/zluda-rt/hiprt"]))
                .chain(SYSTEM_DIRECTORIES.map(PathBuf::from))
                .collect(),
        };
        for directory in directories {
            for include in [directory.join("include"), directory.clone()] {
                if include.join(TRAVERSAL).is_file() {
                    return Self::read(directory, &include).map_err(|error| {
                        let problem = format!("HIP RT's headers in {include:?} cannot be read");
                        DeviceError::Unavailable(format!("{problem}: {error}"))
                    });
                }
            }
        }
        Err(DeviceError::Unavailable(match chosen {
            Some(directory) => format!("{SETTING} is {directory:?}, which has no {TRAVERSAL}"),
            None => "HIP RT's headers are missing; run `zluda-rt setup gpu`".into(),
        }))
    }

    fn read(directory: PathBuf, include: &Path) -> io::Result<Self> {
        let mut headers = Vec::new();
        for part in ["hiprt", "hiprt/impl"] {
            for entry in fs::read_dir(include.join(part))? {
                let entry = entry?;
                if let Some(name) = entry.file_name().to_str().filter(|name| name.ends_with(".h")) {
                    headers.push((format!("{part}/{name}"), fs::read(entry.path())?));
                }
            }
        }
        // hiprtc refuses an empty header.
        headers.retain(|(_, text)| !text.is_empty());
        headers.sort();
        let is_pinned = hash_headers(&headers).to_hex().as_str() == PINNED_DIGEST;
        headers.extend(OURS.iter().map(|&(name, text)| (name.into(), text.into())));
        let major = if include.join("hiprt/impl/Header.h").is_file() { 3 } else { 2 };
        Ok(Hiprt { directory, major, digest: hash_headers(&headers), headers, is_pinned })
    }

    /// Rejects headers whose nodes differ from those that we write. `compile` builds a source.
    pub(crate) fn check_node_layout(&self, compile: impl FnOnce(&str) -> Result<()>) -> Result<()> {
        if self.is_pinned {
            return Ok(());
        }
        let source = "#include \"hiprt_nodes.h\"\n__global__ void check_layout() {}\n";
        compile(source).map_err(|error| {
            let log = error.to_string();
            let cause = log.lines().find(|line| line.contains("error")).unwrap_or(&log);
            DeviceError::Unavailable(format!(
                "the HIP RT in {:?} is not compatible ({cause}); unset {SETTING} and run \
                 `zluda-rt setup hiprt` for the supported version",
                self.directory
            ))
        })
    }

    /// Loads the library that was installed or built with these headers.
    pub fn load_library(&self) -> Result<hiprt_sys::Library, String> {
        for version in Version::KNOWN.into_iter().filter(|version| version.major == self.major) {
            for directory in LIBRARY_DIRECTORIES {
                let path = self.directory.join(directory).join(version.file_name());
                if path.is_file() {
                    // SAFETY: the file's name gives its version.
                    let library = unsafe { hiprt_sys::Library::load(&path, version) };
                    return library.map_err(|error| error.to_string());
                }
            }
        }
        Err(format!("there is none in {:?}; run `zluda-rt setup hiprt`", self.directory))
    }

    /// The options that every compiler needs for a megakernel.
    pub(crate) fn options(&self, flushes_denormals: bool) -> Vec<String> {
        vec![
            "-std=c++17".into(),
            format!("-DZRT_HIPRT_MAJOR={}", self.major),
            format!("-DZRT_FLUSHES={}", u32::from(flushes_denormals)),
        ]
    }

    /// Covers all that decides compiled code.
    pub(crate) fn cache_key(
        &self,
        compiler: &str,
        options: &[String],
        source: &str,
    ) -> blake3::Hash {
        let described = format!("{compiler:?}{options:?}{}", self.digest);
        blake3::Hasher::new().update(described.as_bytes()).update(source.as_bytes()).finalize()
    }
}
