//! Finds the ways in which a kernel's warps wait for each other.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Processor, Warp};
use crate::analysis::{Cfg, Dominators, Loops, Regions};
use crate::ir::{Access, Block, Builder, Function, Inst, Op, Region, Terminator, Value};
use crate::lower::CUDA_PREFIX;
use crate::pass;

#[derive(Clone, Copy)]
pub struct Waits {
    /// It keeps the state of its barriers in the `Block`.
    pub has_rounds: bool,
    /// A warp may wait for another that is not at the same barrier.
    pub are_apart: bool,
}

/// Most kernels need only the device's own barrier. The others get the rounds of
/// `shaders/device/barrier.cpp` for all of theirs.
pub fn choose_routines(function: &mut Function, processor: Processor) -> Waits {
    pass::make_reducible(function);
    let polling = polling_blocks(function);
    let constants = function.constants();
    let barriers = || function.insts().filter(|inst| barrier(inst).is_some());
    let has_count = |inst: &Inst| inst.args.get(1).is_some_and(|&it| constants[it] != Some(0));
    let has_counts = barriers().any(has_count);
    // A GPU's warps take turns by themselves.
    let has_rounds = has_counts
        || barriers().any(|inst| barrier(inst) != Some("sync"))
        || (processor == Processor::Cpu && !polling.is_empty());
    for &block in &polling {
        let routine = if has_rounds { "__zrt_take_turn" } else { "__zrt_watch_for_fault" };
        Builder::new(function, block).call(routine, &[], &[]);
    }
    if !has_rounds {
        let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
        for inst in insts.filter(|inst| barrier(inst).is_some()) {
            (inst.op, inst.args) = (Warp::Sync.call(), <_>::default());
        }
    }
    Waits { has_rounds, are_apart: has_counts || !polling.is_empty() }
}

/// The rest of the instruction's name, if it is a barrier between warps.
fn barrier(inst: &Inst) -> Option<&str> {
    let Op::Call(name) = &inst.op else { return None };
    name.strip_prefix(CUDA_PREFIX)?.strip_prefix("bar_").filter(|&rest| rest != "warp_sync")
}

/// Where a loop may be waiting for another warp to write to memory.
fn polling_blocks(function: &Function) -> Vec<Block> {
    let (blocks, deciders) = loops_and_their_deciders(function);
    let polls = |inst: &Inst| {
        matches!(inst.op, Op::Atomic(_) | Op::Load(Access { volatile: true, .. }))
            && inst.results.iter().any(|&result| deciders.contains(result))
    };
    blocks.into_iter().filter(|&block| function.blocks[block].insts.iter().any(polls)).collect()
}

/// The blocks that lie in loops, and the values on which their branches may depend.
pub fn loops_and_their_deciders(function: &Function) -> (Vec<Block>, EntitySet<Value>) {
    let cfg = Cfg::new(function);
    let (loops, regions) = (Loops::new(&cfg, &Dominators::new(&cfg)), Regions::new(function));
    let mut sources = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    let (mut blocks, mut pending) = (Vec::new(), Vec::new());
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for inst in &data.insts {
            inst.results.iter().for_each(|&result| sources[result].extend_from_slice(&inst.args));
        }
        for edge in data.end.edges() {
            let pairs = function.blocks[edge.target].params.iter().zip(&edge.args);
            pairs.for_each(|(&param, &arg)| sources[param].push(arg));
        }
        if loops.header_of(block).is_some() {
            blocks.push(block);
            if let Terminator::Branch(condition, _) = data.end {
                pending.push(condition);
            }
            // What goes into a local variable that has stayed in memory may come out anywhere.
            let stores = data.insts.iter().filter(|inst| {
                matches!(inst.op, Op::Store(_)) && regions.of(inst.args[0]) == Some(Region::Local)
            });
            pending.extend(stores.flat_map(Inst::accessed));
        }
    }
    let mut deciders = EntitySet::new();
    while let Some(value) = pending.pop() {
        if deciders.insert(value) {
            pending.extend(&sources[value]);
        }
    }
    (blocks, deciders)
}
