//! Runs a launch on resident threads: sizes their stacks, and splits it into time slices.

use std::mem::offset_of;
use std::sync::Arc;

use shaders::abi::megakernel::{BLOCK_SIZE, NEAR_NODES};
use shaders::abi::{Job, Launch, Progress, limit};
use zluda_rt_core::device::{DeviceError, StackRequest};
use zluda_rt_runtime::{StackLayout, get_stack_depth};

use crate::Result;
use crate::backend::{Backend, Extent, Module};
use crate::memory::Block;

/// Display watchdogs end a kernel after 2 seconds or more.
const TIME_SLICE_MILLISECONDS: u64 = 50;
/// Stacks take at most the inverse of this of the free memory.
const FREE_MEMORY_DIVISOR: u64 = 4;
/// Stack offsets have 32 bits, and the layout may round the budget up by two thirds.
const MAX_STACK_BYTES: u64 = 2 << 30;
/// A small launch shares this much among its threads, which can then recurse deeper.
const SMALL_LAUNCH_STACK_BYTES: u64 = 64 << 20;
/// A BVH level pushes up to three nodes, and a nested traversal also the outer one's state.
const NODE_CAPACITY: u32 = 512;
const NODES_PER_NESTED_TRAVERSAL: u32 = 12;
/// A stage and a frame.
const RESUME_POINT_SIZE: usize = 2 * size_of::<u32>();

pub struct Runner {
    backend: Arc<dyn Backend>,
    job: Block,
    /// The frames, then the far parts of the node stacks, then the resume points.
    stacks: Block,
}

struct StackPlan {
    thread_count: u32,
    layout: StackLayout,
    far_nodes_offset: usize,
    resume_points_offset: usize,
    size: usize,
}

impl Runner {
    pub fn new(backend: &Arc<dyn Backend>) -> Self {
        let create_block = |purpose| Block::empty(backend.clone(), purpose);
        let (job, stacks) = (create_block("a launch"), create_block("the stacks of threads"));
        Runner { backend: backend.clone(), job, stacks }
    }

    /// Runs a thread for each index of `job.launch.size`, and waits for them. `recursion` is `None`
    /// if the programs cannot recurse.
    pub fn run(
        &mut self,
        module: &dyn Module,
        mut job: Job,
        recursion: Option<StackRequest>,
    ) -> Result<()> {
        lay_out_tiles(&mut job);
        if job.item_count == 0 {
            return Ok(());
        }
        let max_threads = job.item_count.min((module.resident_blocks() * BLOCK_SIZE).into()) as u32;
        let plan = self.reserve_stacks(max_threads, recursion, &mut job.launch)?;
        (job.thread_count, job.thread_stride) = (plan.thread_count, plan.layout.stride);
        job.arena = self.stacks.address();
        job.far_nodes = job.arena + plan.far_nodes_offset as u64;
        job.resume_points = job.arena + plan.resume_points_offset as u64;
        job.node_capacity = get_node_capacity(&job.launch);
        job.slice_duration = TIME_SLICE_MILLISECONDS * u64::from(self.backend.get_timer_khz());

        let extent = Extent::of_megakernel(plan.thread_count / BLOCK_SIZE);
        loop {
            // SAFETY: the job names live tables of a validated scene, and stacks for these blocks.
            unsafe { module.run(self.job.set(&[job])?, extent) }?;
            let mut progress = [Progress::default()];
            self.job.read(offset_of!(Job, progress), &mut progress)?;
            let [Progress { next_item, preempted_count, .. }] = progress;
            if next_item == 0 {
                return Err(DeviceError::Failed("the GPU did not run the kernel".into()));
            }
            if next_item >= job.item_count && preempted_count == 0 {
                return Ok(());
            }
            (job.progress.next_item, job.is_resumed) = (next_item, 1);
        }
    }

    /// Uses fewer threads than `max_threads` if memory is short.
    fn reserve_stacks(
        &mut self,
        max_threads: u32,
        recursion: Option<StackRequest>,
        launch: &mut Launch,
    ) -> Result<StackPlan> {
        let capacity = self.stacks.get_capacity();
        let plan = plan_stacks(max_threads, recursion, MAX_STACK_BYTES, launch);
        if plan.size <= capacity {
            return Ok(plan);
        }
        let free_bytes = self.backend.info()?.available_memory + capacity as u64;
        let mut budget = MAX_STACK_BYTES.min(free_bytes / FREE_MEMORY_DIVISOR);
        loop {
            let plan = plan_stacks(max_threads, recursion, budget, launch);
            match self.stacks.reserve(plan.size) {
                // Other processes may allocate at any time, and free memory may be fragmented.
                Err(DeviceError::OutOfMemory { .. }) if budget > 0 => budget /= 2,
                result => return result.map(|_| plan),
            }
        }
    }
}

fn get_node_capacity(launch: &Launch) -> u32 {
    let nested_count = if launch.has_gates != 0 { limit::NESTED_TRAVERSALS } else { 0 };
    NODE_CAPACITY + NODES_PER_NESTED_TRAVERSAL * nested_count
}

/// Tiles are square, unless the launch is narrow.
fn lay_out_tiles(job: &mut Job) {
    let [width, height, depth] = job.launch.size;
    let side = |extent: u32| extent.clamp(1, BLOCK_SIZE.isqrt()).next_power_of_two();
    let tile_width = if width < height { side(width) } else { BLOCK_SIZE / side(height) };
    job.tile_shift = tile_width.ilog2();
    (job.columns, job.rows) =
        (width.div_ceil(tile_width), height.div_ceil(BLOCK_SIZE / tile_width));
    let tiles = u64::from(job.columns) * u64::from(job.rows) * u64::from(depth);
    job.item_count = tiles.saturating_mul(BLOCK_SIZE.into());
}

/// Fits as many threads into `budget` as possible, but at least one block, and updates `launch`.
fn plan_stacks(
    max_threads: u32,
    recursion: Option<StackRequest>,
    budget: u64,
    launch: &mut Launch,
) -> StackPlan {
    let far_node_size = (get_node_capacity(launch) - NEAR_NODES) as usize * size_of::<u32>();
    let min_depth = get_stack_depth(launch, recursion, 0);
    let min_thread_size = StackLayout::new(1, min_depth, launch).arena_size + far_node_size;
    let block_count = (budget / min_thread_size as u64) as u32 / BLOCK_SIZE;
    let thread_count = max_threads.min(block_count.max(1) * BLOCK_SIZE);

    let available_bytes = budget.min(SMALL_LAUNCH_STACK_BYTES) / u64::from(thread_count);
    let depth = get_stack_depth(launch, recursion, available_bytes);
    let layout = StackLayout::new(thread_count, depth, launch);
    let far_nodes_offset = layout.arena_size;
    let resume_points_offset = far_nodes_offset + thread_count as usize * far_node_size;
    let size = resume_points_offset + thread_count as usize * RESUME_POINT_SIZE;
    StackPlan { thread_count, layout, far_nodes_offset, resume_points_offset, size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_fit_their_offsets_and_hold_the_promised_frames() {
        for largest_frame in [192, 1 << 10, 9 << 10, 100 << 10, 512 << 10] {
            for max_threads in [64, 4096, 1 << 17, 1 << 20] {
                let mut launch = Launch { largest_frame, trace_gap: 128, ..Launch::default() };
                let request = Some(StackRequest::default());
                let plan = plan_stacks(max_threads, request, MAX_STACK_BYTES, &mut launch);
                assert!(plan.thread_count <= max_threads);
                assert!(plan.thread_count.is_multiple_of(BLOCK_SIZE));
                assert!(
                    plan.layout.arena_size < u32::MAX as usize - (2 << 20),
                    "{largest_frame} {max_threads}"
                );
                assert!(launch.far_stack_size >= (32 * largest_frame).min(640 << 10));
            }
        }
    }
}
