//! What differs between a real GPU and the host: memory, compiling and launching.

mod adapter;
pub mod driver;
mod host;
mod real;

use std::sync::Arc;

pub use adapter::Adapter;
use ptx::hip::Programs;
use shaders::abi::megakernel::BLOCK_SIZE;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::compute::Allocation;
use zluda_rt_core::device::{DeviceInfo, Heap};

use crate::structures::Library;
use crate::{Hiprt, Result};

pub trait Backend: Heap {
    fn info(&self) -> Result<DeviceInfo>;

    fn hiprt(&self) -> &Hiprt;

    /// Returns `None` for the host.
    fn get_adapter(&self) -> Option<&'static Adapter>;

    /// Returns the rate of `native::read_timer` in `shaders/gpu/platform.h`.
    fn get_timer_khz(&self) -> u32;

    /// Whether triangle nodes are tested by hardware, and so are watertight.
    fn has_ray_hardware(&self) -> bool;

    /// The libhiprt that serves this device, or why there is none.
    fn library(&self) -> Result<Arc<Library>, String>;

    fn load(self: Arc<Self>, programs: &Programs, cache: &Cache) -> Result<Box<dyn Module>>;

    /// The lanes that move together in a CUDA kernel.
    fn wave_size(&self) -> u32;

    /// The bytes of shared memory that a block can have.
    fn shared_size(&self) -> u32;

    /// Memory of the host's that kernels reach at the same address.
    fn allocate_on_host(self: Arc<Self>, bytes: usize) -> Result<Box<dyn Allocation>>;

    /// # Safety
    /// There are as many bytes at each address, be it the host's or the device's.
    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub blocks: [u32; 3],
    pub threads: u32,
    pub shared_size: u32,
}

impl Extent {
    pub fn of_megakernel(blocks: u32) -> Self {
        Extent { blocks: [blocks, 1, 1], threads: BLOCK_SIZE, shared_size: 0 }
    }
}

/// A compiled megakernel, or CUDA kernel.
pub trait Module: Send + Sync {
    /// How many blocks of a megakernel the device can have running at once.
    fn resident_blocks(&self) -> u32;

    /// Returns when the kernel has ended.
    ///
    /// # Safety
    /// `job` is the address of a valid `Job` with stacks for the blocks, or of a `Grid` that they fit.
    unsafe fn run(&self, job: u64, extent: Extent) -> Result<()>;
}

/// Opens the GPU of `adapter`, or the host if there is none.
pub fn open(adapter: Option<&'static Adapter>) -> Result<Arc<dyn Backend>> {
    Ok(match adapter {
        Some(adapter) => Arc::new(real::Real::open(adapter)?),
        None => Arc::new(host::Host::open()?),
    })
}
