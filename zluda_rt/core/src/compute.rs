//! What a device does for CUDA's interfaces: memory, and running kernels.

use std::ops::Range;

use ptx::kernel::compute::{Kernel, Module};
use shaders::abi::{Grid, compute};

use crate::device::{DeviceError, DeviceInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residence {
    Device,
    /// Both the application and kernels can use it, at the same address.
    Host,
}

/// Bytes that are freed when this is dropped.
pub trait Allocation: Send {
    fn address(&self) -> u64;
}

pub trait ComputeDevice: Send + Sync {
    fn info(&self) -> Result<DeviceInfo, DeviceError>;

    /// For a block.
    fn max_shared_size(&self) -> u32;

    /// Memory on the device starts as zeros.
    fn allocate(
        &self,
        bytes: usize,
        residence: Residence,
    ) -> Result<Box<dyn Allocation>, DeviceError>;

    /// # Safety
    /// There are as many bytes at each address, be it the host's or the device's.
    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), DeviceError>;

    fn compile(&self, module: &Module, name: &str) -> Result<Compiled, DeviceError>;
}

/// The other fields are those of a [`Kernel`].
pub struct Compiled {
    pub parameters: Vec<Range<usize>>,
    pub shared_size: u32,
    pub local_size: u32,
    pub code: Box<dyn LoadedKernel>,
}

impl Compiled {
    pub fn new<T: LoadedKernel + 'static>(kernel: Kernel, load: impl FnOnce(Kernel) -> T) -> Self {
        Compiled {
            parameters: kernel.parameters.clone(),
            shared_size: kernel.shared_size,
            local_size: kernel.local_memory.size,
            code: Box::new(load(kernel)),
        }
    }
}

pub trait LoadedKernel: Send {
    /// In a block.
    fn max_threads(&self) -> u32 {
        compute::MAX_THREADS
    }

    /// Returns when the kernel has ended. A fault is no error here: the grid's report has it.
    ///
    /// # Safety
    /// The grid is within the limits, and the kernel uses only memory that it may.
    unsafe fn launch(&mut self, arguments: &Arguments) -> Result<(), DeviceError>;
}

pub struct Arguments<'a> {
    pub grid: Grid,
    /// The grid, then the parameters; and where the device has a copy of that.
    pub bytes: &'a [u8],
    pub address: u64,
}
