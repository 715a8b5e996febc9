//! Typed handles, and what all of them can do.

use std::ffi::c_char;
use std::fmt;

use crate::library::copy_string;
use crate::raw::{Api, Out};
use crate::{Code, Handle, Library, Result};

/// A handle, with what it takes to call the library about it and to explain a failure.
#[derive(Clone, Copy)]
pub struct Link {
    pub(crate) library: Library,
    pub(crate) context: Handle,
    pub(crate) handle: Handle,
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}", self.handle.0)
    }
}

pub trait Object {
    fn link(&self) -> Link;

    fn handle(&self) -> Handle {
        self.link().handle
    }

    /// Calls a raw function: `group.call(|api, group| (api.group_set_child_count)(group, 2))`.
    fn call(&self, function: impl FnOnce(&Api, Handle) -> Code) -> Result {
        let Link { library, context, handle } = self.link();
        library.check(context, function(library.api, handle))
    }

    /// Calls a raw getter of one value: `group.get(|api| api.group_get_child_count)`.
    fn get<T: Default>(&self, getter: impl FnOnce(&Api) -> Getter<T>) -> Result<T> {
        self.get_with(|api, handle, out| getter(api)(handle, out))
    }

    /// Calls a raw getter that has further arguments.
    fn get_with<T: Default>(&self, getter: impl FnOnce(&Api, Handle, Out<T>) -> Code) -> Result<T> {
        let Link { library, context, handle } = self.link();
        library.get(context, |out| getter(library.api, handle, out))
    }
}

pub type Getter<T> = extern "C" fn(Handle, Out<T>) -> Code;

impl Link {
    /// The link to another object of the same context.
    pub(crate) fn sibling(self, handle: Handle) -> Self {
        Self { handle, ..self }
    }

    pub(crate) fn get_string(
        self,
        getter: impl FnOnce(&Api, Handle, Out<*const c_char>) -> Code,
    ) -> Result<String> {
        let text =
            self.library.get(self.context, |out| getter(self.library.api, self.handle, out))?;
        // SAFETY: this crate passes only getters of strings, and the string has just been returned.
        Ok(unsafe { copy_string(text) })
    }
}

macro_rules! objects {
    ($($name:ident $(: $validate:ident, $destroy:ident)?;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name(pub(crate) Link);

        impl Object for $name {
            fn link(&self) -> Link {
                self.0
            }
        }

        $(impl $name {
            pub fn validate(self) -> Result {
                self.call(|api, this| (api.$validate)(this))
            }

            pub fn destroy(self) -> Result {
                self.call(|api, this| (api.$destroy)(this))
            }
        })?
    )*};
}

objects! {
    Acceleration: acceleration_validate, acceleration_destroy;
    Buffer: buffer_validate, buffer_destroy;
    Geometry: geometry_validate, geometry_destroy;
    GeometryGroup: geometry_group_validate, geometry_group_destroy;
    GeometryInstance: geometry_instance_validate, geometry_instance_destroy;
    GeometryTriangles: geometry_triangles_validate, geometry_triangles_destroy;
    Group: group_validate, group_destroy;
    Material: material_validate, material_destroy;
    Program: program_validate, program_destroy;
    Selector: selector_validate, selector_destroy;
    TextureSampler: texture_sampler_validate, texture_sampler_destroy;
    Transform: transform_validate, transform_destroy;
    CommandList;
    Stage;
    Variable;
}

/// A graph node of any kind: what a trace starts at, and what a group or transform holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node(Link);

impl Object for Node {
    fn link(&self) -> Link {
        self.0
    }
}

macro_rules! nodes {
    ($($name:ident),*) => {$(
        impl From<$name> for Node {
            fn from(node: $name) -> Self {
                Self(node.0)
            }
        }
    )*};
}

nodes!(GeometryGroup, Group, Selector, Transform);

/// Makes methods that pass their arguments on to a raw function, objects as their handles.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) = $function:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, $($argument: $type),*) -> Result {
            self.call(|api, this| (api.$function)(this, $($argument.into()),*))
        }
    )*};
}
pub(crate) use setters;

impl<T: Object> From<T> for Handle {
    fn from(object: T) -> Self {
        object.handle()
    }
}
