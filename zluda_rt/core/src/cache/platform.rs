//! Who can write to the cache. We run the code that it holds, so that must be the user alone.

use std::ffi::CString;
use std::fs::{DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

const OTHERS_WRITE: u32 = 0o022;
const OTHERS_ENTER: u32 = 0o011;
/// In such a folder, users can rename and remove only what they own.
const STICKY: u32 = 0o1000;
const ROOT: u32 = 0;

fn user() -> u32 {
    // SAFETY: `geteuid` has no requirements.
    unsafe { libc::geteuid() }
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == user() && metadata.mode() & OTHERS_WRITE == 0
}

/// Where the entries for the folder `wanted` lie. In one that is meant for all, such as `/tmp`,
/// each user gets a folder of their own.
pub fn own_folder(wanted: &Path) -> PathBuf {
    let is_for_all = wanted.metadata().is_ok_and(|it| it.mode() & STICKY != 0);
    if is_for_all { wanted.join(format!("zluda-rt-{}", user())) } else { wanted.into() }
}

pub fn create_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Unlike a trial write, this leaves no file that another process could see.
pub fn check_writable(directory: &Path) -> io::Result<()> {
    let path = CString::new(directory.as_os_str().as_encoded_bytes())?;
    // SAFETY: `path` is a C string.
    let status = unsafe { libc::eaccess(path.as_ptr(), libc::W_OK | libc::X_OK) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes the folder if need be, and gives a path to it that no other user can lead elsewhere.
pub fn secure(folder: &Path) -> io::Result<PathBuf> {
    create_directory(folder)?;
    let folder = folder.canonicalize()?;
    // Whoever can replace the user's home has no need of our cache.
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    let top = home.filter(|home| folder.starts_with(home)).unwrap_or_default();
    let way: Vec<&Path> = folder.ancestors().take_while(|path| path.starts_with(&top)).collect();
    for &path in way.iter().rev() {
        let metadata = path.metadata()?;
        let (owner, mode) = (metadata.uid(), metadata.mode());
        let keeps_others_out = mode & OTHERS_WRITE == 0 || (mode & STICKY != 0 && path != folder);
        if !(keeps_others_out && [user(), ROOT].contains(&owner)) {
            return Err(io::Error::other(format!("others can write to {}", path.display())));
        }
        if mode & OTHERS_ENTER == 0 {
            break;
        }
    }
    Ok(folder)
}

/// Past this size, a write would end the process with a signal.
pub fn largest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
