//! The optional libraries that are found at run time. Nothing here knows of OptiX's objects.

pub mod denoise;
pub mod opengl;
mod platform;

/// Declares `Functions`, a table of C functions.
macro_rules! functions {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// Fails with the name of a function that `find` lacks.
            ///
            /// # Safety
            /// `find` gives functions of the declared types, which are never unloaded.
            pub unsafe fn load(
                find: impl Fn(&std::ffi::CStr) -> Option<crate::platform::Function>,
            ) -> Result<Self, &'static str> {
                Ok(Self {$($field: {
                    type Declared = unsafe extern "C" fn($($argument),*) $(-> $result)?;
                    let name = concat!(stringify!($symbol), "\0").as_bytes();
                    let found = std::ffi::CStr::from_bytes_with_nul(name).ok().and_then(&find);
                    let found = found.ok_or(stringify!($symbol))?;
                    // SAFETY: the caller's promise.
                    unsafe { std::mem::transmute::<crate::platform::Function, Declared>(found) }
                },)*})
            }
        }
    };
}
use functions;
