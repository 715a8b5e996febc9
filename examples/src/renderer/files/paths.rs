//! Resolves the file names in a scene, which often come from another machine.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

/// Returns the file that `name` refers to, with `/` or `\` as separators. If that does not exist,
/// returns the longest suffix of `name` that exists under `directory`, ignoring ASCII case. If none
/// does, returns the literal path, so that opening it reports the error.
pub fn resolve_path(directory: &Path, name: &[u8]) -> PathBuf {
    let name = name.replace("\\", "/");
    let name = Path::new(OsStr::from_bytes(&name));
    let literal_path = directory.join(name);
    if literal_path.is_file() {
        return literal_path;
    }
    let components: Vec<_> = name.iter().collect();
    (0..components.len())
        .filter_map(|start| {
            components[start..].iter().copied().try_fold(directory.into(), find_entry)
        })
        .find(|path| path.is_file())
        .unwrap_or(literal_path)
}

fn find_entry(directory: PathBuf, name: &OsStr) -> Option<PathBuf> {
    let exact_path = directory.join(name);
    if exact_path.exists() {
        return Some(exact_path);
    }
    // An empty path is the working directory, which `read_dir` accepts only as ".".
    let entries = Path::new(".").join(&directory).read_dir().ok()?;
    let names = entries.flatten().map(|entry| entry.file_name());
    Some(directory.join(names.filter(|entry| entry.eq_ignore_ascii_case(name)).min()?))
}
