//! What depends on the operating system: the names of libraries, and how they are opened.

use std::ffi::CStr;
use std::path::Path;

use libloading::os::unix;

/// A C function of some other type.
pub type Function = unsafe extern "C" fn(*const ());

pub const DENOISER: &str = "libOpenImageDenoise.so.2";

/// A library through which an application makes an OpenGL context current.
pub struct WindowSystem {
    pub library: &'static str,
    pub get_current_context: &'static CStr,
    pub get_function: &'static CStr,
}

pub const WINDOW_SYSTEMS: [WindowSystem; 3] = [
    glx("libGLX.so.0"),
    glx("libGL.so.1"),
    WindowSystem {
        library: "libEGL.so.1",
        get_current_context: c"eglGetCurrentContext",
        get_function: c"eglGetProcAddress",
    },
];

const fn glx(library: &'static str) -> WindowSystem {
    WindowSystem {
        library,
        get_current_context: c"glXGetCurrentContext",
        get_function: c"glXGetProcAddressARB",
    }
}

/// A library that is never unloaded: it may have threads of its own.
pub struct Library(std::mem::ManuallyDrop<unix::Library>);

impl Library {
    /// # Safety
    /// The library's initialisers run.
    pub unsafe fn open(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the caller's promise.
        unsafe { Self::open_with(path, libc::RTLD_NOW) }
    }

    /// Finds a library only if the process already has it.
    pub fn already_open(name: &str) -> Option<Self> {
        // SAFETY: nothing is loaded, so no code runs.
        unsafe { Self::open_with(Path::new(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()
    }

    unsafe fn open_with(path: &Path, flags: i32) -> Result<Self, libloading::Error> {
        // SAFETY: the caller's promise.
        let library = unsafe { unix::Library::open(Some(path), flags | libc::RTLD_LOCAL) }?;
        Ok(Library(std::mem::ManuallyDrop::new(library)))
    }

    /// # Safety
    /// The symbol is a function of the type `F`.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller's promise, and the library stays loaded.
        unsafe { self.0.get(name.to_bytes_with_nul()) }.ok().map(|symbol| *symbol)
    }
}
