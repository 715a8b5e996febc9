//! Fits a kernel to the CPU, where a warp is one vector, and to the launches that it gets.

use std::mem::offset_of;

use shaders::abi::{Grid, compute};

use super::{Kernel, Warp, bind_inputs, lanes, memory, waits, warp_loops};
use crate::ir::{Function, Input, Op, Type};
use crate::kernel::finish;
use crate::kernel::rewrite::rewrite;

/// What some launches of a kernel have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assumptions {
    pub block_size: [u32; 3],
    /// Words of the parameters, each after its offset from the `Grid`.
    pub words: Vec<(u32, u32)>,
}

pub struct VectorKernel {
    /// As that of a [`Kernel`].
    pub function: Function,
    /// One call runs all warps of the block. Otherwise it runs the one that `Resume` numbers.
    pub runs_block: bool,
    /// No warp lacks a thread.
    pub has_whole_warps: bool,
    /// The function may call [`Warp::Sync`].
    pub waits: bool,
    /// The bytes that it uses after the local memory of the block's threads.
    pub spill_size: u32,
    pub flushes_denormals: bool,
}

impl Kernel {
    /// The offsets from the `Grid` of the parameters' words that decide branches in loops.
    pub fn steering_words(&self) -> Vec<u32> {
        let (_, deciders) = waits::loops_and_their_deciders(&self.function);
        let words = memory::grid_words(&self.function).into_iter();
        let words =
            words.filter(|&(value, at)| at >= compute::PARAMETERS && deciders.contains(value));
        words.map(|(_, at)| at).collect()
    }

    pub fn for_vectors(&self, assumptions: Option<&Assumptions>) -> VectorKernel {
        let mut function = self.function.clone();
        let threads = assumptions.map(|it| it.block_size.iter().product::<u32>());
        let has_whole_warps = threads.is_some_and(|it| it.is_multiple_of(compute::WARP_SIZE));
        if let Some(Assumptions { block_size, words }) = assumptions {
            let sizes = (offset_of!(Grid, block_size) as u32..).step_by(4).zip(*block_size);
            memory::assume(&mut function, &Vec::from_iter(sizes.chain(words.iter().copied())));
            if threads <= Some(compute::WARP_SIZE) {
                assume_one_warp(&mut function);
            }
            finish(&mut function);
        }
        lanes::split_off_lanes(&mut function);

        let looped = threads.filter(|&it| has_whole_warps && it > compute::WARP_SIZE);
        let looped = looped.and_then(|threads| {
            let locals = (self.local_memory.size * threads).next_multiple_of(64);
            warp_loops::loop_over_warps(&function, threads, compute::LOCAL_MEMORY + locals)
        });
        let (runs_block, mut spill_size) = (looped.is_some(), 0);
        if let Some(looped) = looped {
            (function, spill_size) = looped;
            bind_inputs(&mut function);
            finish(&mut function);
            lanes::split_off_lanes(&mut function);
        }
        debug_assert_eq!(crate::ir::verify(&function), Ok(()));
        let waits = function.insts().any(|inst| Warp::of(&inst.op) == Some(Warp::Sync));
        let flushes_denormals = self.flushes_denormals;
        VectorKernel { function, runs_block, has_whole_warps, waits, spill_size, flushes_denormals }
    }
}

fn assume_one_warp(function: &mut Function) {
    rewrite(function, |builder, inst| {
        if Warp::of(&inst.op) == Some(Warp::Sync) {
            inst.op = Warp::Order.call();
        }
        (inst.op == Op::Input(Input::Resume)).then(|| vec![builder.constant(Type::B32, 0)])
    });
}
