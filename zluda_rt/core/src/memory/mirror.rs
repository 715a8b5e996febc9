//! Keeps memory in step with its copy on a device, and moves bytes only when they are needed.
//!
//! What the host wrote goes to the device before the next launch. Programs may write to any buffer,
//! so after a launch the host fetches a buffer again, but not until it wants to read it.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Memory;
use crate::device::{DeviceError, Heap};

/// Gives memory its copy on the device, if the device needs one.
#[derive(Default)]
pub(crate) struct Mirrors(Option<Arc<Link>>);

struct Link {
    heap: Arc<dyn Heap>,
    launches: AtomicU64,
    /// Those that the host has written to, by their address on the host.
    unsent: Mutex<FxHashMap<usize, Weak<Mirror>>>,
}

pub(super) struct Mirror {
    link: Arc<Link>,
    pub address: u64,
    is_owned: bool,
    /// The bytes of the `Memory` that owns this. The context's lock guards them.
    host: usize,
    len: usize,
    /// The count of launches when the host's bytes were last current.
    fetched_at: AtomicU64,
    /// The application knows the address, so its own kernels may use the bytes at any time.
    is_exposed: AtomicBool,
}

impl Mirrors {
    pub fn new(heap: Option<Arc<dyn Heap>>) -> Self {
        let link = |heap| Link { heap, launches: AtomicU64::new(0), unsent: Mutex::default() };
        Mirrors(heap.map(link).map(Arc::new))
    }

    pub fn zeroed(&self, len: usize) -> Result<Memory, DeviceError> {
        self.attach(Memory::zeroed(len)?, None)
    }

    /// The device gets the bytes that `memory` has at the next launch.
    pub fn share(&self, memory: Memory) -> Result<Memory, DeviceError> {
        self.attach(memory, None).inspect(Memory::note_write)
    }

    /// # Safety
    /// `len` bytes at `start` must be the device's to read and write whenever the result is used.
    pub unsafe fn borrow(&self, start: NonNull<u8>, len: usize) -> Result<Memory, DeviceError> {
        match self.0 {
            Some(_) => {
                self.attach(Memory::zeroed(len)?, Some(start.expose_provenance().get() as u64))
            }
            // SAFETY: the caller's promise, and the device's memory is the host's.
            None => Ok(unsafe { Memory::borrowed(start, len) }),
        }
    }

    fn attach(&self, mut memory: Memory, borrowed: Option<u64>) -> Result<Memory, DeviceError> {
        let Some(link) = &self.0 else { return Ok(memory) };
        let allocate = || link.heap.allocate(memory.len + Memory::ALIGN, "a buffer");
        memory.mirror = Some(Arc::new(Mirror {
            address: borrowed.map_or_else(allocate, Ok)?,
            is_owned: borrowed.is_none(),
            host: memory.as_ptr().expose_provenance(),
            len: memory.len,
            fetched_at: link.launches.load(Relaxed).into(),
            is_exposed: borrowed.is_some().into(),
            link: link.clone(),
        }));
        Ok(memory)
    }

    /// Lets `launch` use all memory on the device.
    pub fn lend<T>(
        &self,
        launch: impl FnOnce() -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        if let Some(link) = &self.0 {
            let unsent: Vec<_> = link.unsent.lock().values().filter_map(Weak::upgrade).collect();
            unsent.iter().try_for_each(|mirror| mirror.send())?;
            link.launches.fetch_add(1, Relaxed);
        }
        launch()
    }
}

impl Mirror {
    fn is_unsent(&self) -> bool {
        self.link.unsent.lock().contains_key(&self.host)
    }

    fn host_bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(
            std::ptr::with_exposed_provenance_mut(self.host),
            self.len,
        )
    }

    fn send(&self) -> Result<(), DeviceError> {
        if self.is_unsent() {
            // SAFETY: both sides have `len` bytes while the owning `Memory` lives.
            unsafe { self.link.heap.write(self.address, &*self.host_bytes()) }?;
            self.link.unsent.lock().remove(&self.host);
        }
        Ok(())
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.link.unsent.lock().remove(&self.host);
        if self.is_owned {
            // SAFETY: `attach` allocated it, and the tables let go of memory before it is dropped.
            unsafe { self.link.heap.free(self.address) };
        }
    }
}

impl Memory {
    /// Brings in what programs have written. No slice of the bytes may be alive.
    pub(crate) fn fetch(&self) -> Result<&Self, DeviceError> {
        let Some(mirror) = self.mirror.as_ref().filter(|it| !it.is_unsent()) else {
            return Ok(self);
        };
        let launches = mirror.link.launches.load(Relaxed);
        if mirror.fetched_at.load(Relaxed) != launches || mirror.is_exposed.load(Relaxed) {
            // SAFETY: both sides have `len` bytes.
            unsafe { mirror.link.heap.read(mirror.address, &mut *mirror.host_bytes()) }?;
            mirror.fetched_at.store(launches, Relaxed);
        }
        Ok(self)
    }

    /// Tells that the host's bytes are the newer ones, until the next launch.
    pub(crate) fn note_write(&self) {
        if let Some(mirror) = &self.mirror {
            mirror.link.unsent.lock().insert(mirror.host, Arc::downgrade(mirror));
        }
    }

    /// The address, for the application to use as it likes.
    pub(crate) fn expose(&self) -> Result<*mut u8, DeviceError> {
        if let Some(mirror) = &self.mirror {
            mirror.is_exposed.store(true, Relaxed);
        }
        self.send_if_exposed()?;
        Ok(std::ptr::with_exposed_provenance_mut(self.address() as usize))
    }

    pub(crate) fn send_if_exposed(&self) -> Result<(), DeviceError> {
        self.mirror.as_ref().filter(|it| it.is_exposed.load(Relaxed)).map_or(Ok(()), |it| it.send())
    }
}
