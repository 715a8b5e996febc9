//! The memory that holds a gang's stacks.

use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::StackLayout;

/// Zeroed pages, which the system provides when they are first touched.
pub struct Pages(MmapMut);

impl Pages {
    pub fn new(bytes: usize, purpose: &'static str) -> Result<Self, DeviceError> {
        let map = || MmapOptions::new().len(bytes).no_reserve_swap().map_anon().ok();
        let pages = zluda_rt_os::has_room(bytes).then(map).flatten();
        pages.map(Pages).ok_or(DeviceError::OutOfMemory { bytes: bytes as u64, purpose })
    }

    pub fn for_stacks(layout: StackLayout) -> Result<Self, DeviceError> {
        let pages = Pages::new(layout.arena_size, "the stacks of threads")?;
        // Huge pages would commit the far stacks whole. A system without them refuses the advice.
        #[cfg(target_os = "linux")]
        drop(pages.0.advise(memmap2::Advice::NoHugePage));
        Ok(pages)
    }

    /// For an application's arrays. The system may refuse a size that it could never provide.
    pub fn for_arrays(bytes: usize) -> Result<Self, DeviceError> {
        let refused = |_| DeviceError::OutOfMemory { bytes: bytes as u64, purpose: "kernels" };
        let pages = MmapMut::map_anon(bytes).map_err(refused)?;
        #[cfg(target_os = "linux")]
        drop(pages.advise(memmap2::Advice::HugePage));
        Ok(Pages(pages))
    }

    pub fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr()
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
