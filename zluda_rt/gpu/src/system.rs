//! Linux specifics: library search paths, and threads with their own working directory.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;
use zluda_rt_core::device::DeviceError;

use crate::Result;

/// A vendor library that may be installed under several names and in several directories.
pub struct LibrarySearch {
    description: &'static str,
    /// The environment variable that names a file to use in place of the search.
    setting: Option<&'static str>,
    file_names: &'static [&'static str],
    /// Searched after the dynamic loader's own path. A relative directory is in our cache.
    directories: &'static [&'static str],
    remedy: &'static str,
}

pub const HIP: LibrarySearch = LibrarySearch {
    description: "the HIP runtime",
    setting: None,
    file_names: &["libamdhip64.so.7", "libamdhip64.so.6"],
    directories: &["/opt/rocm/lib"],
    remedy: "install ROCm 6 or later",
};

pub const CUDA: LibrarySearch = LibrarySearch {
    description: "the CUDA driver",
    setting: None,
    file_names: &["libcuda.so.1"],
    // The name alone resolves to our own libcuda if the application has loaded that.
    directories: &[
        "/usr/lib/x86_64-linux-gnu",
        "/usr/lib64",
        "/usr/lib",
        "/usr/lib/wsl/lib",
        "/usr/local/nvidia/lib64",
    ],
    remedy: "install NVIDIA's driver",
};

pub const HIPRTC: LibrarySearch = LibrarySearch {
    description: "hiprtc",
    setting: Some("ZLUDA_RT_HIPRTC"),
    file_names: &["libhiprtc.so.7", "libhiprtc.so.6"],
    directories: &["/opt/rocm/lib", "rocm/lib"],
    remedy: "install a current ROCm, run `zluda-rt setup gpu`, or set ZLUDA_RT_HIPRTC to the file",
};

pub const NVRTC: LibrarySearch = LibrarySearch {
    description: "NVRTC",
    setting: Some("ZLUDA_RT_NVRTC"),
    file_names: &["libnvrtc.so.12", "libnvrtc.so.13"],
    directories: &["nvrtc", "/usr/local/cuda/lib64"],
    remedy: "with a driver for CUDA 12 or later, run `zluda-rt setup gpu --pinned`, or set \
             ZLUDA_RT_NVRTC to the file",
};

/// Resolves a path relative to the directory that `zluda-rt setup` installs to.
pub fn resolve_cache_path(path: &str) -> Option<PathBuf> {
    match Path::new(path) {
        path if path.is_absolute() => Some(path.into()),
        path => Some(zluda_rt_os::cache_folder()?.join(path)),
    }
}

/// Returns the path of liboptix if this code is part of it, and otherwise that of the executable.
pub fn get_module_path() -> Option<PathBuf> {
    let module = zluda_rt_os::library_at((get_module_path as *const ()).addr());
    let library = module.filter(|path| path.to_string_lossy().contains(".so"));
    library.and_then(|path| path.canonicalize().ok()).or_else(|| std::env::current_exe().ok())
}

/// Returns the first of `relative_paths` that exists, starting from this module's directory.
pub fn find_in_installation(relative_paths: &[&str]) -> Option<PathBuf> {
    let module = get_module_path()?;
    let directory = module.parent()?;
    relative_paths.iter().map(|path| directory.join(path)).find(|path| path.exists())
}

/// A library that is never unloaded, because GPU runtimes keep threads and exit handlers.
pub struct LoadedLibrary {
    library: &'static Library,
    path: PathBuf,
    search: &'static LibrarySearch,
}

fn load_library(path: impl AsRef<OsStr>) -> Result<&'static Library, libloading::Error> {
    // SAFETY: the initialisers of the vendors' libraries need nothing from us.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }?)))
}

impl LibrarySearch {
    /// Loads the candidates in order, and returns the first result that `accept` succeeds with.
    pub fn load_first<T>(&'static self, accept: impl Fn(LoadedLibrary) -> Result<T>) -> Result<T> {
        let (mut rejection, mut load_errors) = (None, Vec::new());
        for path in self.list_candidates() {
            match load_library(&path) {
                Ok(library) => match accept(LoadedLibrary { library, path, search: self }) {
                    Ok(accepted) => return Ok(accepted),
                    Err(error) => _ = rejection.get_or_insert(error),
                },
                Err(error) => load_errors.push(error.to_string()),
            }
        }
        // A file that exists and does not load is more informative than one that is missing.
        load_errors.sort_by_key(|error| error.ends_with("No such file or directory"));
        Err(rejection
            .unwrap_or_else(|| self.make_error(format!("does not load ({})", load_errors[0]))))
    }

    fn list_candidates(&self) -> Vec<PathBuf> {
        if let Some(path) = self.setting.and_then(std::env::var_os).filter(|path| !path.is_empty())
        {
            return vec![std::path::absolute(&path).unwrap_or(path.into())];
        }
        let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        (std::iter::once(PathBuf::new()))
            .chain(std::env::split_paths(&library_path).filter(|path| path.is_absolute()))
            .chain(self.directories.iter().filter_map(|path| resolve_cache_path(path)))
            .flat_map(|directory| self.file_names.iter().map(move |name| directory.join(name)))
            .collect()
    }

    fn make_error(&self, problem: impl Display) -> DeviceError {
        DeviceError::Unavailable(format!("{} {problem}; {}", self.description, self.remedy))
    }
}

impl LoadedLibrary {
    /// # Safety
    /// `F` is the type of the function.
    pub unsafe fn get<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise, and the library is never unloaded.
        let function = unsafe { self.library.get::<F>(name.as_bytes()) }.map(|symbol| *symbol);
        function.map_err(|_| self.reject(format_args!("lacks {name}")))
    }

    /// Returns an error that names this file, `problem` and the remedy.
    pub fn reject(&self, problem: impl Display) -> DeviceError {
        self.search.make_error(format_args!("({:?}) {problem}", self.path))
    }

    pub fn has_symbol(&self, name: &str) -> bool {
        has_symbol(self.library, name)
    }

    /// Returns the canonical path of the file that exports `symbol`. It has the full version.
    pub fn get_real_path(&self, symbol: &str) -> Option<PathBuf> {
        // SAFETY: only the address is used.
        let address: *const u8 = unsafe { self.get(symbol) }.ok()?;
        zluda_rt_os::library_at(address.addr())?.canonicalize().ok()
    }

    /// Loads a library from this one's directory, or else from the dynamic loader's path.
    pub fn load_sibling(&self, own_symbol: &str, file_name: &str) -> Option<LoadedLibrary> {
        let sibling = self.get_real_path(own_symbol).map(|path| path.with_file_name(file_name));
        sibling.into_iter().chain([file_name.into()]).find_map(|path| {
            Some(LoadedLibrary { library: load_library(&path).ok()?, path, search: self.search })
        })
    }
}

/// libhiprt opens these by name, and calls a null pointer if one is missing or too new.
pub fn check_libhiprt_dependencies(is_nvidia: bool) -> Result<(), String> {
    const AMD: [(&[&str], &str); 2] = [
        (&["libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"], "hipGetDevicePropertiesR0600"),
        (&["libhiprtc.so", "/opt/rocm/lib/libhiprtc.so"], "hiprtcCompileProgram"),
    ];
    const NVIDIA: [(&[&str], &str); 3] = [
        (&["libcuda.so"], "cuInit"),
        (&["libcudart.so"], "cudaGetDeviceProperties_v2"),
        (&["libnvrtc.so"], "nvrtcCompileProgram"),
    ];
    for (names, symbol) in if is_nvidia { &NVIDIA[..] } else { &AMD[..] } {
        let library = names.iter().find_map(|name| load_library(name).ok());
        if !library.is_some_and(|library| has_symbol(library, symbol)) {
            return Err(format!("it needs a {} with {symbol}", names[0]));
        }
    }
    Ok(())
}

pub fn has_symbol(library: &Library, symbol: &str) -> bool {
    // SAFETY: the symbol is not used.
    unsafe { library.get::<*const u8>(symbol.as_bytes()) }.is_ok()
}

/// Isolates a compiler from the application's stack size and floating-point mode.
pub fn run_on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, work);
        let thread = thread
            .map_err(|error| DeviceError::Failed(format!("cannot start a thread: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs `work` with another working directory, which the rest of the process does not see.
pub fn run_in_directory<T: Send>(directory: &Path, work: impl FnOnce() -> T + Send) -> Result<T> {
    run_on_new_thread(|| {
        // SAFETY: this only gives the new thread its own copy of the working directory.
        if unsafe { libc::unshare(libc::CLONE_FS) } != 0 {
            return Err(std::io::Error::last_os_error());
        }
        std::env::set_current_dir(directory).map(|()| work())
    })?
    .map_err(|error| DeviceError::Failed(format!("cannot enter {directory:?}: {error}")))
}

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Makes [`is_exiting`] true before the exit handlers of the libraries that are already loaded run.
pub fn register_exit_handler() {
    extern "C" fn set_exiting() {
        IS_EXITING.store(true, Ordering::Relaxed);
    }
    // SAFETY: the C library drops the handler if this library is unloaded.
    unsafe { libc::atexit(set_exiting) };
}

pub fn is_exiting() -> bool {
    IS_EXITING.load(Ordering::Relaxed)
}

/// Creates a symbolic link, unless `link` exists.
pub fn create_link(target: &Path, link: &Path) -> std::io::Result<()> {
    match std::os::unix::fs::symlink(target, link) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}
