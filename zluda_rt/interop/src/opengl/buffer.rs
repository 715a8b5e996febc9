//! Buffer objects.

use super::ffi::*;
use super::{Error, Gl, Undo, query};

/// Unlike the index buffer's, this binding is no part of a vertex array.
const TARGET: u32 = ARRAY_BUFFER.0;
const BUFFER_OBJECTS: (u32, u32) = (1, 5);
const LONG_QUERIES: (u32, u32) = (3, 2);
const BUFFER_STORAGE: (u32, u32) = (4, 4);

impl Gl {
    pub fn check_buffer(&self, name: u32) -> Result<(), Error> {
        self.require(BUFFER_OBJECTS)?;
        // SAFETY: takes no pointer.
        (unsafe { (self.functions.is_buffer)(name) } != 0).then_some(()).ok_or(Error::NoObject)
    }

    /// Fills `bytes` from the start of the buffer.
    pub fn read_buffer(&self, name: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let _bound = self.open_buffer(name, bytes.len())?;
        let len = bytes.len().cast_signed();
        // SAFETY: `bytes` has that length.
        unsafe { (self.functions.get_buffer_sub_data)(TARGET, 0, len, bytes.as_mut_ptr()) };
        Ok(())
    }

    pub fn write_buffer(&self, name: u32, bytes: &[u8]) -> Result<(), Error> {
        let _bound = self.open_buffer(name, bytes.len())?;
        let (gl, len) = (self.functions, bytes.len().cast_signed());
        if self.has(BUFFER_STORAGE) && self.buffer_parameter(BUFFER_IMMUTABLE_STORAGE) != 0 {
            // Such a buffer may refuse the host's writes, but never a copy from another buffer.
            let (staging, _made) = self.temporary(gl.gen_buffers, gl.delete_buffers);
            let _bound = self.bind(gl.bind_buffer, COPY_READ_BUFFER, staging);
            // SAFETY: `bytes` has that length.
            unsafe {
                (gl.buffer_data)(COPY_READ_BUFFER.0, len, bytes.as_ptr(), STREAM_DRAW);
                (gl.copy_buffer_sub_data)(COPY_READ_BUFFER.0, TARGET, 0, 0, len);
            }
        } else {
            // SAFETY: as above.
            unsafe { (gl.buffer_sub_data)(TARGET, 0, len, bytes.as_ptr()) };
        }
        Ok(())
    }

    /// Binds a buffer whose first `needed` bytes can be copied.
    fn open_buffer(&self, name: u32, needed: usize) -> Result<Undo<impl FnMut()>, Error> {
        self.check_buffer(name)?;
        let bound = self.bind(self.functions.bind_buffer, ARRAY_BUFFER, name);
        let found = if self.has(LONG_QUERIES) {
            // SAFETY: the size is one value.
            query(|out| unsafe { (self.functions.buffer_parameter_64)(TARGET, BUFFER_SIZE, out) })
        } else {
            self.buffer_parameter(BUFFER_SIZE).into()
        };
        if found < needed as i64 {
            return Err(Error::TooSmall { found: found.cast_unsigned(), needed });
        }
        let is_persistent = || {
            self.has(BUFFER_STORAGE)
                && self.buffer_parameter(BUFFER_ACCESS_FLAGS) & MAP_PERSISTENT_BIT != 0
        };
        if self.buffer_parameter(BUFFER_MAPPED) != 0 && !is_persistent() {
            return Err(Error::Mapped);
        }
        Ok(bound)
    }

    fn buffer_parameter(&self, name: u32) -> i32 {
        // SAFETY: each parameter is one value.
        query(|out| unsafe { (self.functions.buffer_parameter)(TARGET, name, out) })
    }
}
