//! Explains the failure to load a library that we do not replace.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Once;

/// Where the loader's search ends, on one system or another.
const LAST_PLACES: [&str; 2] = ["/usr/lib", "/usr/lib64"];

static LACKING: [(&str, Once, &str); 2] = [
    (
        "libnvoptix.so",
        Once::new(),
        "the application looks for OptiX 7 or later, a part of NVIDIA's driver. We replace only \
         OptiX 3 to 6.5; if it has such a mode or release, use that",
    ),
    (
        "liboptix_prime.so",
        Once::new(),
        "the application looks for OptiX Prime, which we do not replace. Add the folder with \
         the SDK's liboptix_prime to LD_LIBRARY_PATH",
    ),
];

/// `candidate` is a path in a system folder that the loader is about to try. Nothing is said if the
/// library turns up, for the application may then work.
pub fn explain_if_missing(candidate: &Path) {
    let name = candidate.file_name().unwrap_or_default().as_bytes();
    if let Some((_, said, text)) = LACKING.iter().find(|it| name.starts_with(it.0.as_bytes()))
        && LAST_PLACES.iter().any(|place| candidate.parent() == Some(Path::new(place)))
        && !candidate.exists()
    {
        said.call_once(|| drop(writeln!(std::io::stderr(), "zluda-rt: {text}")));
    }
}
