//! What a device does for a context: scheduling, memory and traversal, and no OptiX rule.

use std::sync::Arc;

use ptx::program::{Layout, Program, Role};
use rayon::ThreadPool;
use shaders::abi;

use crate::scene::Scene;

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(transparent)]
    Program(#[from] ptx::Error),
    #[error("cannot allocate {bytes} bytes for {purpose}")]
    OutOfMemory { bytes: u64, purpose: &'static str },
    #[error("not enough memory for an acceleration structure of {0} primitives")]
    StructureTooLarge(usize),
    /// The device cannot be opened; the text says why, and what to do.
    #[error("{0}")]
    Unavailable(String),
    /// The device and the application's CUDA driver cannot share this memory.
    #[error("{0}")]
    InaccessiblePointer(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub name: String,
    pub processor_count: u32,
    pub clock_khz: u32,
    pub total_memory: u64,
    pub available_memory: u64,
}

/// A program, specialised for a role and a layout of its variables.
#[derive(Clone)]
pub struct KernelSource {
    pub program: Program,
    pub role: Role,
    pub layout: Layout,
    /// Where the kernel's shared block starts in the scene's records.
    pub shared: u32,
    /// Compile in the checks of buffer indices, ids and payloads, which `Launch::checks` then
    /// switches one by one. Without them such an access reads zero or is dropped.
    pub checked: bool,
}

pub const MOST_THREADS: usize = 4096;

/// Context attributes that a device follows. They may change between launches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `None` is as many as the process may use.
    pub thread_count: Option<usize>,
    /// The folder of the kernel cache, if that is on.
    pub cache: Option<std::path::PathBuf>,
    /// Past the second number of bytes, the cache is cut down to the first. 0 is no limit.
    pub cache_limits: [u64; 2],
    pub stack_request: StackRequest,
}

/// The stack that the application has requested for each thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackRequest {
    pub bytes: u64,
    /// The maximum trace depth plus the maximum callable program depth.
    pub call_depth: u32,
}

/// Shares buffer memory between the device and the application's own CUDA kernels.
pub trait CudaInterop: Sync {
    /// Makes `len` bytes at the device's `address` accessible to those kernels, until the returned
    /// guard is dropped.
    ///
    /// # Safety
    /// The memory outlives the guard.
    unsafe fn export(&self, address: u64, len: usize)
    -> Result<Option<Box<dyn Send>>, DeviceError>;

    /// Fails if the device cannot access the application's `address`.
    fn check_import(&self, address: u64) -> Result<(), DeviceError>;

    /// Waits for those kernels, if the device's own work is not ordered after them.
    fn synchronize(&self) -> Result<(), DeviceError>;
}

/// The memory of a device that does not share the host's.
pub trait Heap: Send + Sync {
    /// Gives the address of zeroed bytes, aligned to at least [`Memory::ALIGN`].
    ///
    /// [`Memory::ALIGN`]: crate::memory::Memory::ALIGN
    fn allocate(&self, bytes: usize, purpose: &'static str) -> Result<u64, DeviceError>;

    /// # Safety
    /// `address` came from `allocate`, and is not used again.
    unsafe fn free(&self, address: u64);

    /// # Safety
    /// The device has as many bytes at `address`.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError>;

    /// # Safety
    /// As for `write`.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), DeviceError>;
}

pub trait Device: Send {
    /// Where buffers must be copied to, unless programs can use the host's memory.
    fn heap(&self) -> Option<Arc<dyn Heap>> {
        None
    }

    /// The threads on which the host does large work for this device.
    fn workers(&mut self, settings: &Settings) -> Result<&ThreadPool, DeviceError>;

    /// Compiles kernels, and gives the entry stage of each.
    fn load(
        &mut self,
        kernels: &[KernelSource],
        settings: &Settings,
    ) -> Result<Vec<u32>, DeviceError>;

    /// Frees the kernel with this entry stage, which the scene no longer names.
    fn unload(&mut self, stage: u32);

    /// Builds the structures and roots whose revision is new, then runs the launch. The caller
    /// fills in what the application decides; the device adds table addresses and stacks.
    /// Returns the header and the used part of the print buffer, or nothing if printing is off.
    fn launch(
        &mut self,
        scene: &Scene,
        launch: abi::Launch,
        settings: &Settings,
    ) -> Result<Vec<u8>, DeviceError>;
}
