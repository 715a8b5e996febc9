//! What several crates ask of the operating system.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub const HUGE_PAGE: usize = 2 << 20;

/// For a block that rays will read at random, which with small pages misses the TLB nearly every
/// time. Writing a byte may then commit megabytes.
pub fn prefer_huge_pages<T>(block: &[T]) {
    let start = block.as_ptr().cast::<u8>();
    let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let whole_pages = size_of_val(block).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole_pages > 0 {
        // SAFETY: the range lies within the block, and this advice changes no contents.
        unsafe {
            libc::madvise(start.add(skipped).cast_mut().cast(), whole_pages, libc::MADV_HUGEPAGE)
        };
    }
}

/// Where the user's compiled programs and fetched libraries lie.
pub fn cache_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("zluda-rt"))
}

/// The path by which the library that holds `address` was loaded.
pub fn library_at(address: usize) -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`, and on success its file name is a C string.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(std::ptr::without_provenance(address), &mut info) != 0)
            .then(|| CStr::from_ptr(info.dli_fname))?
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// Whether the process's limits allow a block of this size and still leave some memory. Small
/// allocations cannot report a failure, so a large one must not take the last of it.
pub fn has_room(bytes: usize) -> bool {
    const SMALL: usize = 1 << 20;
    const MARGIN: usize = 8 << 20;
    let (length, access) = (bytes.saturating_add(MARGIN), libc::PROT_READ | libc::PROT_WRITE);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the mapping is new, and is removed unused.
    bytes < SMALL
        || unsafe {
            let trial = libc::mmap(std::ptr::null_mut(), length, access, flags, -1, 0);
            trial != libc::MAP_FAILED && libc::munmap(trial, length) == 0
        }
}

/// As `Vec::try_reserve`, if there [is room](has_room).
pub fn try_reserve<T>(items: &mut Vec<T>, further: usize) -> Option<()> {
    let needed = items.len().saturating_add(further);
    let grown = needed.max(2 * items.capacity()).saturating_mul(size_of::<T>());
    (needed <= items.capacity() || has_room(grown)).then(|| items.try_reserve(further).ok())?
}
