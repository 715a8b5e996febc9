//! The application's side of a demand-loaded buffer.

use std::ffi::c_void;

use optix_client::raw::MemoryBlock;
use parking_lot::Mutex;

use super::*;

/// A level, and the first element and the extents of a box in it.
pub type Page = (u32, [u32; 3], [u32; 3]);

type Verdict = Box<dyn FnMut(Handle) -> bool + Send>;

/// Fills pages with the bytes that `element` gives for a level and a place.
pub struct PageSource {
    element: fn(u32, [u32; 3]) -> Vec<u8>,
    /// Runs after a page has been filled, and says whether to admit that.
    pub verdict: Mutex<Verdict>,
    asked: Mutex<Vec<Page>>,
}

impl PageSource {
    pub fn new(element: fn(u32, [u32; 3]) -> Vec<u8>) -> &'static Self {
        let verdict = Mutex::new(Box::new(|_| true) as Verdict);
        Box::leak(Box::new(PageSource { element, verdict, asked: Mutex::default() }))
    }

    pub fn buffer(
        &'static self,
        rig: &Rig,
        kind: BufferType,
        format: Format,
        size: &[usize],
    ) -> Result<Buffer> {
        let data = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: `fill` takes a `PageSource`, and this one lives for ever.
        let buffer = unsafe { rig.demand_buffer(kind, Some(fill), data) }?;
        buffer.set_format(format)?;
        buffer.set_size(size).map(|()| buffer)
    }

    /// The pages that have been asked for since the last call, in order of place.
    pub fn take_asked(&self) -> Vec<Page> {
        let mut asked = std::mem::take(&mut *self.asked.lock());
        asked.sort();
        asked
    }
}

unsafe extern "C" fn fill(data: *mut c_void, buffer: Handle, block: *mut MemoryBlock) -> i32 {
    // SAFETY: the data is that of `PageSource::buffer`, and the library passes a block.
    let (source, block) = unsafe { (&*data.cast::<PageSource>(), *block) };
    let MemoryBlock { level, origin: [left, top, front], size: [width, height, depth], .. } = block;
    source.asked.lock().push((level, block.origin, block.size));
    for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))) {
        let row = (0..width).flat_map(|x| (source.element)(level, [left + x, top + y, front + z]));
        let (row, offset): (Vec<u8>, _) =
            (row.collect(), z * block.plane_pitch + y * block.row_pitch);
        // SAFETY: the block has room for its rows.
        unsafe { block.start.add(offset as usize).copy_from(row.as_ptr(), row.len()) };
    }
    source.verdict.lock()(buffer).into()
}
