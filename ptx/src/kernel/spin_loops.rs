//! Makes spin loops yield, so that a thread that waits for another one does not starve it.
//!
//! The other thread may be a masked lane of the same vector, or be suspended in a call or a trace.

use rustc_hash::FxHashSet;

use super::compute::waits::loops_and_their_deciders;
use crate::analysis::Regions;
use crate::ir::{Atomic, Builder, Function, Inst, Op, Region, Type, Value};
use crate::pass;

/// Calls `__zrt_count_poll` after each poll of shared memory that a loop's branches depend on.
pub fn insert_yields(function: &mut Function) {
    let may_poll = |inst: &Inst| match inst.op {
        Op::Load(access) => access.volatile,
        _ => matches!(inst.op, Op::Atomic(_)),
    };
    if !function.insts().any(may_poll) {
        return;
    }
    pass::make_reducible(function);
    let (mut blocks, deciders) = loops_and_their_deciders(function);
    let (constants, regions) = (function.constants(), Regions::new(function));
    let block_params: FxHashSet<Value> =
        function.blocks.values().flat_map(|block| block.params.iter().copied()).collect();
    let is_poll = |inst: &Inst| match inst.op {
        Op::Load(access) => access.volatile && regions.of(inst.args[0]) != Some(Region::Local),
        // A loop that retries with the value that it has just read is lock-free.
        Op::Atomic(Atomic::CompareExchange) => !block_params.contains(&inst.args[1]),
        // Adding anything else takes a number from a counter.
        Op::Atomic(Atomic::Add | Atomic::FloatAdd) => constants[inst.args[1]] == Some(0),
        Op::Atomic(_) => true,
        _ => false,
    };
    let is_decisive = |inst: &Inst| inst.results.iter().any(|&result| deciders.contains(result));
    blocks.retain(|&block| {
        function.blocks[block].insts.iter().any(|inst| is_decisive(inst) && is_poll(inst))
    });
    if blocks.is_empty() {
        return;
    }
    let poll_count = function.variables.push(Type::B32);
    for block in blocks {
        let builder = &mut Builder::new(function, block);
        let previous = builder.get(poll_count);
        let next = builder.call("__zrt_count_poll", &[previous], &[Type::B32])[0];
        builder.set(poll_count, next);
    }
    pass::build_ssa(function);
}
