//! CUDA kernels on the GPU, in the memory that OptiX buffers lie in.

use std::sync::Arc;

use ptx::hip::Programs;
use ptx::kernel::compute::{self, Kernel, Processor};
use shaders::abi::compute::{MAX_THREADS, SHARED_MEMORY, WARP_SIZE};
use zluda_rt_core::cache::Cache;
use zluda_rt_core::compute::{
    Allocation, Arguments, Compiled, ComputeDevice, LoadedKernel, Residence,
};
use zluda_rt_core::device::{DeviceInfo, Settings};

use crate::backend::{Backend, Extent, Module};
use crate::memory::Block;
use crate::{Result, system};

pub struct GpuCompute {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) settings: Settings,
}

impl ComputeDevice for GpuCompute {
    fn info(&self) -> Result<DeviceInfo> {
        self.backend.info()
    }

    /// The `Block` lies in the same memory.
    fn max_shared_size(&self) -> u32 {
        self.backend.shared_size().saturating_sub(SHARED_MEMORY)
    }

    fn allocate(&self, bytes: usize, residence: Residence) -> Result<Box<dyn Allocation>> {
        if residence == Residence::Host {
            return self.backend.clone().allocate_on_host(bytes);
        }
        Ok(Box::new(Block::new(self.backend.clone(), bytes, "kernels")?))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.backend.copy(to, from, size) }
    }

    fn compile(&self, source: &compute::Module, name: &str) -> Result<Compiled> {
        let _span = tracing::info_span!("load", name).entered();
        system::run_on_new_thread(|| {
            // Constants are folded in our floating-point mode, whatever the thread inherited.
            zluda_rt_runtime::flush_denormals(false);
            let (kernel, cache) =
                (Kernel::new(source, name, Processor::Gpu)?, Cache::open(&self.settings));
            let module = self.backend.clone().load(&Programs::of_kernel(&kernel), &cache)?;
            cache.trim();
            // `shaders/gpu/grid.h` finds the threads by the same rule.
            let lanes_of_a_warp =
                if kernel.waits.are_apart { self.backend.wave_size() } else { WARP_SIZE };
            Ok(Compiled::new(kernel, |_| GpuKernel { module, lanes_of_a_warp }))
        })?
    }
}

struct GpuKernel {
    module: Box<dyn Module>,
    lanes_of_a_warp: u32,
}

impl LoadedKernel for GpuKernel {
    fn max_threads(&self) -> u32 {
        MAX_THREADS / self.lanes_of_a_warp * WARP_SIZE
    }

    unsafe fn launch(&mut self, &Arguments { grid, address, .. }: &Arguments) -> Result<()> {
        let _span = tracing::debug_span!("kernel", size = ?grid.size).entered();
        let warps = grid.block_size.iter().product::<u32>().div_ceil(WARP_SIZE);
        let (threads, shared_size) =
            (warps * self.lanes_of_a_warp, SHARED_MEMORY + grid.total_shared_size);
        // SAFETY: the caller's promise.
        unsafe { self.module.run(address, Extent { blocks: grid.size, threads, shared_size }) }
    }
}
