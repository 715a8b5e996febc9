//! The context: its settings and its launches.

use std::path::Path;

use bytemuck::Pod;

use crate::library::{c_string, misuse};
use crate::object::setters;
use crate::raw::Api;
use crate::{ContextAttribute, Exception, Getter, Handle, Library, Link, Object, Program, Result};

/// Dropping a context destroys it, and with it all of its objects.
#[derive(Debug)]
pub struct Context(pub(crate) Link);

impl Object for Context {
    fn link(&self) -> Link {
        self.0
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        (self.0.library.api.context_destroy)(self.0.handle);
    }
}

impl Context {
    pub(crate) fn adopt(library: Library, handle: Handle) -> Self {
        Self(Link { library, context: handle, handle })
    }

    /// Calls the `rt*Create` function of some kind of object.
    pub(crate) fn create(&self, function: impl FnOnce(&Api) -> Getter<Handle>) -> Result<Link> {
        Ok(self.0.sibling(self.get(function)?))
    }

    setters! {
        set_entry_point_count(count: u32) = context_set_entry_point_count;
        set_ray_type_count(count: u32) = context_set_ray_type_count;
        set_ray_generation_program(entry_point: u32, program: Program) = context_set_ray_generation_program;
        set_exception_program(entry_point: u32, program: Program) = context_set_exception_program;
        set_miss_program(ray_type: u32, program: Program) = context_set_miss_program;
        set_exception_enabled(exception: Exception, enabled: bool) = context_set_exception_enabled;
        set_max_trace_depth(depth: u32) = context_set_max_trace_depth;
        set_max_callable_depth(depth: u32) = context_set_max_callable_program_depth;
        set_stack_size(bytes: usize) = context_set_stack_size;
        set_print_enabled(enabled: bool) = context_set_print_enabled;
        set_print_buffer_size(bytes: usize) = context_set_print_buffer_size;
        set_print_launch_index(x: i32, y: i32, z: i32) = context_set_print_launch_index;
        validate() = context_validate;
    }

    /// Launches in as many dimensions as `size` has.
    pub fn launch(&self, entry_point: u32, size: &[usize]) -> Result {
        match *size {
            [x] => self.call(|api, this| (api.context_launch_1d)(this, entry_point, x)),
            [x, y] => self.call(|api, this| (api.context_launch_2d)(this, entry_point, x, y)),
            [x, y, z] => self.call(|api, this| (api.context_launch_3d)(this, entry_point, x, y, z)),
            _ => Err(misuse("a launch has one to three dimensions")),
        }
    }

    pub fn attribute<T: Pod>(&self, attribute: ContextAttribute) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: `value` has the size that is passed, and any bytes are a valid `T`.
        self.call(|api, this| unsafe {
            (api.context_get_attribute)(this, attribute, size_of::<T>(), (&raw mut value).cast())
        })?;
        Ok(value)
    }

    /// Sets an attribute whose value is a number or an array of numbers.
    pub fn set_attribute<T: Pod>(&self, attribute: ContextAttribute, value: T) -> Result {
        // SAFETY: `value` has the size that is passed.
        self.call(|api, this| unsafe {
            (api.context_set_attribute)(this, attribute, size_of::<T>(), (&raw const value).cast())
        })
    }

    /// Sets the folder of the disk cache, unless `OPTIX_CACHE_PATH` overrides it.
    pub fn set_cache_folder(&self, folder: impl AsRef<Path>) -> Result {
        let folder = c_string(folder.as_ref().as_os_str().as_encoded_bytes())?;
        let attribute = ContextAttribute::DISK_CACHE_LOCATION;
        // SAFETY: this attribute takes a C string, with the size of a pointer.
        self.call(|api, this| unsafe {
            (api.context_set_attribute)(this, attribute, size_of::<usize>(), folder.as_ptr().cast())
        })
    }

    pub fn devices(&self) -> Result<Vec<i32>> {
        let mut ordinals = vec![-1; self.get(|api| api.context_get_device_count)? as usize];
        // SAFETY: there is room for every device of the context.
        self.call(|api, this| unsafe { (api.context_get_devices)(this, ordinals.as_mut_ptr()) })?;
        Ok(ordinals)
    }

    pub fn set_devices(&self, ordinals: &[i32]) -> Result {
        // SAFETY: the count is that of the slice.
        self.call(|api, this| unsafe {
            (api.context_set_devices)(this, ordinals.len() as u32, ordinals.as_ptr())
        })
    }
}
