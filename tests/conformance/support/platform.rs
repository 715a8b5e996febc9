//! What Linux tells of this process, and the limits that it can put on it.

use std::ffi::CString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub fn threads_and_files() -> [usize; 2] {
    ["/proc/self/task", "/proc/self/fd"].map(|folder| fs::read_dir(folder).unwrap().count())
}

/// One of the sizes in `/proc/self/status`, in bytes.
pub fn memory_status(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    line.unwrap().trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

fn set_limit(resource: libc::__rlimit_resource_t, amount: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls use only `limit`.
    unsafe {
        libc::getrlimit(resource, &mut limit);
        limit.rlim_cur = amount.min(limit.rlim_max);
        assert_eq!(libc::setrlimit(resource, &limit), 0);
    }
}

/// Lets the process have only this many more bytes than it has now, used or not.
pub fn limit_further_memory(bytes: u64) {
    set_limit(libc::RLIMIT_DATA, memory_status("VmData").saturating_add(bytes));
}

pub fn limit_processor_seconds(seconds: u64) {
    set_limit(libc::RLIMIT_CPU, seconds);
}

pub fn limit_file_size(bytes: u64) {
    set_limit(libc::RLIMIT_FSIZE, bytes);
}

/// Has the system kill this process as soon as bytes are written to a file in the folder.
pub fn die_at_first_write_in(folder: &Path) {
    const F_SETSIG: i32 = 10;
    let folder = CString::new(folder.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the calls read only the string, and concern a descriptor that nothing else uses.
    let outcomes = unsafe {
        let events = libc::inotify_init();
        [
            libc::inotify_add_watch(events, folder.as_ptr(), libc::IN_MODIFY),
            libc::fcntl(events, libc::F_SETOWN, libc::getpid()),
            libc::fcntl(events, F_SETSIG, libc::SIGKILL),
            libc::fcntl(events, libc::F_SETFL, libc::O_ASYNC),
        ]
    };
    assert!(!outcomes.contains(&-1), "{}", std::io::Error::last_os_error());
}

/// A temporary folder that is closed to other users, whatever the process's umask.
pub fn private_folder() -> tempfile::TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap()
}
