//! The frame that every function runs in, and the pointers that it is given.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::error::{Code, Error, Result};
use crate::state::State;

pub type Functions = &'static [(&'static str, *const c_void)];

/// Defines a table of functions. A row's body sees the locked state. Rows for which the
/// application's pointers must be trusted say so with an `unsafe` block.
macro_rules! functions {
    ($table:ident in $interface:ident:
        $($name:ident($($argument:ident: $ty:ty),*) => |$state:pat_param| $body:expr;)*
    ) => {
        pub const $table: $crate::guard::Functions = &[$((stringify!($name), {
            extern "C" fn function($($argument: $ty),*) -> i32 {
                let interface = $crate::guard::Interface::$interface;
                $crate::guard::run(interface, stringify!($name), |$state| $body)
            }
            function as *const std::ffi::c_void
        }),)*];
    };
}
pub(crate) use functions;

#[derive(Clone, Copy, PartialEq)]
pub enum Interface {
    Driver,
    /// Makes a context current when the thread has none.
    Runtime,
    /// The part of the runtime that needs no device.
    Registration,
}

pub static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

thread_local! {
    pub static LAST_RUNTIME_ERROR: Cell<i32> = const { Cell::new(0) };
    /// CUDA has no call that gives the cause of a failure, so the text of its code includes it.
    static LAST_FAILURE: RefCell<Option<Error>> = const { RefCell::new(None) };
}

pub fn run(interface: Interface, name: &str, body: impl FnOnce(&mut State) -> Result) -> i32 {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        tracing::trace!(target: "api", "{name}");
        let state = &mut STATE.lock();
        if interface == Interface::Runtime {
            state.use_primary_context_by_default()?;
        }
        body(state)
    }));
    let bug =
        |_| Err(Error::new(Code::Unknown, "a bug in zluda_rt, which ZLUDA_RT_LOG=warn shows"));
    outcome.unwrap_or_else(bug).map_or_else(|error| report(interface, name, error), |()| 0)
}

fn report(interface: Interface, name: &str, Error { mut code, cause }: Error) -> i32 {
    tracing::warn!("{name}: {cause}");
    if interface != Interface::Driver {
        LAST_RUNTIME_ERROR.set(code as i32);
    } else if code == Code::Configuration {
        code = Code::InvalidValue;
    }
    // A thread that is ending has nowhere to keep it.
    let failure = Error::new(code, format_args!("{name}: {cause}"));
    drop(LAST_FAILURE.try_with(|last| last.replace(Some(failure))));
    code as i32
}

pub fn describe(code: Code) -> *const c_char {
    /// The application may keep a text for ever.
    static LENT: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let failure = LAST_FAILURE.try_with(|last| last.borrow().clone()).ok().flatten();
    let text =
        failure.filter(|failure| failure.code == code).and_then(|Error { cause, .. }| {
            CString::new(format!("{} ({cause})", code.text().to_string_lossy())).ok()
        });
    let Some(text) = text else { return code.text().as_ptr() };
    let mut lent = LENT.lock();
    let address = lent.get(&text).unwrap_or(&text).as_ptr();
    lent.insert(text);
    address
}

/// Null, or where the application wants a result.
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// Calls `make` only if there is a place for its result.
    pub fn with(&self, make: impl FnOnce() -> Result<T>) -> Result {
        let place = self.0.ok_or_else(Error::null)?;
        let value = make()?;
        // SAFETY: CUDA's interface asks for room for a `T`.
        unsafe { place.write_unaligned(value) };
        Ok(())
    }

    pub fn write(&self, value: T) -> Result {
        self.with(|| Ok(value))
    }

    pub fn write_if_wanted(&self, value: T) {
        drop(self.write(value));
    }
}

impl Out<u8> {
    /// # Safety
    /// There is room for them.
    pub unsafe fn write_bytes(&self, bytes: &[u8]) -> Result {
        let place = self.0.ok_or_else(Error::null)?;
        // SAFETY: the caller's promise.
        unsafe { place.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}

/// Null, or a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(Option<NonNull<c_char>>);

impl Text {
    pub fn get(&self) -> Result<&CStr> {
        // SAFETY: CUDA's interface asks for a C string.
        self.0.map(|text| unsafe { CStr::from_ptr(text.as_ptr()) }).ok_or_else(Error::null)
    }

    pub fn name(&self) -> Result<std::borrow::Cow<'_, str>> {
        self.get().map(CStr::to_string_lossy)
    }
}

pub fn given<T>(pointer: Option<&T>) -> Result<&T> {
    pointer.ok_or_else(Error::null)
}
