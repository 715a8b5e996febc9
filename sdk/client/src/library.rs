//! Loading a liboptix, its errors, and the calls that need no context.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use crate::raw::{Api, Out};
use crate::{Code, Context, DeviceAttribute, GlobalAttribute, Handle};

/// A failed call, with the library's own account of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} [{code:?}]")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("cannot load {} as liboptix: {cause}", path.display())]
pub struct LoadError {
    path: PathBuf,
    cause: libloading::Error,
}

/// A loaded liboptix. It is never unloaded, because it may own threads.
#[derive(Clone, Copy)]
pub struct Library {
    pub api: &'static Api,
}

impl Library {
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let error = |cause| LoadError { path: path.to_owned(), cause };
        // SAFETY: the caller names a liboptix, whose initialisers are harmless.
        let library = unsafe { libloading::Library::new(path) }.map_err(error)?;
        // SAFETY: the library is forgotten below, so it stays loaded.
        let api = unsafe { Api::find(&library) }.map_err(error)?;
        std::mem::forget(library);
        Ok(Self { api: Box::leak(Box::new(api)) })
    }

    pub fn context(self) -> Result<Context> {
        let handle = self.get(Handle::NULL, |out| (self.api.context_create)(out))?;
        Ok(Context::adopt(self, handle))
    }

    pub fn version(self) -> Result<u32> {
        self.get(Handle::NULL, |out| (self.api.get_version)(out))
    }

    pub fn device_count(self) -> Result<u32> {
        self.get(Handle::NULL, |out| (self.api.device_get_device_count)(out))
    }

    pub fn device_attribute<T: Pod>(self, ordinal: i32, attribute: DeviceAttribute) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: `value` has the size that is passed, and any bytes are a valid `T`.
        let code = unsafe {
            (self.api.device_get_attribute)(
                ordinal,
                attribute,
                size_of::<T>(),
                (&raw mut value).cast(),
            )
        };
        self.check(Handle::NULL, code).map(|()| value)
    }

    pub fn device_name(self, ordinal: i32) -> Result<String> {
        let name: [u8; 256] = self.device_attribute(ordinal, DeviceAttribute::NAME)?;
        Ok(CStr::from_bytes_until_nul(&name).map_err(misuse)?.to_string_lossy().into_owned())
    }

    pub fn global_attribute<T: Pod>(self, attribute: GlobalAttribute) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: `value` has the size that is passed, and any bytes are a valid `T`.
        let code = unsafe {
            (self.api.global_get_attribute)(attribute, size_of::<T>(), (&raw mut value).cast())
        };
        self.check(Handle::NULL, code).map(|()| value)
    }

    pub fn set_global_attribute<T: Pod>(self, attribute: GlobalAttribute, value: T) -> Result {
        // SAFETY: `value` has the size that is passed.
        let code = unsafe {
            (self.api.global_set_attribute)(attribute, size_of::<T>(), (&raw const value).cast())
        };
        self.check(Handle::NULL, code)
    }

    /// The text for `code`, with the details of the last failure in `context`, which may be null.
    pub fn error_string(self, context: Handle, code: Code) -> String {
        let mut text = std::ptr::null();
        (self.api.context_get_error_string)(context, code, Some(&mut text));
        // SAFETY: the library has just returned this string.
        unsafe { copy_string(text) }
    }

    pub(crate) fn check(self, context: Handle, code: Code) -> Result {
        match code {
            Code::SUCCESS => Ok(()),
            _ => Err(Error { code, message: self.error_string(context, code) }),
        }
    }

    pub(crate) fn get<T: Default>(
        self,
        context: Handle,
        getter: impl FnOnce(Out<T>) -> Code,
    ) -> Result<T> {
        let mut value = T::default();
        self.check(context, getter(Some(&mut value))).map(|()| value)
    }
}

/// An error for arguments that the client cannot pass on.
pub(crate) fn misuse(cause: impl ToString) -> Error {
    Error { code: Code::INVALID_VALUE, message: cause.to_string() }
}

pub(crate) fn c_string(bytes: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(bytes.as_ref()).map_err(misuse)
}

/// # Safety
/// `text` must be null or point to a C string.
pub(crate) unsafe fn copy_string(text: *const c_char) -> String {
    assert!(!text.is_null(), "the library returned a null string");
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
