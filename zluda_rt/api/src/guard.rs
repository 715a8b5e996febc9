//! The frame that every exported function runs in.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parking_lot::MutexGuard;
use zluda_rt_core::graph::{Key, Kind, Object};
use zluda_rt_core::{Error, Result};
use zluda_rt_runtime::DefaultFloatMode;

use crate::result::{Code, Failure};
use crate::session::{self, Handle, Reporter, Session};

/// Declares exported functions whose first argument is a handle. A row's body sees that argument
/// as the key of a live object, and its context as `cx`, locked.
macro_rules! entry_points {
    ($($name:ident($($arguments:tt)*) => |$cx:pat_param| $body:expr;)*) => {
        $($crate::guard::entry_points!(@row Stops $name($($arguments)*) $cx, $body);)*
    };
    (
        keeping a progressive launch running:
        $($name:ident($($arguments:tt)*) => |$cx:pat_param| $body:expr;)*
    ) => {
        $($crate::guard::entry_points!(@row Continues $name($($arguments)*) $cx, $body);)*
    };
    (without a context: $($name:ident($($argument:ident: $ty:ty),*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $ty),*) -> $crate::result::Code {
            $crate::guard::unlocked(stringify!($name), || $body)
        }
    )*};
    (
        @row $progressive:ident $name:ident($this:ident: $subject:ty $(, $argument:ident: $ty:ty)*)
        $cx:pat_param, $body:expr
    ) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Handle $(, $argument: $ty)*) -> $crate::result::Code {
            $($argument.clear_output();)*
            let (name, progressive) = (stringify!($name), $crate::guard::Progressive::$progressive);
            $crate::guard::locked(name, handle, progressive, |$cx, $this: $subject| $body)
        }
    };
}
pub(crate) use entry_points;

/// What a call does to a progressive launch.
#[derive(PartialEq, Eq)]
pub enum Progressive {
    Stops,
    Continues,
}

/// What a function's first argument names.
pub trait Subject: Sized {
    const KIND: Kind;

    fn new(object: Object) -> Result<Self>;
}

impl<K: Key> Subject for K {
    const KIND: Kind = <K as Key>::KIND;

    fn new(object: Object) -> Result<Self> {
        object.downcast()
    }
}

#[derive(Clone, Copy)]
pub struct TheContext;

impl Subject for TheContext {
    const KIND: Kind = Kind::Context;

    fn new(object: Object) -> Result<Self> {
        (object.kind() == Kind::Context).then_some(TheContext).ok_or(Error::NoContext)
    }
}

impl From<TheContext> for Object {
    fn from(_: TheContext) -> Self {
        Object::context()
    }
}

pub fn locked<S: Subject>(
    name: &'static str,
    handle: Handle,
    progressive: Progressive,
    body: impl FnOnce(&mut Session, S) -> Result<()>,
) -> Code {
    let mut body = Some(body);
    in_session(name, handle, S::KIND, &mut |session| {
        if progressive == Progressive::Stops {
            session.stop_progressive();
        }
        let subject = S::new(handle.object())?;
        session.object(handle)?;
        body.take().map_or(Ok(()), |body| body(session, subject))
    })
}

/// The part of [`locked`] that all functions share one copy of.
fn in_session(
    name: &'static str,
    handle: Handle,
    kind: Kind,
    body: &mut dyn FnMut(&mut Session) -> Result<()>,
) -> Code {
    let slot = session::find(handle);
    let mut lock = slot.as_ref().map(|slot| slot.lock());
    let Some(session) = lock.as_mut().and_then(|lock| lock.as_mut()) else {
        return unlocked(name, || match kind {
            Kind::Context => Err(Error::NoContext),
            _ if handle.is_null() => Err(Error::Null),
            _ => Err(Error::StaleHandle(kind)),
        });
    };
    let mut requests = Vec::new();
    let failure = run(name, || {
        body(session)?;
        session.take_page_requests().map(|taken| requests = taken)
    });
    let context = session.handle(TheContext);
    let code = failure.map_or(Code::SUCCESS, |failure| {
        // A callback whose own call fails would otherwise recurse without end.
        if !Reporter::is_delivering() {
            session.add_report(1, c"ERROR", &failure.details);
        }
        session.last_failure.insert(failure).clone().keep_for_thread(Some(context))
    });
    let (reporter, reports) = (session.reporter, session.take_reports());
    // A thread that calls in a loop must not starve the others, and the callback may call us.
    if let Some(lock) = lock {
        MutexGuard::unlock_fair(lock);
    }
    if let Some(reporter) = reporter {
        reports.into_iter().for_each(|report| reporter.deliver(report));
    }
    if requests.is_empty() { code } else { crate::demand::load_pages(name, context, &requests) }
}

pub fn unlocked(name: &'static str, body: impl FnOnce() -> Result<()>) -> Code {
    run(name, body).map_or(Code::SUCCESS, |failure| failure.keep_for_thread(None))
}

fn run(name: &'static str, body: impl FnOnce() -> Result<()>) -> Option<Failure> {
    static START: Once = Once::new();
    let _mode = DefaultFloatMode::enter();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        START.call_once(crate::diagnostics::start);
        tracing::trace!(target: "api", "{name}");
        body()
    }));
    let error = outcome.map_or_else(|payload| Some(from_panic(&*payload)), Result::err)?;
    Some(Failure::new(name, &error))
}

fn from_panic(payload: &dyn std::any::Any) -> Error {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    Error::Internal(text.unwrap_or("a panic").into())
}
