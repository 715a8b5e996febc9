//! What can go wrong with a call.

use std::fmt::Debug;
use std::path::PathBuf;

use zluda_rt_interop::{denoise, opengl};

use crate::device::DeviceError;
use crate::graph::{Kind, Object};
use crate::scene::TrianglesError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a pointer or handle is NULL")]
    Null,
    #[error("the handle names no context; it may have been destroyed")]
    NoContext,
    #[error("the handle names no {0}; it may have been destroyed")]
    StaleHandle(Kind),
    #[error("the {0} belongs to another context")]
    ForeignHandle(Kind),
    #[error("expected a handle of the kind `{expected}`, but got one of the kind `{found}`")]
    WrongKind { expected: &'static str, found: Kind },
    #[error("there is no {what} {index}: the count is {count}")]
    NoSlot { what: &'static str, index: u32, count: u32 },
    #[error("no {kind} has the id {id}")]
    NoId { kind: Kind, id: u32 },
    #[error("{what} is {value}, but must be {expected}")]
    BadArgument { what: &'static str, value: String, expected: &'static str },
    /// The call does not suit the state of its object.
    #[error("{object} {problem}")]
    WrongState { object: Object, problem: &'static str },

    #[error("`{0}` is not a variable's name")]
    MalformedName(String),
    #[error("{owner} already declares `{name}`")]
    Redeclared { owner: Object, name: String },
    #[error("`{name}` is not a variable of {owner}")]
    NotOwned { owner: Object, name: String },
    #[error("`{user}` needs the variable `{name}`, which none of its scopes declares")]
    Undeclared { user: String, name: String },
    #[error("the variable `{0}` is declared, but has never been set")]
    Unset(String),
    #[error("`{name}` is {found}, but {user} needs {expected}")]
    TypeMismatch { name: String, found: String, user: String, expected: String },
    #[error("{0} must have the format RT_FORMAT_USER for its element size to be set")]
    FixedElementSize(Object),

    #[error("{owner} has no {what}")]
    Missing { owner: Object, what: &'static str },
    #[error("{what} {index} of {owner} is not set")]
    EmptySlot { owner: Object, what: &'static str, index: u32 },
    #[error("{owner} refers to {target}, which has been destroyed")]
    Destroyed { owner: String, target: Object },
    #[error("{object} {problem}")]
    Inconsistent { object: Object, problem: String },
    #[error("{0} is its own descendant")]
    Cycle(Object),
    #[error("{object}: {source}")]
    Triangles { object: Object, source: TrianglesError },

    #[error("{0} is mapped")]
    Mapped(Object),
    #[error("{0} is already registered with OpenGL")]
    Registered(Object),
    #[error("{0} is not registered with OpenGL")]
    Unregistered(Object),
    #[error("the OpenGL {kind} {name} {source}")]
    Gl { kind: &'static str, name: u32, source: opengl::Error },
    #[error(transparent)]
    Denoiser(#[from] denoise::Error),
    #[error("cannot read {}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("cannot use {} as the cache directory: {source}", path.display())]
    CacheDirectory { path: PathBuf, source: std::io::Error },
    #[error("there is no device {0}")]
    NoSuchDevice(i32),
    #[error("{0:#x} is not a global attribute that allows this")]
    NoGlobalAttribute(u32),
    #[error("{what} exceeds the limit of {limit}")]
    Limit { what: &'static str, limit: u64 },
    #[error("this library does not support {0}")]
    Unsupported(&'static str),
    #[error("this library has no SSIM predictor")]
    NoSsimPredictor,
    #[error(transparent)]
    Ptx(#[from] ptx::Error),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub fn bad(what: &'static str, value: impl Debug, expected: &'static str) -> Self {
        Error::BadArgument { what, value: format!("{value:?}"), expected }
    }
}

/// Gives `value` back if it `is_valid`.
pub fn require<T: Debug>(
    is_valid: bool,
    what: &'static str,
    value: T,
    expected: &'static str,
) -> Result<T> {
    if is_valid { Ok(value) } else { Err(Error::bad(what, value, expected)) }
}

/// Resizes a table whose length the application controls.
pub(crate) fn try_resize<T: Clone>(
    table: &mut Vec<T>,
    len: usize,
    filler: T,
    purpose: &'static str,
) -> Result<()> {
    try_reserve(table, len.saturating_sub(table.len()), purpose)?;
    table.resize(len, filler);
    Ok(())
}

pub(crate) fn try_reserve<T>(
    table: &mut Vec<T>,
    further: usize,
    purpose: &'static str,
) -> Result<()> {
    let bytes = ((table.len() + further) * size_of::<T>()) as u64;
    Ok(zluda_rt_os::try_reserve(table, further)
        .ok_or(DeviceError::OutOfMemory { bytes, purpose })?)
}
