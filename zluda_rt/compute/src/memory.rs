//! Device memory, and copies.

use std::collections::BTreeMap;

use bytemuck::Pod;
use zluda_rt_core::compute::{Allocation, ComputeDevice, Residence};

use crate::error::{Error, Result};
use crate::state::{Handle, State};

/// Kernels that read a little past an allocation get away with it on a GPU.
const SLACK: usize = 512;
/// A fill is made of copies of this many bytes.
const FILL_STEP: usize = 256 << 10;

/// Bytes that kernels may use. Only the device can reach them.
pub struct Memory {
    allocation: Box<dyn Allocation>,
    pub size: usize,
}

impl Memory {
    pub fn new(device: &dyn ComputeDevice, size: usize, residence: Residence) -> Result<Self> {
        Ok(Memory { allocation: device.allocate(size.saturating_add(SLACK), residence)?, size })
    }

    pub fn holding<T: Pod>(device: &dyn ComputeDevice, items: &[T]) -> Result<Self> {
        let memory = Memory::new(device, size_of_val(items), Residence::Device)?;
        memory.write(device, 0, items).map(|()| memory)
    }

    pub fn address(&self) -> u64 {
        self.allocation.address()
    }

    pub fn write<T: Pod>(&self, device: &dyn ComputeDevice, offset: usize, items: &[T]) -> Result {
        let size = size_of_val(items);
        // SAFETY: both sides have the bytes.
        Ok(unsafe { device.copy(self.within(offset, size)?, items.as_ptr() as u64, size) }?)
    }

    pub fn read<T: Pod>(
        &self,
        device: &dyn ComputeDevice,
        offset: usize,
        items: &mut [T],
    ) -> Result {
        let size = size_of_val(items);
        // SAFETY: both sides have the bytes.
        Ok(unsafe { device.copy(items.as_mut_ptr() as u64, self.within(offset, size)?, size) }?)
    }

    /// The address of `size` bytes.
    pub fn within(&self, offset: usize, size: usize) -> Result<u64> {
        let total = self.size;
        if offset.saturating_add(size) > total {
            return Err(Error::invalid(format_args!(
                "{size} bytes at {offset} do not fit {total}"
            )));
        }
        Ok(self.address() + offset as u64)
    }
}

/// By address, each with its context.
#[derive(Default)]
pub struct Allocations(BTreeMap<u64, (Handle, Memory)>);

impl Allocations {
    pub fn iter(&self) -> impl Iterator<Item = &Memory> {
        self.0.values().map(|(_, memory)| memory)
    }

    pub fn remove_owned(&mut self, context: Handle) {
        self.0.retain(|_, (owner, _)| *owner != context);
    }

    pub fn free(&mut self, address: u64) -> Result {
        let is_freed = address == 0 || self.0.remove(&address).is_some();
        let unknown = || Error::invalid(format_args!("no allocation starts at {address:#x}"));
        is_freed.then_some(()).ok_or_else(unknown)
    }

    /// Memory that we did not allocate, such as the host's or an OptiX buffer's, has to be trusted.
    pub fn check(&self, address: u64, size: usize) -> Result<u64> {
        let below = self.0.range(..=address).next_back();
        let around = below.filter(|(start, it)| ((address - *start) as usize) < it.1.size + SLACK);
        match around.map(|(start, it)| it.1.size.saturating_sub((address - start) as usize)) {
            _ if address == 0 => Err(Error::null()),
            Some(room) if size > room => Err(Error::invalid(format_args!(
                "{size} bytes at {address:#x} do not fit the allocation, which ends after {room}"
            ))),
            _ => Ok(address),
        }
    }
}

/// One side of a copy of rows.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: u64,
    pub pitch: usize,
    pub rows_per_slice: usize,
}

impl Rows {
    /// The distance to a byte, unless that overflows.
    pub fn offset(self, [x, y, z]: [usize; 3]) -> Option<usize> {
        z.checked_mul(self.rows_per_slice)?.checked_add(y)?.checked_mul(self.pitch)?.checked_add(x)
    }
}

impl State {
    pub fn allocate(&mut self, size: usize, residence: Residence) -> Result<u64> {
        let context = self.context()?;
        let memory = Memory::new(&*self.device()?.backend, size, residence)?;
        let address = memory.address();
        self.allocations.0.insert(address, (context, memory));
        Ok(address)
    }

    pub fn copy(&mut self, to: u64, from: u64, size: usize, stream: Handle) -> Result {
        let row = |address| Rows { address, pitch: size, rows_per_slice: 1 };
        self.copy_rows(row(to), row(from), [size, 1, 1], stream)
    }

    pub fn copy_rows(&mut self, to: Rows, from: Rows, size: [usize; 3], stream: Handle) -> Result {
        self.synchronize(stream)?;
        let [width, height, depth] = size;
        if size.contains(&0) {
            return Ok(());
        }
        let start_of = |rows: Rows| {
            let overlaps =
                height > 1 && rows.pitch < width || depth > 1 && rows.rows_per_slice < height;
            let span = rows.offset([width, height - 1, depth - 1]).filter(|_| !overlaps);
            let misfit =
                || Error::invalid(format!("{size:?} does not fit the pitch {}", rows.pitch));
            self.allocations.check(rows.address, span.ok_or_else(misfit)?)
        };
        let (target, source) = (start_of(to)?, start_of(from)?);
        // Rows that touch on both sides go as one.
        let is_whole = to.pitch == width && from.pitch == width;
        let (width, height) = if is_whole { (width * height, 1) } else { (width, height) };
        let device = &self.device()?.backend;
        for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))) {
            let [to, from] =
                [to, from].map(|rows| ((z * rows.rows_per_slice + y) * rows.pitch) as u64);
            // SAFETY: both sides were checked as far as they can be; the rest is CUDA's contract.
            unsafe { device.copy(target + to, source + from, width) }?;
        }
        Ok(())
    }

    pub fn fill<T: Copy>(&mut self, to: u64, value: T, count: usize, stream: Handle) -> Result {
        self.check_stream(stream)?;
        if count == 0 {
            return Ok(());
        }
        let size = count.saturating_mul(size_of::<T>());
        if !self.allocations.check(to, size)?.is_multiple_of(size_of::<T>() as u64) {
            return Err(Error::invalid(format_args!("{to:#x} is not aligned for the value")));
        }
        let (values, device) =
            (vec![value; size.min(FILL_STEP) / size_of::<T>()], &self.device()?.backend);
        for done in (0..size).step_by(FILL_STEP) {
            // SAFETY: as for a copy.
            unsafe {
                device.copy(to + done as u64, values.as_ptr() as u64, FILL_STEP.min(size - done))
            }?;
        }
        Ok(())
    }
}
