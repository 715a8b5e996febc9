//! One context's use of a GPU.

use std::sync::Arc;

use shaders::abi::{self, BoundsRun, Job, Launch, PrintHeader, RootView, limit};
use zluda_rt_core::device::{Device, Heap, KernelSource, Settings};
use zluda_rt_core::scene::{Revision, Scene};
use zluda_rt_runtime::{Pool, Structures};

use crate::Result;
use crate::backend::Backend;
use crate::job::Runner;
use crate::megakernel::Megakernel;
use crate::memory::{Block, Tables};
use crate::structures::{BvhBuilder, MemoryPool};

pub struct GpuDevice {
    state: State,
    /// The compilers and our builder run here, and not on the application's thread.
    pool: Pool,
}

struct State {
    backend: Arc<dyn Backend>,
    megakernel: Megakernel,
    tables: Tables,
    structures: Structures<BvhBuilder>,
    bvh_memory: Arc<MemoryPool>,
    runner: Runner,
    roots: Block,
    /// The scene's geometry revision that `roots` shows.
    roots_revision: Option<Revision>,
    /// `Launch::zeros`, then `Launch::discard`.
    stand_ins: Block,
    print_buffer: Block,
}

impl GpuDevice {
    pub(crate) fn open(backend: Arc<dyn Backend>) -> Result<Self> {
        let block = |purpose| Block::empty(backend.clone(), purpose);
        let bvh_memory = MemoryPool::new(backend.clone());
        let state = State {
            megakernel: Megakernel::new(&backend),
            tables: Tables::new(backend.clone()),
            structures: Structures::new(BvhBuilder::new(&backend, bvh_memory.clone())?),
            bvh_memory,
            runner: Runner::new(&backend),
            roots: block("the table of roots"),
            roots_revision: None,
            stand_ins: block("missing elements"),
            print_buffer: block("the print buffer"),
            backend,
        };
        Ok(GpuDevice { state, pool: Pool::default() })
    }
}

impl Device for GpuDevice {
    fn heap(&self) -> Option<Arc<dyn Heap>> {
        Some(self.state.backend.clone())
    }

    fn workers(&mut self, settings: &Settings) -> Result<&rayon::ThreadPool> {
        self.pool.with(settings.thread_count)
    }

    fn load(&mut self, kernels: &[KernelSource], settings: &Settings) -> Result<Vec<u32>> {
        self.pool.with(settings.thread_count)?.install(|| self.state.megakernel.load(kernels))
    }

    fn unload(&mut self, stage: u32) {
        self.state.megakernel.unload(stage);
    }

    fn launch(
        &mut self,
        scene: &Scene,
        launch: abi::Launch,
        settings: &Settings,
    ) -> Result<Vec<u8>> {
        self.pool
            .with(settings.thread_count)?
            .install(|| self.state.launch(scene, launch, settings))
    }
}

impl State {
    fn launch(
        &mut self,
        scene: &Scene,
        mut launch: Launch,
        settings: &Settings,
    ) -> Result<Vec<u8>> {
        self.tables.update(scene, &mut launch)?;
        launch.zeros = self.stand_ins.reserve(2 * limit::ZEROS as usize)?;
        launch.discard = launch.zeros + u64::from(limit::ZEROS);
        if launch.print_capacity > 0 {
            let size = size_of::<PrintHeader>() + launch.print_capacity as usize;
            launch.print_buffer = self.print_buffer.reserve(size)?;
            self.print_buffer.write(0, &[PrintHeader::default()])?;
        }
        let can_recurse = self.megakernel.can_recurse();
        let (module, stages) = self.megakernel.prepare(&self.backend, &mut launch, settings)?;
        let recursion = can_recurse.then_some(settings.stack_request);
        let job = Job { launch, stages, ..Job::default() };

        self.structures.update(scene, |parts, boxes| {
            if boxes.is_empty() {
                return Ok(());
            }
            let runs = parts.iter().map(|part| BoundsRun {
                program: part.program,
                first_primitive: part.first_primitive,
                first_box: part.boxes.start,
                steps: part.steps,
            });
            let [mut runs_block, mut boxes_block] =
                [(); 2].map(|()| Block::empty(self.backend.clone(), "the boxes of primitives"));
            let mut job = Job { bounds_run_count: parts.len() as u32, ..job };
            job.bounds_runs = runs_block.set(&runs.collect::<Vec<_>>())?;
            job.launch.boxes = boxes_block.set(boxes)?;
            (job.launch.size, job.launch.root_count) = ([boxes.len() as u32, 1, 1], 0);
            job.launch.exception = Default::default();
            self.runner.run(module, job, recursion)?;
            boxes_block.read(0, boxes)
        })?;
        self.bvh_memory.flush()?;
        if self.roots_revision != Some(scene.geometry_revision) {
            let views: Vec<RootView> = self.structures.roots.iter().map(|it| it.view).collect();
            self.roots.set(&views)?;
            self.roots_revision = Some(scene.geometry_revision);
        }

        let _span = tracing::debug_span!("run", size = ?launch.size).entered();
        self.runner.run(module, Job { roots: self.roots.address(), ..job }, recursion)?;
        self.printed(launch.print_capacity)
    }

    fn printed(&self, capacity: u32) -> Result<Vec<u8>> {
        if capacity == 0 {
            return Ok(Vec::new());
        }
        let mut header = [PrintHeader::default()];
        self.print_buffer.read(0, &mut header)?;
        let mut buffer = vec![0; size_of::<PrintHeader>() + header[0].used.min(capacity) as usize];
        self.print_buffer.read(0, &mut buffer)?;
        Ok(buffer)
    }
}
