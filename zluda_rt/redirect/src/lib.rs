//! An audit module for the dynamic loader (`man rtld-audit`), which `zluda-rt run` installs.
//!
//! The loader shows it every library name before searching for it, ahead of `DT_RPATH`, and for
//! `dlopen` too. Each name of an OptiX library is answered with the path of ours, so a process
//! holds one copy however many names it asks for, and none if it asks for none. The same
//! goes for CUDA's libraries, if `ZLUDA_RT_CUDA` is `ours`.

mod lacking;

use std::ffi::{CStr, CString, OsStr, c_char, c_uint};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::sync::OnceLock;

/// The names that applications ask for, and our libraries, which lie beside this module.
const LIBRARIES: [(&str, &str); 8] = [
    ("liboptix.so", "liboptix.so"),
    ("liboptixu.so", "liboptixu.so"),
    ("libcuda.so", "libzluda_rt_cuda.so"),
    ("libcudart.so.9", "libzluda_rt_cudart.so"),
    ("libcudart.so.10", "libzluda_rt_cudart.so"),
    ("libcudart.so.11", "libzluda_rt_cudart.so"),
    ("libcudart.so.12", "libzluda_rt_cudart.so"),
    ("libcudart.so", "libzluda_rt_cudart.so"),
];

/// How many of them are OptiX's.
const OPTIX_LIBRARIES: usize = 2;

/// The oldest form of the audit interface, which has all that we use.
const AUDIT_VERSION: c_uint = 1;

/// `LA_SER_ORIG`: the name is the one that was asked for, not a place that the search arrived at.
const ORIGINAL_NAME: c_uint = 1;

/// `LA_SER_DEFAULT`: the search has come to the system's folders.
const SYSTEM_FOLDER: c_uint = 0x40;

/// The paths of those of `LIBRARIES` that we put in place.
static PATHS: OnceLock<Vec<CString>> = OnceLock::new();

/// Gives 0, on which the loader drops this module, if the module cannot tell where it lies.
#[unsafe(no_mangle)]
pub extern "C" fn la_version(_newest: c_uint) -> c_uint {
    let Some(paths) = library_paths() else { return 0 };
    PATHS.get_or_init(|| paths);
    AUDIT_VERSION
}

/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn la_objsearch(
    name: *const c_char,
    _cookie: *mut usize,
    origin: c_uint,
) -> *const c_char {
    // SAFETY: the caller's promise.
    let requested = as_path(unsafe { CStr::from_ptr(name) });
    if origin == SYSTEM_FOLDER {
        lacking::explain_if_missing(requested);
    }
    if origin != ORIGINAL_NAME {
        return name;
    }
    let ours = library_for(requested).and_then(|index| PATHS.get()?.get(index));
    ours.map_or(name, |path| path.as_ptr())
}

fn as_path(text: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(text.to_bytes()))
}

/// The place in `LIBRARIES` of the one that `requested` names, with any version or none.
fn library_for(requested: &Path) -> Option<usize> {
    let file_name = requested.file_name()?.as_bytes();
    let is_version = |rest: &[u8]| rest.iter().all(|c| c.is_ascii_digit() || *c == b'.');
    LIBRARIES.iter().position(|&(name, _)| match file_name.strip_prefix(name.as_bytes()) {
        // The runtime's other versions have other interfaces.
        Some(rest) if name == "libcudart.so" => rest.is_empty(),
        rest => rest.is_some_and(is_version),
    })
}

fn library_paths() -> Option<Vec<CString>> {
    let own_path = zluda_rt_os::library_at((&raw const PATHS).addr())?;
    let beside =
        |name| CString::new(own_path.with_file_name(name).into_os_string().into_vec()).ok();
    let has_cuda = std::env::var_os("ZLUDA_RT_CUDA").is_some_and(|whose| whose == "ours");
    let count = if has_cuda { LIBRARIES.len() } else { OPTIX_LIBRARIES };
    LIBRARIES[..count].iter().map(|&(_, ours)| ours).map(beside).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_matches_and_no_other_library_does() {
        let library = |name: &str| library_for(Path::new(name));
        assert_eq!(library("liboptix.so"), Some(0));
        assert_eq!(library("/opt/OptiX SDK/lib64/liboptix.so.5.1.0"), Some(0));
        assert_eq!(library("liboptixu.so.1"), Some(1));
        assert_eq!(library("libcuda.so.1"), Some(2));
        assert_eq!(library("libcudart.so.10.1.243"), Some(4));
        assert_eq!(library("libcudart.so"), Some(7));
        let others = ["liboptix_prime.so.1", "libnvoptix.so.1", "liboptix.so.hook.so", ""];
        for other in others.into_iter().chain(["libcudart.so.8.0", "libcudart.so.13"]) {
            assert_eq!(library(other), None, "{other}");
        }
    }
}
