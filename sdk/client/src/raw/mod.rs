//! The C interface as a table of function pointers.
//!
//! A function whose arguments cannot point at the wrong memory is safe to call: `None`,
//! [`Text::NULL`] and [`Handle::NULL`] stand for null pointers.

mod table;

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

pub use table::{Api, SIGNATURES};

/// The opaque name of an object of any kind.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
}

/// A borrowed C string, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub const NULL: Self = Self(std::ptr::null(), PhantomData);

    pub const fn new(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }
}

/// Where a function stores a result.
pub type Out<'a, T> = Option<&'a mut T>;

pub type TimeoutCallback = extern "C" fn() -> i32;
pub type UsageCallback = unsafe extern "C" fn(i32, *const c_char, *const c_char, *mut c_void);
pub type PageCallback = unsafe extern "C" fn(*mut c_void, Handle, *mut MemoryBlock) -> i32;

/// `RTmemoryblock`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemoryBlock {
    pub format: crate::Format,
    pub start: *mut u8,
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
    pub row_pitch: u32,
    pub plane_pitch: u32,
}

macro_rules! function_table {
    (
        safe { $($name:ident = $symbol:ident($($argument:ty),*);)* }
        unsafe { $($raw_name:ident = $raw_symbol:ident($($raw_argument:ty),*);)* }
    ) => {
        /// Each field is the C function of the same name: `buffer_map_ex` is `rtBufferMapEx`.
        pub struct Api {
            $(pub $name: extern "C" fn($($argument),*) -> Code,)*
            $(pub $raw_name: unsafe extern "C" fn($($raw_argument),*) -> Code,)*
            pub context_get_error_string: extern "C" fn(Handle, Code, Out<*const c_char>),
        }

        /// The C name of each function that returns a code, and the types of its arguments.
        pub const SIGNATURES: &[(&str, &[&str])] = &[
            $((stringify!($symbol), &[$(stringify!($argument)),*]),)*
            $((stringify!($raw_symbol), &[$(stringify!($raw_argument)),*]),)*
        ];

        impl Api {
            /// # Safety
            /// `library` must be a liboptix, and must stay loaded while the table is in use.
            pub(crate) unsafe fn find(library: &libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: each row has the signature that OptiX gives its symbol.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($symbol).as_bytes())?,)*
                        $($raw_name: *library.get(stringify!($raw_symbol).as_bytes())?,)*
                        context_get_error_string: *library.get(b"rtContextGetErrorString")?,
                    })
                }
            }
        }
    };
}
use function_table;
