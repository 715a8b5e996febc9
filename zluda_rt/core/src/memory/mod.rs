//! The bytes of a buffer, which the application and devices reach through raw pointers.

mod mirror;

use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use mirror::Mirror;
pub(crate) use mirror::Mirrors;
use shaders::abi::BufferView;

use crate::device::{CudaInterop, DeviceError};

/// A block that never moves. The context's lock and the rules of mapping decide who may touch it.
pub struct Memory {
    start: NonNull<u8>,
    len: usize,
    /// `None` if the application owns the bytes.
    allocation: Option<NonNull<[u8]>>,
    /// The copy that programs use, on a device with memory of its own.
    mirror: Option<Arc<Mirror>>,
    /// The result of `CudaInterop::export`.
    export_guard: OnceLock<Option<Box<dyn Send>>>,
}

// SAFETY: plain bytes that belong to no thread.
unsafe impl Send for Memory {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for Memory {}

impl Memory {
    /// The start is aligned to this. As many readable bytes follow the end, so that a device may
    /// load a whole row for the last element. Borrowed memory promises neither.
    pub const ALIGN: usize = 64;

    /// Pages cost nothing until they are written.
    pub fn zeroed(len: usize) -> Result<Self, DeviceError> {
        // Asking the allocator for the alignment would make it clear the block by writing to it.
        let padded = len.saturating_add(2 * Self::ALIGN);
        let block = zluda_rt_os::has_room(padded)
            .then(|| bytemuck::try_zeroed_slice_box::<u8>(padded).ok())
            .flatten()
            .ok_or(DeviceError::OutOfMemory { bytes: len as u64, purpose: "a buffer" })?;
        let allocation = NonNull::from(Box::leak(block));
        let first = allocation.cast::<u8>();
        // SAFETY: the offset is below `ALIGN`, and so within the padding.
        let start = unsafe { first.add(first.align_offset(Self::ALIGN)) };
        Ok(Memory {
            start,
            len,
            allocation: Some(allocation),
            mirror: None,
            export_guard: OnceLock::new(),
        })
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self, DeviceError> {
        let mut memory = Self::zeroed(bytes.len())?;
        memory.bytes_mut().copy_from_slice(bytes);
        Ok(memory)
    }

    /// # Safety
    /// `len` bytes at `start` must be readable and writable whenever the result is used.
    pub unsafe fn borrowed(start: NonNull<u8>, len: usize) -> Self {
        Memory { start, len, allocation: None, mirror: None, export_guard: OnceLock::new() }
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Where programs find the bytes.
    pub fn address(&self) -> u64 {
        self.mirror.as_ref().map_or(self.as_ptr().expose_provenance() as u64, |it| it.address)
    }

    /// Makes the bytes accessible to the application's CUDA kernels, unless it owns them.
    pub(crate) fn export(&self, interop: &dyn CudaInterop) -> Result<(), DeviceError> {
        if self.allocation.is_some() && self.export_guard.get().is_none() {
            // SAFETY: `drop` releases the guard before the bytes.
            let guard = unsafe { interop.export(self.address(), self.len) }?;
            self.export_guard.get_or_init(|| guard);
        }
        Ok(())
    }

    pub(crate) fn view(&self, size: [u32; 3], element_size: u32) -> BufferView {
        BufferView { address: self.address(), size, element_size, ..BufferView::default() }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: both constructors guarantee `len` initialised bytes.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.export_guard.take();
        if let Some(allocation) = self.allocation {
            // SAFETY: this is the box that `zeroed` leaked.
            drop(unsafe { Box::from_raw(allocation.as_ptr()) });
        }
    }
}

#[cfg(test)]
mod tests;
