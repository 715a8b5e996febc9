//! What one core needs to run blocks: their memory, and a stack for each warp.

use std::mem::{offset_of, transmute};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};

use ptx_llvm::{Inputs, SCRATCH_SIZE, StageFunction, WarpFunction};
use shaders::abi::{Block, Report, compute, fault};
use zluda_rt_core::device::DeviceError;

use super::Job;
use super::warps::{Stacks, Turns, Warp};
use crate::arena::Pages;
use crate::machine::flush_denormals;

/// Rows of local memory are read in whole vectors.
const PADDING: usize = 256;

#[derive(Default)]
pub struct Worker {
    arena: Option<Pages>,
    stacks: Stacks,
}

impl Worker {
    /// # Safety
    /// As for a kernel's launch.
    pub unsafe fn run(&mut self, job: &Job) -> Result<(), DeviceError> {
        let Job { variant, arguments, local_size, thread_count, .. } = *job;
        let own = local_size as usize * thread_count as usize + variant.spill_size as usize;
        let scratch = (compute::LOCAL_MEMORY as usize + own + PADDING).next_multiple_of(64);
        let arena = match self.arena.take() {
            Some(arena) if arena.len() >= scratch + SCRATCH_SIZE => arena,
            _ => Pages::new(scratch + SCRATCH_SIZE, "a block's local memory")?,
        };
        let arena = self.arena.insert(arena).as_mut_ptr();
        let calls = if variant.runs_block { 1 } else { thread_count.div_ceil(compute::WARP_SIZE) };
        let warp = |number| Warp {
            // SAFETY: the code is what `emit_warp` wrote.
            function: unsafe { transmute::<StageFunction, WarpFunction>(variant.code.function) },
            inputs: Inputs {
                launch: arguments.grid.launch as *const u8,
                arena,
                shared: arguments.address as *const u8,
                scratch: arena.wrapping_add(scratch),
                first_stage: 0,
                resume: number,
            },
            count: (thread_count - number * compute::WARP_SIZE).min(compute::WARP_SIZE),
        };
        let (warps, block) = (Vec::from_iter((0..calls).map(warp)), arena.cast::<Block>());
        let fault = arguments.grid.report as usize + offset_of!(Report, fault);
        // SAFETY: the report outlives the launch, and kernels change this word atomically.
        let fault = unsafe { AtomicU32::from_ptr(fault as *mut u32) };
        let has_failed = || fault.load(Ordering::Relaxed) != fault::NONE;

        // SAFETY: the caller's promise covers the kernel.
        let turns = variant.waits.then(|| unsafe { Turns::new(&warps, &mut self.stacks) });
        let mut turns = turns.transpose()?;
        flush_denormals(variant.code.flushes_denormals);
        for index in block_indices(job).take_while(|_| !has_failed()) {
            // SAFETY: the arena starts with a `Block`. Without turns the kernel does not wait.
            unsafe {
                match job.has_rounds {
                    true => block.write(Block { index, ..Block::default() }),
                    false => (*block).index = index,
                }
                match &mut turns {
                    Some(turns) => turns.run_block(has_failed),
                    None => warps.iter().for_each(|warp| warp.run(None, null_mut())),
                }
            }
        }
        flush_denormals(false);
        Ok(())
    }
}

/// Those that this worker gets.
fn block_indices(job: &Job) -> impl Iterator<Item = [u32; 3]> {
    let [width, height, _] = job.arguments.grid.size;
    std::iter::from_fn(|| job.take_blocks()).flat_map(move |numbers| {
        let (row, x) = (numbers.start / u64::from(width), numbers.start % u64::from(width));
        let first = [x, row % u64::from(height), row / u64::from(height)].map(|it| it as u32);
        let following = std::iter::successors(Some(first), move |&index| match index {
            [x, y, z] if x + 1 < width => Some([x + 1, y, z]),
            [_, y, z] if y + 1 < height => Some([0, y + 1, z]),
            [_, _, z] => Some([0, 0, z + 1]),
        });
        following.take((numbers.end - numbers.start) as usize)
    })
}
