//! The process's objects, and the contexts that own them.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::time::Instant;

use rustc_hash::FxHashSet;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use smallvec::SmallVec;
use zluda_rt_core::compute::Compiled;

use crate::device::Device;
use crate::error::{Code, Error, Result};
use crate::memory::Allocations;
use crate::modules::Module;
use crate::runtime::Registry;
use crate::textures::{Array, Tables, Texture};

/// What the application holds for an object. It is never dereferenced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub u64);

impl Handle {
    pub const NULL: Handle = Handle(0);

    fn key(self) -> DefaultKey {
        let key = KeyData::from_ffi(self.0);
        if key.as_ffi() == self.0 { key.into() } else { DefaultKey::null() }
    }

    /// No other live object has it, and it is small. Kernels know textures by it.
    pub fn id(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Default)]
pub struct Context {
    /// Applications look for a kernel's failure at the next synchronisation.
    pub unreported: Option<Error>,
}

pub struct Stream;
/// When it was recorded.
pub struct Event(pub Option<Instant>);

pub trait Kind: Sized {
    const NAME: &str;

    fn wrap(self) -> Object;
    fn of(object: &Object) -> Option<&Self>;
    fn of_mut(object: &mut Object) -> Option<&mut Self>;
}

macro_rules! objects {
    ($($kind:ident $name:literal,)*) => {
        pub enum Object { $($kind(Box<$kind>),)* }

        $(impl Kind for $kind {
            const NAME: &str = $name;

            fn wrap(self) -> Object {
                Object::$kind(Box::new(self))
            }

            fn of(object: &Object) -> Option<&Self> {
                if let Object::$kind(it) = object { Some(it) } else { None }
            }

            fn of_mut(object: &mut Object) -> Option<&mut Self> {
                if let Object::$kind(it) = object { Some(it) } else { None }
            }
        })*
    };
}

objects! {
    Context "context",
    Stream "stream",
    Event "event",
    Module "module",
    Compiled "kernel",
    Array "array",
    Texture "texture or surface",
}

/// Each with its owner.
#[derive(Default)]
pub struct Objects(SlotMap<DefaultKey, (Handle, Object)>);

impl Objects {
    pub fn insert(&mut self, owner: Handle, object: impl Kind) -> Handle {
        Handle(self.0.insert((owner, object.wrap())).data().as_ffi())
    }

    pub fn get<T: Kind>(&self, handle: Handle) -> Result<&T> {
        self.0.get(handle.key()).and_then(|it| T::of(&it.1)).ok_or_else(|| stale::<T>(handle))
    }

    pub fn get_mut<T: Kind>(&mut self, handle: Handle) -> Result<&mut T> {
        let object = self.0.get_mut(handle.key());
        object.and_then(|it| T::of_mut(&mut it.1)).ok_or_else(|| stale::<T>(handle))
    }

    pub fn owner(&self, handle: Handle) -> Handle {
        self.0.get(handle.key()).map_or(Handle::NULL, |it| it.0)
    }

    pub fn all<T: Kind + 'static>(&self) -> impl Iterator<Item = (Handle, &T)> {
        self.0.iter().filter_map(|(key, it)| Some((Handle(key.data().as_ffi()), T::of(&it.1)?)))
    }

    /// Contexts own modules, and modules own kernels and references.
    fn remove_owned(&mut self, owner: Handle) {
        let owned = self.0.iter().filter(|(_, it)| it.0 == owner);
        let owned: FxHashSet<u64> = owned.map(|(key, _)| key.data().as_ffi()).collect();
        self.0.retain(|_, it| it.0 != owner && !owned.contains(&it.0.0));
    }
}

fn stale<T: Kind>(handle: Handle) -> Error {
    let code = if T::NAME == Context::NAME { Code::InvalidContext } else { Code::InvalidHandle };
    Error::new(code, format_args!("{:#x} is no live {}", handle.0, T::NAME))
}

thread_local! {
    /// It is never dropped, because applications call us from their own destructors.
    pub static CONTEXTS: RefCell<ManuallyDrop<SmallVec<[Handle; 8]>>> =
        RefCell::default();
}

pub fn current_context() -> Handle {
    CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or_default())
}

#[derive(Default)]
pub struct State {
    device: Option<Device>,
    pub objects: Objects,
    pub allocations: Allocations,
    /// `None` when they are out of date.
    pub tables: Option<Tables>,
    pub registry: Registry,
    primary: Option<Handle>,
    pub primary_users: u32,
}

impl State {
    pub fn initialize(&mut self) -> Result {
        if self.device.is_none() {
            self.device = Some(Device::open()?);
        }
        Ok(())
    }

    pub fn device(&self) -> Result<&Device> {
        self.device.as_ref().ok_or_else(|| Error::new(Code::NotInitialized, "call cuInit first"))
    }

    pub fn device_at(&self, ordinal: i32) -> Result<&Device> {
        let cause = || format!("there is no device {ordinal}, only device 0");
        Some(self.device()?)
            .filter(|_| ordinal == 0)
            .ok_or_else(|| Error::new(Code::InvalidDevice, cause()))
    }

    pub fn check_ordinal(&self, ordinal: i32) -> Result {
        self.device_at(ordinal).map(drop)
    }

    /// The thread's current context.
    pub fn context(&mut self) -> Result<Handle> {
        self.device()?;
        match current_context() {
            Handle::NULL => Err(Error::new(Code::InvalidContext, "no context is current")),
            context => self.objects.get::<Context>(context).map(|_| context),
        }
    }

    pub fn primary_context(&mut self) -> Handle {
        *self.primary.get_or_insert_with(|| self.objects.insert(Handle::NULL, Context::default()))
    }

    pub fn use_primary_context_by_default(&mut self) -> Result {
        self.initialize()?;
        if current_context() == Handle::NULL {
            let primary = self.primary_context();
            CONTEXTS.with_borrow_mut(|stack| stack.push(primary));
            self.primary_users = self.primary_users.saturating_add(1);
        }
        Ok(())
    }

    /// Destroys all that a context holds.
    pub fn reset(&mut self, context: Handle) {
        self.objects.remove_owned(context);
        self.allocations.remove_owned(context);
        self.tables = None;
        if let Ok(context) = self.objects.get_mut::<Context>(context) {
            context.unreported = None;
        }
    }

    pub fn create(&mut self, object: impl Kind) -> Result<Handle> {
        let context = self.context()?;
        Ok(self.objects.insert(context, object))
    }

    pub fn destroy<T: Kind>(&mut self, handle: Handle) -> Result {
        self.objects.get::<T>(handle)?;
        if self.primary == Some(handle) {
            return Err(Error::new(Code::InvalidContext, "the primary context is only released"));
        }
        match self.objects.0.remove(handle.key()).map(|it| it.1) {
            Some(Object::Context(_) | Object::Module(_)) => self.reset(handle),
            Some(Object::Array(_) | Object::Texture(_)) => self.tables = None,
            _ => {}
        }
        Ok(())
    }

    /// The first three handles name the default streams.
    pub fn check_stream(&mut self, stream: Handle) -> Result {
        self.context()?;
        if stream.0 <= 2 { Ok(()) } else { self.objects.get::<Stream>(stream).map(drop) }
    }

    pub fn synchronize(&mut self, stream: Handle) -> Result {
        self.check_stream(stream)?;
        self.objects.get_mut::<Context>(current_context())?.unreported.take().map_or(Ok(()), Err)
    }

    pub fn record(&mut self, event: Handle, stream: Handle) -> Result {
        self.check_stream(stream)?;
        self.objects.get_mut::<Event>(event).map(|event| event.0 = Some(Instant::now()))
    }

    pub fn wait_for(&mut self, event: Handle, stream: Handle) -> Result {
        self.objects.get::<Event>(event)?;
        self.synchronize(stream)
    }

    pub fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32> {
        let time = |event| {
            let unrecorded = || Error::new(Code::InvalidHandle, "an event was never recorded");
            self.objects.get::<Event>(event)?.0.ok_or_else(unrecorded)
        };
        let (start, end) = (time(start)?, time(end)?);
        Ok(1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
