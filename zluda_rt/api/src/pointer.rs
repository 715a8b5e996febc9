//! Pointer arguments.
//!
//! Only the application makes these, by calling an exported function. The API obliges it to pass
//! NULL or a pointer to as many items as the call describes, for the length of the call.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use bytemuck::Pod;
use zluda_rt_core::device::DeviceError;
use zluda_rt_core::{Error, Result, require};

use crate::session::Handle;

#[repr(transparent)]
pub struct In<T>(Option<NonNull<T>>);

impl<T: Copy> In<T> {
    pub fn optional(&self) -> Option<T> {
        // SAFETY: the application's obligation.
        self.0.map(|pointer| unsafe { pointer.read_unaligned() })
    }

    pub fn read(&self) -> Result<T> {
        self.optional().ok_or(Error::Null)
    }

    /// With a count of 0 the pointer may be NULL.
    pub fn to_vec(&self, count: usize) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if count > 0 {
            let start = self.0.ok_or(Error::Null)?;
            let bytes = count.saturating_mul(size_of::<T>()) as u64;
            let purpose = "a copy of the argument";
            items
                .try_reserve_exact(count)
                .map_err(|_| DeviceError::OutOfMemory { bytes, purpose })?;
            // SAFETY: the application's obligation.
            items.extend((0..count).map(|index| unsafe { start.add(index).read_unaligned() }));
        }
        Ok(items)
    }
}

impl In<u8> {
    /// Reads an attribute, which the application says has `size` bytes.
    pub fn attribute<T: Pod>(&self, size: u64) -> Result<T> {
        check_size::<T>(size)?;
        In(self.0.map(NonNull::cast)).read()
    }

    pub fn as_text(&self) -> Text {
        Text(self.0.map(NonNull::cast))
    }
}

#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T: Copy> Out<T> {
    pub fn write(&self, value: T) -> Result<()> {
        self.write_all(&[value])
    }

    pub fn write_if_wanted(&self, value: T) {
        // SAFETY: the application's obligation.
        self.0.inspect(|pointer| unsafe { pointer.write_unaligned(value) });
    }

    pub fn write_all(&self, values: &[T]) -> Result<()> {
        let target = self.0.ok_or(Error::Null)?.cast::<u8>().as_ptr();
        // SAFETY: the application's obligation.
        unsafe { target.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    /// For a call with an effect: it does not run if its result has nowhere to go, and leaves a
    /// null result if it fails.
    pub fn write_with(&self, make: impl FnOnce() -> Result<T>) -> Result<()>
    where
        T: Default,
    {
        self.write(T::default())?;
        self.write(make()?)
    }
}

/// Lets the exported functions call `clear_output` on every argument. The outputs that a failed call
/// must clear have an inherent method of that name, which takes precedence.
pub trait Argument {
    fn clear_output(&self) {}
}

impl<T> Argument for T {}

impl Out<Handle> {
    pub fn clear_output(&self) {
        self.write_if_wanted(Handle::default());
    }
}

impl Out<*const c_char> {
    pub fn clear_output(&self) {
        self.write_if_wanted(std::ptr::null());
    }
}

/// Writes each value to its own pointer.
pub fn write_each<T: Copy, const N: usize>(
    targets: [Out<T>; N],
    values: impl AsRef<[T]>,
) -> Result<()> {
    targets.iter().zip(values.as_ref()).try_for_each(|(target, &value)| target.write(value))
}

impl Out<u8> {
    /// Writes an attribute, which the application says has `size` bytes.
    pub fn attribute<T: Pod>(&self, size: u64, value: T) -> Result<()> {
        check_size::<T>(size)?;
        self.write_all(bytemuck::bytes_of(&value))
    }

    /// Writes as much of the text as fits in `size` bytes, with a final NUL.
    pub fn text(&self, size: u64, text: &[u8]) -> Result<()> {
        let room = require(size > 0, "the size", size, "at least 1")? - 1;
        self.write_all(&[&text[..text.len().min(room as usize)], &[0]].concat())
    }
}

fn check_size<T>(size: u64) -> Result<u64> {
    require(size == size_of::<T>() as u64, "the size", size, "that of the attribute's type")
}

/// A C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(Option<NonNull<c_char>>);

impl Text {
    pub fn get(&self) -> Result<&CStr> {
        // SAFETY: the application's obligation.
        self.0.map(|pointer| unsafe { CStr::from_ptr(pointer.as_ptr()) }).ok_or(Error::Null)
    }
}
