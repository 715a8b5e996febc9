//! Buffers, read and written as slices of plain data.

use std::ptr::null_mut;

use bytemuck::Pod;

use crate::library::misuse;
use crate::object::setters;
use crate::{Buffer, BufferType, Context, Format, MapMode, Object, Result};

impl Context {
    /// A buffer with neither format nor size.
    pub fn blank_buffer(&self, kind: BufferType) -> Result<Buffer> {
        let handle = self.get_with(|api, this, out| (api.buffer_create)(this, kind, out))?;
        Ok(Buffer(self.0.sibling(handle)))
    }

    /// A buffer of as many dimensions as `size` has.
    pub fn buffer(&self, kind: BufferType, format: Format, size: &[usize]) -> Result<Buffer> {
        let buffer = self.blank_buffer(kind)?;
        buffer.set_format(format)?;
        buffer.set_size(size)?;
        Ok(buffer)
    }

    /// A buffer of the user format whose elements are `T`.
    pub fn user_buffer<T: Pod>(&self, kind: BufferType, size: &[usize]) -> Result<Buffer> {
        let buffer = self.blank_buffer(kind)?;
        buffer.set_format(Format::USER)?;
        buffer.set_element_size(size_of::<T>())?;
        buffer.set_size(size)?;
        Ok(buffer)
    }

    /// A one-dimensional input buffer with one element for each item of `data`.
    pub fn input_buffer<T: Pod>(&self, format: Format, data: &[T]) -> Result<Buffer> {
        let buffer = match format {
            Format::USER => self.user_buffer::<T>(BufferType::INPUT, &[data.len()])?,
            _ => self.buffer(BufferType::INPUT, format, &[data.len()])?,
        };
        buffer.write(data)?;
        Ok(buffer)
    }
}

impl Buffer {
    setters! {
        set_format(format: Format) = buffer_set_format;
        set_element_size(bytes: usize) = buffer_set_element_size;
        set_mip_level_count(count: u32) = buffer_set_mip_level_count;
        unmap(level: u32) = buffer_unmap_ex;
    }

    pub fn id(self) -> Result<i32> {
        self.get(|api| api.buffer_get_id)
    }

    pub fn set_size(self, size: &[usize]) -> Result {
        match *size {
            [x] => self.call(|api, this| (api.buffer_set_size_1d)(this, x)),
            [x, y] => self.call(|api, this| (api.buffer_set_size_2d)(this, x, y)),
            [x, y, z] => self.call(|api, this| (api.buffer_set_size_3d)(this, x, y, z)),
            _ => Err(misuse("a buffer has one to three dimensions")),
        }
    }

    /// The extents of a mip level, one for each dimension.
    pub fn size(self, level: u32) -> Result<Vec<usize>> {
        let dimensions = self.get(|api| api.buffer_get_dimensionality)? as usize;
        let mut size = [0; 3];
        let [x, y, z] = size.each_mut().map(Some);
        self.call(|api, this| match dimensions {
            1 => (api.buffer_get_mip_level_size_1d)(this, level, x),
            2 => (api.buffer_get_mip_level_size_2d)(this, level, x, y),
            _ => (api.buffer_get_mip_level_size_3d)(this, level, x, y, z),
        })?;
        Ok(size[..dimensions].to_vec())
    }

    /// Maps a level until [`Buffer::unmap`].
    pub fn map(self, mode: MapMode, level: u32) -> Result<*mut u8> {
        // SAFETY: no memory of ours is offered to the library.
        let data = self.get_with(|api, this, out| unsafe {
            (api.buffer_map_ex)(this, mode, level, null_mut(), out)
        })?;
        Ok(data.cast())
    }

    /// Copies the contents out. `T` need not be the element type: `f32` reads any float format.
    pub fn read<T: Pod>(self) -> Result<Vec<T>> {
        self.read_level(0)
    }

    /// Replaces the contents with `data`, which must have their size in bytes.
    pub fn write<T: Pod>(self, data: &[T]) -> Result {
        self.write_level(0, data)
    }

    pub fn read_level<T: Pod>(self, level: u32) -> Result<Vec<T>> {
        let length = self.byte_size(level)?;
        if !length.is_multiple_of(size_of::<T>()) {
            return Err(misuse(format!("{length} bytes are no array of {}", size_of::<T>())));
        }
        let mut data = vec![T::zeroed(); length / size_of::<T>()];
        let mapped = self.map(MapMode::READ, level)?;
        // SAFETY: both sides have `length` bytes, and any bytes are a valid `T`.
        unsafe { mapped.copy_to_nonoverlapping(data.as_mut_ptr().cast(), length) };
        self.unmap(level).map(|()| data)
    }

    pub fn write_level<T: Pod>(self, level: u32, data: &[T]) -> Result {
        let (length, given) = (self.byte_size(level)?, size_of_val(data));
        if given != length {
            return Err(misuse(format!("{given} bytes cannot fill a buffer of {length}")));
        }
        let mapped = self.map(MapMode::WRITE_DISCARD, level)?;
        // SAFETY: both sides have `length` bytes.
        unsafe { mapped.copy_from_nonoverlapping(data.as_ptr().cast(), length) };
        self.unmap(level)
    }

    fn byte_size(self, level: u32) -> Result<usize> {
        let elements: usize = self.size(level)?.iter().product();
        Ok(elements * self.get(|api| api.buffer_get_element_size)?)
    }
}
