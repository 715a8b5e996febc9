//! Lets a thin library export functions that liboptix implements.
//!
//! The compiler and all state are in liboptix, which exports only OptiX's names. A private global
//! attribute hands over the function that finds the others.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

/// The attribute of `rtGlobalGetAttribute` whose value is a [`Find`].
pub const FIND_ATTRIBUTE: u32 = 0x5A52_5401;

/// Gives null for a function that is not supported.
pub type Find = unsafe extern "C" fn(name: *const c_char) -> *const c_void;

/// The name of the function that is called in place of those, with their name.
pub const REFUSE: &CStr = c"refuse";

/// In both interfaces.
const NO_DEVICE: i32 = 100;

static FIND: LazyLock<Option<Find>> = LazyLock::new(|| {
    type GetAttribute = unsafe extern "C" fn(u32, u64, *mut Option<Find>) -> i32;
    let path = library_path()?;
    let mut find = None;
    // SAFETY: the library is ours, it is never closed, and this is the function's signature.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        let get = library.as_mut().map(|it| libc::dlsym(it, c"rtGlobalGetAttribute".as_ptr()))?;
        let get = transmute::<*mut c_void, Option<GetAttribute>>(get)?;
        get(FIND_ATTRIBUTE, size_of::<Find>() as u64, &raw mut find);
    }
    find
});

/// Beside the calling library, which may have been loaded through a link.
fn library_path() -> Option<CString> {
    let own = zluda_rt_os::library_at((&raw const FIND).addr())?.canonicalize().ok()?;
    CString::new(own.with_file_name("liboptix.so").into_os_string().into_vec()).ok()
}

pub fn find(name: &CStr) -> Option<*const c_void> {
    // SAFETY: the name is a C string.
    FIND.map(|find| unsafe { find(name.as_ptr()) }).filter(|function| !function.is_null())
}

pub fn refuse(name: &CStr) -> i32 {
    type Refuse = unsafe extern "C" fn(*const c_char) -> i32;
    // SAFETY: this is the function's signature.
    find(REFUSE)
        .map_or(NO_DEVICE, |it| unsafe { transmute::<*const c_void, Refuse>(it)(name.as_ptr()) })
}

/// Defines `TARGET`, which from the time the library is loaded is the function with this name.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        static TARGET: std::sync::atomic::AtomicPtr<std::ffi::c_void> =
            std::sync::atomic::AtomicPtr::new(refuse as *mut _);
        const NAME: &std::ffi::CStr = match std::ffi::CStr::from_bytes_with_nul(
            concat!(stringify!($name), "\0").as_bytes(),
        ) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        };

        extern "C" fn refuse() -> i32 {
            $crate::refuse(NAME)
        }

        #[used]
        #[unsafe(link_section = ".init_array")]
        static BIND: extern "C" fn() = {
            extern "C" fn bind() {
                if let Some(function) = $crate::find(NAME) {
                    TARGET.store(function.cast_mut(), std::sync::atomic::Ordering::Relaxed);
                }
            }
            bind
        };
    };
}

/// Exports functions that jump to their namesakes in liboptix, whatever their arguments are.
#[macro_export]
macro_rules! export {
    ($($name:ident)*) => {$(
        const _: () = {
            $crate::target!($name);

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            extern "C" fn $name() {
                std::arch::naked_asm!("jmp [rip + {}]", sym TARGET)
            }
        };
    )*};
}
