//! CUDA kernels. A warp is one vector of 32 lanes, and each core runs one block at a time.

mod variants;
mod warps;
mod worker;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use ptx::kernel::compute::{Assumptions, Kernel, MAX_SHARED_SIZE, Module, Processor};
use rayon::prelude::*;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::compute::{
    Allocation, Arguments, Compiled, ComputeDevice, LoadedKernel, Residence,
};
use zluda_rt_core::device::{DeviceError, DeviceInfo, Settings};
use zluda_rt_runtime::Pool;

use crate::arena::Pages;
use crate::kernels::Compiler;
use crate::machine;
use variants::{Variant, Variants};
use worker::Worker;

/// A worker takes at most this many threads at once, and fewer if others would then have none.
const BATCH_THREADS: u64 = 1 << 16;
const BATCHES_PER_WORKER: u64 = 16;

pub struct CpuCompute(Arc<Mutex<Cores>>);

/// What all kernels share.
struct Cores {
    compiler: Compiler,
    workers: Vec<Worker>,
    settings: Settings,
    pool: Pool,
}

impl CpuCompute {
    pub fn open(settings: Settings) -> Result<Self, DeviceError> {
        let compiler = Compiler::new(machine::chosen_isa()?)?;
        let cores = Cores { compiler, workers: Vec::new(), settings, pool: Pool::default() };
        Ok(CpuCompute(Arc::new(Mutex::new(cores))))
    }
}

impl Allocation for Pages {
    fn address(&self) -> u64 {
        self.as_ptr() as u64
    }
}

impl ComputeDevice for CpuCompute {
    fn info(&self) -> Result<DeviceInfo, DeviceError> {
        Ok(crate::info())
    }

    fn max_shared_size(&self) -> u32 {
        MAX_SHARED_SIZE
    }

    fn allocate(&self, bytes: usize, _: Residence) -> Result<Box<dyn Allocation>, DeviceError> {
        Ok(Box::new(Pages::for_arrays(bytes)?))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), DeviceError> {
        // SAFETY: the caller's promise.
        unsafe { (to as *mut u8).copy_from(from as *const u8, size) };
        Ok(())
    }

    fn compile(&self, module: &Module, name: &str) -> Result<Compiled, DeviceError> {
        let kernel =
            self.0.lock().on_a_worker(|_, _| Ok(Kernel::new(module, name, Processor::Cpu)?))?;
        let variants = Variants::new(&kernel);
        Ok(Compiled::new(kernel, |kernel| CpuKernel { cores: self.0.clone(), kernel, variants }))
    }
}

struct CpuKernel {
    cores: Arc<Mutex<Cores>>,
    kernel: Kernel,
    variants: Variants,
}

impl LoadedKernel for CpuKernel {
    unsafe fn launch(&mut self, arguments: &Arguments) -> Result<(), DeviceError> {
        let cores = &mut *self.cores.lock();
        let block_count: u64 = arguments.grid.size.map(u64::from).iter().product();
        let thread_count: u32 = arguments.grid.block_size.iter().product();
        let threads = block_count.saturating_mul(thread_count.into());
        let compile = |assumptions: Option<&_>| cores.compile(&self.kernel, assumptions);
        let variant = self.variants.choose(arguments, threads, compile)?;

        let _span = tracing::debug_span!("kernel", size = ?arguments.grid.size).entered();
        let Cores { workers, settings, pool, .. } = cores;
        let pool = pool.with(settings.thread_count)?;
        let worker_count = block_count.min(pool.current_num_threads() as u64);
        let job = Job {
            variant,
            arguments,
            local_size: self.kernel.local_memory.size,
            has_rounds: self.kernel.waits.has_rounds,
            thread_count,
            block_count,
            batch: (block_count / (worker_count * BATCHES_PER_WORKER))
                .clamp(1, BATCH_THREADS / u64::from(thread_count)),
            next_block: AtomicU64::new(0),
        };
        let worker_count = worker_count as usize;
        workers.resize_with(worker_count.max(workers.len()), Worker::default);
        let workers = workers[..worker_count].par_iter_mut().with_max_len(1);
        // SAFETY: the caller's promise.
        pool.install(|| workers.try_for_each(|worker| unsafe { worker.run(&job) }))
    }
}

impl Cores {
    /// Compiling takes more stack than the application's thread may have.
    fn on_a_worker<T: Send>(
        &mut self,
        work: impl FnOnce(&Compiler, &Settings) -> Result<T, DeviceError> + Send,
    ) -> Result<T, DeviceError> {
        self.pool.with(self.settings.thread_count)?.install(|| {
            // Constants are folded in our floating-point mode, whatever the thread inherited.
            machine::flush_denormals(false);
            work(&self.compiler, &self.settings)
        })
    }

    fn compile(
        &mut self,
        kernel: &Kernel,
        assumptions: Option<&Assumptions>,
    ) -> Result<Variant, DeviceError> {
        let _span = tracing::info_span!("load", name = &*kernel.function.name).entered();
        self.compiler.forget_unused();
        self.on_a_worker(|compiler, settings| {
            let cache = Cache::open(settings);
            let kernel = kernel.for_vectors(assumptions);
            tracing::trace!("{}", kernel.function);
            let code = compiler.compile_warp(&kernel, &cache)?;
            cache.trim();
            let (runs_block, waits, spill_size) =
                (kernel.runs_block, kernel.waits, kernel.spill_size);
            tracing::debug!(?assumptions, runs_block, waits, "fitted a kernel");
            Ok(Variant { code, runs_block, waits, spill_size })
        })
    }
}

/// What the workers of a launch share.
struct Job<'a> {
    variant: &'a Variant,
    arguments: &'a Arguments<'a>,
    local_size: u32,
    has_rounds: bool,
    thread_count: u32,
    block_count: u64,
    batch: u64,
    next_block: AtomicU64,
}

impl Job<'_> {
    fn take_blocks(&self) -> Option<Range<u64>> {
        let start = self.next_block.fetch_add(self.batch, Ordering::Relaxed);
        (start < self.block_count).then(|| start..self.block_count.min(start + self.batch))
    }
}
