//! Copies to and from the objects of the calling thread's OpenGL context.
//!
//! The context is the application's. Its state is put back as it was, and what would raise an
//! OpenGL error is checked beforehand, so that the error flag stays the application's too.

mod buffer;
mod ffi;
mod image;

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::sync::OnceLock;

use ffi::{BindingPoint, Functions};
pub use image::{Channel, Image, ImageShape, Target};

use crate::platform::{Function, Library, WINDOW_SYSTEMS, WindowSystem};

/// Each but the first is the rest of a sentence about one object.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("needs OpenGL {}.{}, but the current context is {found}", needed.0, needed.1)]
    Version { needed: (u32, u32), found: String },
    #[error("needs an OpenGL context, but none is current on this thread")]
    NoContext,
    #[error("does not exist in the current OpenGL context")]
    NoObject,
    #[error("has {found} bytes, but its OptiX buffer has {needed}")]
    TooSmall { found: u64, needed: usize },
    #[error("is mapped in OpenGL")]
    Mapped,
    #[error("belongs to another texture target")]
    WrongTarget,
    #[error("has no storage")]
    Empty,
    #[error("is multisampled, or has no red channel")]
    Format,
    #[error("has changed its size or format while it was being read")]
    Changed,
}

struct Binding {
    current_context: unsafe extern "C" fn() -> *mut c_void,
    functions: Functions,
}

impl Binding {
    /// An application with a context has loaded its window system, so we never need to.
    fn find(system: &WindowSystem) -> Option<Self> {
        let library = Library::already_open(system.library)?;
        // SAFETY: the types are those of the specifications, and what the window system gives
        // serves all its contexts.
        unsafe {
            let find: unsafe extern "C" fn(*const c_char) -> Option<Function> =
                library.function(system.get_function)?;
            let functions = Functions::load(|name| find(name.as_ptr()))
                .inspect_err(|name| tracing::warn!("{} lacks {name}", system.library));
            Some(Binding {
                current_context: library.function(system.get_current_context)?,
                functions: functions.ok()?,
            })
        }
    }
}

/// The context that is current on this thread. It must not be kept past the application's call.
pub struct Gl {
    functions: &'static Functions,
    version: &'static CStr,
    on_this_thread: PhantomData<*mut ()>,
}

impl Gl {
    pub fn current() -> Option<Self> {
        static BINDINGS: [OnceLock<Binding>; WINDOW_SYSTEMS.len()] = [const { OnceLock::new() }; _];
        WINDOW_SYSTEMS.iter().zip(&BINDINGS).find_map(|(system, known)| {
            let Binding { current_context, functions } = known
                .get()
                .or_else(|| Binding::find(system).map(|found| known.get_or_init(|| found)))?;
            // SAFETY: the first may be called at any time, and the second with a current context.
            // Its result is NULL or a static string.
            let version = unsafe {
                current_context().as_ref()?;
                let version = (functions.get_string)(ffi::VERSION);
                (!version.is_null()).then(|| CStr::from_ptr(version))?
            };
            Some(Gl { functions, version, on_this_thread: PhantomData })
        })
    }

    /// OpenGL ES, whose version does not start with a number, has none of ours.
    fn has(&self, needed: (u32, u32)) -> bool {
        let version = self.version.to_string_lossy();
        let mut numbers = version.split(['.', ' ']).map(|number| number.parse().unwrap_or(0));
        numbers.next().zip(numbers.next()).is_some_and(|found| found >= needed)
    }

    fn require(&self, needed: (u32, u32)) -> Result<(), Error> {
        let found = || self.version.to_string_lossy().into();
        self.has(needed).then_some(()).ok_or_else(|| Error::Version { needed, found: found() })
    }

    fn integer(&self, name: u32) -> i32 {
        // SAFETY: this module asks only for single values.
        query(|out| unsafe { (self.functions.get_integer)(name, out) })
    }

    /// Binds an object until the result is dropped.
    fn bind(
        &self,
        bind: unsafe extern "C" fn(u32, u32),
        (target, query): BindingPoint,
        name: u32,
    ) -> Undo<impl FnMut() + use<>> {
        let old = self.integer(query).cast_unsigned();
        // SAFETY: binding takes no pointer, and a context is current.
        let bind = move |name| unsafe { bind(target, name) };
        bind(name);
        Undo(move || bind(old))
    }

    /// Makes an object that lasts until the second result is dropped.
    fn temporary(
        &self,
        generate: unsafe extern "C" fn(i32, *mut u32),
        delete: unsafe extern "C" fn(i32, *const u32),
    ) -> (u32, Undo<impl FnMut() + use<>>) {
        // SAFETY: each is given room for one name.
        unsafe {
            let name = query(|out| generate(1, out));
            (name, Undo(move || delete(1, &name)))
        }
    }
}

fn query<T: Default>(ask: impl FnOnce(*mut T)) -> T {
    let mut answer = T::default();
    ask(&mut answer);
    answer
}

#[must_use]
struct Undo<F: FnMut()>(F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
