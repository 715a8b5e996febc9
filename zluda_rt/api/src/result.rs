//! `RTresult`, and the strings that the library returns.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use zluda_rt_core::Error;
use zluda_rt_core::device::DeviceError;
use zluda_rt_interop::{denoise, opengl};

use crate::session::Handle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(i32);

macro_rules! codes {
    ($($(#[name = $name:ident])? $value:literal $text:literal;)*) => {
        impl Code {
            $($(pub const $name: Code = Code($value);)?)*

            fn text(self) -> &'static str {
                match self.0 {
                    $($value => $text,)*
                    _ => "Unknown error",
                }
            }
        }
    };
}

codes! {
    #[name = SUCCESS] 0 "Success (no errors)";
    0x100 "The timeout callback ended the call";
    #[name = INVALID_CONTEXT] 0x500 "Invalid context";
    #[name = INVALID_VALUE] 0x501 "Invalid value";
    #[name = ALLOCATION_FAILED] 0x502 "Memory allocation failed";
    #[name = TYPE_MISMATCH] 0x503 "Type mismatch";
    #[name = VARIABLE_NOT_FOUND] 0x504 "Variable not found";
    #[name = VARIABLE_REDECLARED] 0x505 "Variable redeclared";
    #[name = ILLEGAL_SYMBOL] 0x506 "Illegal symbol";
    #[name = INVALID_SOURCE] 0x507 "Invalid source";
    0x508 "Version mismatch";
    0x600 "Object creation failed";
    #[name = NO_DEVICE] 0x601 "No device";
    #[name = INVALID_DEVICE] 0x602 "Invalid device";
    0x603 "Invalid image";
    #[name = FILE_NOT_FOUND] 0x604 "File not found";
    #[name = ALREADY_MAPPED] 0x605 "Already mapped";
    0x606 "Invalid driver version";
    0x607 "Context creation failed";
    #[name = NOT_REGISTERED] 0x608 "Resource not registered";
    #[name = ALREADY_REGISTERED] 0x609 "Resource already registered";
    0x60A "OptiX not loaded";
    #[name = NO_DENOISER] 0x60B "Denoiser not loaded";
    #[name = NO_SSIM_PREDICTOR] 0x60C "SSIM predictor not loaded";
    0x60D "Driver version unavailable";
    #[name = CACHE_NOT_WRITABLE] 0x60E "Disk cache not writable";
    #[name = LAUNCH_FAILED] 0x900 "Launch failed";
    #[name = NOT_SUPPORTED] 0xA00 "Not supported";
    #[name = INVALID_GLOBAL_ATTRIBUTE] 0xC00 "Invalid global attribute";
    #[name = UNKNOWN] -1 "Unknown error";
}

impl From<&Error> for Code {
    fn from(error: &Error) -> Self {
        match error {
            Error::Null
            | Error::StaleHandle(_)
            | Error::ForeignHandle(_)
            | Error::WrongKind { .. }
            | Error::NoSlot { .. }
            | Error::NoId { .. }
            | Error::BadArgument { .. }
            | Error::WrongState { .. }
            | Error::Unset(_) => Code::INVALID_VALUE,
            Error::NoContext
            | Error::Missing { .. }
            | Error::EmptySlot { .. }
            | Error::Destroyed { .. }
            | Error::Inconsistent { .. }
            | Error::Cycle(_)
            | Error::Triangles { .. } => Code::INVALID_CONTEXT,
            Error::MalformedName(_) => Code::ILLEGAL_SYMBOL,
            Error::Redeclared { .. } => Code::VARIABLE_REDECLARED,
            Error::NotOwned { .. } | Error::Undeclared { .. } => Code::VARIABLE_NOT_FOUND,
            Error::TypeMismatch { .. } | Error::FixedElementSize(_) => Code::TYPE_MISMATCH,
            Error::Mapped(_) => Code::ALREADY_MAPPED,
            Error::Registered(_) => Code::ALREADY_REGISTERED,
            Error::Unregistered(_) => Code::NOT_REGISTERED,
            Error::Gl { source: opengl::Error::Empty, .. }
            | Error::Denoiser(denoise::Error::OutOfMemory) => Code::ALLOCATION_FAILED,
            Error::Gl { .. } => Code::INVALID_VALUE,
            Error::Denoiser(denoise::Error::NotLoaded(_)) => Code::NO_DENOISER,
            Error::Denoiser(denoise::Error::Failed(_)) => Code::LAUNCH_FAILED,
            Error::File { .. } => Code::FILE_NOT_FOUND,
            Error::CacheDirectory { .. } => Code::CACHE_NOT_WRITABLE,
            Error::NoSuchDevice(_) => Code::INVALID_DEVICE,
            Error::NoGlobalAttribute(_) => Code::INVALID_GLOBAL_ATTRIBUTE,
            Error::Limit { .. } | Error::Unsupported(_) => Code::NOT_SUPPORTED,
            Error::NoSsimPredictor => Code::NO_SSIM_PREDICTOR,
            Error::Ptx(error) | Error::Device(DeviceError::Program(error)) => match error {
                ptx::Error::InvalidSource(_) | ptx::Error::NoSuchProgram(_) => Code::INVALID_SOURCE,
                ptx::Error::IllegalSymbol(_) => Code::ILLEGAL_SYMBOL,
                ptx::Error::OutOfMemory(_) => Code::ALLOCATION_FAILED,
            },
            Error::Device(DeviceError::OutOfMemory { .. } | DeviceError::StructureTooLarge(_)) => {
                Code::ALLOCATION_FAILED
            }
            Error::Device(DeviceError::Unavailable(_)) => Code::NO_DEVICE,
            Error::Device(DeviceError::InaccessiblePointer(_)) => Code::INVALID_VALUE,
            Error::Device(DeviceError::Failed(_)) => Code::LAUNCH_FAILED,
            Error::Internal(_) => Code::UNKNOWN,
        }
    }
}

/// A call that failed.
#[derive(Clone)]
pub struct Failure {
    pub code: Code,
    pub details: String,
}

impl Failure {
    pub fn new(function: &str, error: &Error) -> Self {
        let details = format!("{function}: {error}");
        tracing::warn!("{details}");
        Failure { code: error.into(), details }
    }

    /// `context` is `None` for a call whose handle led to none. Gives the code.
    pub fn keep_for_thread(self, context: Option<Handle>) -> Code {
        let code = self.code;
        // A thread that is ending has nowhere to keep it.
        _ = LAST_FAILURE.try_with(|last| last.replace(Some((context, self))));
        code
    }

    /// The calling thread's last failure, if it had this code and was not in another context.
    pub fn of_thread(context: Handle, code: Code) -> Option<Self> {
        let (owner, failure) = LAST_FAILURE.try_with(|last| last.borrow().clone()).ok()??;
        (failure.code == code && owner.is_none_or(|owner| owner == context)).then_some(failure)
    }
}

thread_local! {
    static LAST_FAILURE: RefCell<Option<(Option<Handle>, Failure)>> = RefCell::default();
    static LENT: RefCell<Lent> = RefCell::default();
}

/// The general text of a code, with the details of the last failure if it had that code.
pub fn describe(code: Code, last: Option<&Failure>) -> String {
    match last.filter(|last| last.code == code) {
        Some(Failure { details, .. }) => format!("{} (Details: {details})", code.text()),
        None => code.text().into(),
    }
}

/// The strings that a thread has been given, latest first.
#[derive(Default)]
struct Lent(VecDeque<CString>);

/// How many of the most recently ended threads keep their latest string.
const RETIRED_COUNT: usize = 64;

impl Drop for Lent {
    /// The latest may have been handed to another thread, and so outlives its own.
    fn drop(&mut self) {
        // Atomics, because a lock could be inherited in the locked state by a forked child.
        static RETIRED: [AtomicPtr<c_char>; RETIRED_COUNT] =
            [const { AtomicPtr::new(null_mut()) }; RETIRED_COUNT];
        static NEXT_INDEX: AtomicUsize = AtomicUsize::new(0);
        let Some(latest) = self.0.pop_front() else { return };
        let index = NEXT_INDEX.fetch_add(1, Ordering::Relaxed) % RETIRED_COUNT;
        let oldest = RETIRED[index].swap(latest.into_raw(), Ordering::AcqRel);
        if !oldest.is_null() {
            // SAFETY: it came from `into_raw`, and the swap has made this thread its only owner.
            drop(unsafe { CString::from_raw(oldest) });
        }
    }
}

/// Gives a C string that outlives the call. The API promises it only until the next call that
/// returns a string; applications use several at once, and from several threads.
pub fn lend(text: &[u8]) -> *const c_char {
    const KEPT: usize = 256;
    let bytes: Vec<u8> = text.iter().copied().filter(|&byte| byte != 0).collect();
    let keep = |Lent(lent): &mut Lent| {
        lent.truncate(KEPT);
        lent.push_front(CString::new(&*bytes).unwrap_or_default());
        lent[0].as_ptr()
    };
    LENT.try_with(|lent| keep(&mut lent.borrow_mut()))
        .unwrap_or_else(|_| keep(&mut Lent::default()))
}
