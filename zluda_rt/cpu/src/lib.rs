//! The CPU device: JIT-compiled stages on all cores and SIMD lanes.
//!
//! Each core runs a gang of a few hundred threads. It queues them by the stage that they are at,
//! and runs a queue a vector at a time, so lanes stay full however the threads diverge.

mod arena;
pub mod compute;
mod crew;
mod gang;
mod kernels;
mod machine;
mod queues;
mod squads;
mod structures;
mod traversal;
mod work;

use std::sync::Arc;

use ptx::kernel::Options;
use shaders::abi::{self, PrintHeader, limit};
use zluda_rt_bvh::View;
use zluda_rt_check::{Checker, Code};
use zluda_rt_core::cache::Cache;
use zluda_rt_core::device::{Device, DeviceError, KernelSource, Settings};
use zluda_rt_core::scene::Scene;
use zluda_rt_runtime::{
    Compiled, Kernels, Order, Pool, StackLayout, Structures, get_stack_depth, usable_memory,
};

use arena::Pages;
use crew::Crew;
use gang::Job;
use kernels::{Compiler, StageCode};
use structures::WideTrees;
use work::Work;
pub use zluda_rt_runtime::processor_info as info;

pub struct CpuDevice {
    compiler: Compiler,
    /// In the checked mode.
    checker: Option<Arc<Checker>>,
    kernels: Kernels<StageCode>,
    structures: Structures<WideTrees>,
    fits_in_cache: bool,
    crew: Crew,
    /// `Launch::zeros`, then `Launch::discard`.
    stand_ins: Pages,
    print_buffer: Option<Pages>,
    pool: Pool,
}

impl CpuDevice {
    pub fn open(checker: Option<Arc<Checker>>) -> Result<Self, DeviceError> {
        let isa = machine::chosen_isa()?;
        Ok(CpuDevice {
            compiler: Compiler::new(isa)?,
            kernels: Kernels::new(Options {
                expand_approximations: true,
                widen_accesses: checker.is_none(),
                inline_subroutines: checker.is_some(),
                checked: false,
            }),
            checker,
            structures: Structures::new(WideTrees),
            fits_in_cache: true,
            crew: Crew::new(isa)?,
            stand_ins: Pages::new(2 * limit::ZEROS as usize, "missing elements")?,
            print_buffer: None,
            pool: Pool::default(),
        })
    }

    /// Adds what the device decides to a launch, but for its stacks.
    fn complete(&mut self, scene: &Scene, launch: &mut abi::Launch) -> Result<(), DeviceError> {
        for table in scene.tables() {
            *(table.field)(launch) = table.bytes.as_ptr() as u64;
        }
        self.kernels.complete(launch);
        launch.zeros = self.stand_ins.address() as u64;
        launch.discard = launch.zeros + u64::from(limit::ZEROS);
        if launch.print_capacity > 0 {
            let size = size_of::<PrintHeader>() + launch.print_capacity as usize;
            let buffer = match self.print_buffer.take() {
                Some(buffer) if buffer.len() == size => buffer,
                _ => Pages::new(size, "the print buffer")?,
            };
            let buffer = self.print_buffer.insert(buffer);
            buffer[..size_of::<PrintHeader>()].fill(0);
            launch.print_buffer = buffer.address() as u64;
        }
        Ok(())
    }

    fn printed(&self, launch: &abi::Launch) -> Vec<u8> {
        let Some(buffer) = self.print_buffer.as_ref().filter(|_| launch.print_capacity > 0) else {
            return Vec::new();
        };
        let (header, records) = buffer.split_at(size_of::<PrintHeader>());
        let used = bytemuck::from_bytes::<PrintHeader>(header).used as usize;
        buffer[..header.len() + used.min(records.len())].to_vec()
    }
}

impl Device for CpuDevice {
    fn workers(&mut self, settings: &Settings) -> Result<&rayon::ThreadPool, DeviceError> {
        self.pool.with(settings.thread_count)
    }

    fn load(
        &mut self,
        kernels: &[KernelSource],
        settings: &Settings,
    ) -> Result<Vec<u32>, DeviceError> {
        let pool = self.pool.with(settings.thread_count)?;
        if let Some(checker) = &self.checker {
            let prepare = |order: Order| {
                order.compile(|it| Ok(StageCode::Interpreted(Code::new(checker, &it.function))))
            };
            return pool
                .install(|| checker.load(kernels, |watched| self.kernels.load(watched, prepare)));
        }
        let cache = Cache::open(settings);
        let compile = |order: Order| {
            let Compiled { codes, outline } = self.compiler.compile(order, &cache)?;
            Ok(Compiled { codes: codes.into_iter().map(StageCode::Compiled).collect(), outline })
        };
        pool.install(|| self.kernels.load(kernels, compile)).inspect(|_| cache.trim())
    }

    fn unload(&mut self, stage: u32) {
        self.kernels.unload(stage);
        self.checker.iter().for_each(|checker| checker.unload(stage));
        self.compiler.forget_unused();
    }

    fn launch(
        &mut self,
        scene: &Scene,
        mut launch: abi::Launch,
        settings: &Settings,
    ) -> Result<Vec<u8>, DeviceError> {
        self.complete(scene, &mut launch)?;
        // Recursion without end fills every stack, and must not get the process killed.
        let workers = self.pool.with(settings.thread_count)?.current_num_threads() as u64;
        let available_bytes = usable_memory() / 2 / (workers * u64::from(gang::THREADS));
        let depth = get_stack_depth(&launch, Some(settings.stack_request), available_bytes);
        let stacks = StackLayout::new(gang::THREADS, depth, &mut launch);
        self.checker.iter().for_each(|checker| checker.begin(scene, &launch));
        let CpuDevice { kernels, structures, crew, pool, .. } = self;
        let pool = pool.with(settings.thread_count)?;
        let (placements, instances) = (&scene.placements[..], &scene.instances[..]);
        let view = View { roots: &[], structures: &[], placements, instances, fits_in_cache: true };
        let job = Job { launch, stacks, stages: &kernels.stages, view, has_beams: false };
        if !structures.is_current(scene) {
            pool.install(|| {
                structures.update(scene, |parts, boxes| {
                    let (boxes, exception) = (boxes.as_mut_ptr() as u64, Default::default());
                    let launch = abi::Launch { boxes, root_count: 0, exception, ..launch };
                    crew.run(pool, &Job { launch, ..job }, Work::Bounds(parts))
                })
            })?;
            self.fits_in_cache = structures::fit_in_cache(&structures.trees, placements);
        }
        let view = View {
            roots: &structures.roots,
            structures: &structures.trees,
            fits_in_cache: self.fits_in_cache,
            ..job.view
        };
        let _span = tracing::debug_span!("run", size = ?launch.size).entered();
        crew.run(
            pool,
            &Job { view, has_beams: view.has_beams(), ..job },
            Work::Grid(launch.size, launch.start),
        )?;
        Ok(self.printed(&launch))
    }
}
