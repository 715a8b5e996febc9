//! Buffers and samplers whose contents come from OpenGL or from a callback.

use std::ffi::c_void;

use crate::object::setters;
use crate::raw::PageCallback;
use crate::{Buffer, BufferType, Context, GlTarget, Object, Result, TextureSampler};

impl Context {
    /// Has neither format nor size.
    pub fn gl_buffer(&self, kind: BufferType, name: u32) -> Result<Buffer> {
        let handle =
            self.get_with(|api, this, out| (api.buffer_create_from_glbo)(this, kind, name, out))?;
        Ok(Buffer(self.0.sibling(handle)))
    }

    pub fn gl_sampler(&self, name: u32, target: GlTarget) -> Result<TextureSampler> {
        let handle = self.get_with(|api, this, out| {
            (api.texture_sampler_create_from_gl_image)(this, name, target, out)
        })?;
        Ok(TextureSampler(self.0.sibling(handle)))
    }

    /// Has neither format nor size.
    ///
    /// # Safety
    /// The callback may be called with `data` after any launch, for as long as the buffer lives.
    pub unsafe fn demand_buffer(
        &self,
        kind: BufferType,
        callback: Option<PageCallback>,
        data: *mut c_void,
    ) -> Result<Buffer> {
        // SAFETY: the caller's promise.
        let handle = self.get_with(|api, this, out| unsafe {
            (api.buffer_create_from_callback)(this, kind, callback, data, out)
        })?;
        Ok(Buffer(self.0.sibling(handle)))
    }
}

impl Buffer {
    setters! {
        register() = buffer_gl_register;
        unregister() = buffer_gl_unregister;
    }
}

impl TextureSampler {
    setters! {
        register() = texture_sampler_gl_register;
        unregister() = texture_sampler_gl_unregister;
    }
}
