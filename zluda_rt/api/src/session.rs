//! The live contexts, and the handles that name their objects.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Once, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use zluda_rt_core::context::Report;
use zluda_rt_core::graph::{Key, Node, Object};
use zluda_rt_core::{Context, Error, Result};

use crate::result::Failure;

/// What the application takes for a pointer: a context's number above the name of an object. It is
/// never dereferenced, so a stale, foreign or made-up one is just an error.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(u64);

impl Handle {
    const NUMBERS: u64 = 1 << (u64::BITS - Object::BITS);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn object(self) -> Object {
        Object::from_bits(self.0)
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }

    fn new(number: u64, object: Object) -> Self {
        Handle(number << Object::BITS | object.to_bits())
    }

    fn number(self) -> u64 {
        self.0 >> Object::BITS
    }
}

/// `RTusagereportcallback`.
pub type ReportCallback = unsafe extern "C" fn(i32, *const c_char, *const c_char, *mut c_void);

#[derive(Clone, Copy)]
pub struct Reporter {
    pub callback: ReportCallback,
    /// The address that the callback is given.
    pub data: usize,
}

thread_local!(static IS_DELIVERING: Cell<bool> = const { Cell::new(false) });

impl Reporter {
    /// Whether the calling thread is inside a usage report callback.
    pub fn is_delivering() -> bool {
        IS_DELIVERING.get()
    }

    pub fn deliver(self, Report { level, tag, text }: Report) {
        let text = CString::new(text).unwrap_or_default();
        let data = std::ptr::with_exposed_provenance_mut(self.data);
        let was_delivering = IS_DELIVERING.replace(true);
        // SAFETY: the application gave us this function to call with this data.
        unsafe { (self.callback)(level, tag.as_ptr(), text.as_ptr(), data) };
        IS_DELIVERING.set(was_delivering);
    }
}

/// A context, and what the C interface keeps beside it.
pub struct Session {
    number: u64,
    context: Context,
    pub last_failure: Option<Failure>,
    pub reporter: Option<Reporter>,
    /// The thread that renders progressive launches, until it decides to end.
    pub worker: Option<JoinHandle<()>>,
}

/// Empty once the context has been destroyed.
pub type Slot = Arc<Mutex<Option<Session>>>;

struct Registry {
    slots: BTreeMap<u64, Slot>,
    last_number: u64,
}

/// The lock is `std`'s, which a forked child can release without handing it to a waiter that is gone.
static REGISTRY: RwLock<Registry> =
    RwLock::new(Registry { slots: BTreeMap::new(), last_number: 0 });

fn lock_registry() -> RwLockWriteGuard<'static, Registry> {
    static WATCH_FORKS: Once = Once::new();
    WATCH_FORKS.call_once(|| crate::platform::on_fork(before_fork, after_fork, in_child));
    REGISTRY.write().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// Keeps a child from inheriting the registry locked by a thread that it does not have.
    static DURING_FORK: Cell<Option<RwLockWriteGuard<'static, Registry>>> = Cell::default();
}

extern "C" fn before_fork() {
    _ = DURING_FORK.try_with(|held| held.set(Some(lock_registry())));
}

extern "C" fn after_fork() {
    drop(DURING_FORK.try_with(Cell::take));
}

/// A context that another thread was using may be locked and half edited, so its handles go stale.
extern "C" fn in_child() {
    let Ok(Some(mut registry)) = DURING_FORK.try_with(Cell::take) else { return };
    let is_idle = |slot: &mut Slot| {
        Arc::get_mut(slot).is_some_and(|it| it.get_mut().iter().all(|it| it.worker.is_none()))
    };
    registry.slots.extract_if(.., |_, slot| !is_idle(slot)).for_each(std::mem::forget);
}

/// Numbers are taken in turn, so a stale handle stays stale for a million contexts.
pub fn register(context: Context) -> Result<Handle> {
    let mut registry = lock_registry();
    let number = (registry.last_number + 1..Handle::NUMBERS)
        .chain(1..Handle::NUMBERS)
        .find(|number| !registry.slots.contains_key(number))
        .ok_or(Error::Limit { what: "the number of contexts", limit: Handle::NUMBERS - 1 })?;
    let session = Session { number, context, last_failure: None, reporter: None, worker: None };
    registry.slots.insert(number, Arc::new(Mutex::new(Some(session))));
    registry.last_number = number;
    Ok(Handle::new(number, Object::context()))
}

/// The context that a handle belongs to.
pub fn find(handle: Handle) -> Option<Slot> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner).slots.get(&handle.number()).cloned()
}

pub fn unregister(handle: Handle) -> Result<Session> {
    if handle.object() != Object::context() {
        return Err(Error::NoContext);
    }
    let slot = lock_registry().slots.remove(&handle.number());
    slot.and_then(|slot| slot.lock().take()).ok_or(Error::NoContext)
}

impl Session {
    pub fn handle(&self, object: impl Into<Object>) -> Handle {
        Handle::new(self.number, object.into())
    }

    /// NULL for a reference that is not set, or whose target has been destroyed.
    pub fn reference(&self, target: Option<impl Into<Object>>) -> Handle {
        let live = target.map(Into::into).filter(|&object| self.contains(object));
        live.map_or_else(Handle::default, |object| self.handle(object))
    }

    /// The live object of this context that a handle names.
    pub fn object(&self, handle: Handle) -> Result<Object> {
        let object = handle.object();
        if handle.is_null() {
            Err(Error::Null)
        } else if handle.number() != self.number {
            Err(Error::ForeignHandle(object.kind()))
        } else if self.contains(object) {
            Ok(object)
        } else {
            Err(Error::StaleHandle(object.kind()))
        }
    }

    pub fn key<K: Key>(&self, handle: Handle) -> Result<K> {
        self.object(handle)?.downcast()
    }

    pub fn optional<K: Key>(&self, handle: Handle) -> Result<Option<K>> {
        (!handle.is_null()).then(|| self.key(handle)).transpose()
    }

    pub fn node(&self, handle: Handle) -> Result<Node> {
        self.object(handle)?.try_into()
    }

    /// Runs a call that makes an object, and gives the application its handle.
    pub fn make<K: Key>(
        &mut self,
        out: crate::pointer::Out<Handle>,
        create: impl FnOnce(&mut Context) -> Result<K>,
    ) -> Result<()> {
        out.write_with(|| create(self).map(|key| self.handle(key)))
    }
}

impl Deref for Session {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.context
    }
}
