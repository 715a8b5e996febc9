//! Leads an edge past a branch that its constant arguments decide.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Block, Edge, Function, Terminator, Value, eval};
use crate::pass::build_ssa;
use crate::pass::edit::demote;

/// The most instructions that are copied for one edge.
const MAX_COPIED: usize = 4;

pub(super) fn thread_jumps(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let constants = function.constants();
    let mut threads = Vec::new();
    let mut copied = EntitySet::new();
    for &source in &cfg.order {
        for (index, edge) in function.blocks[source].end.edges().iter().enumerate() {
            // A copy of a loop's header would be a second entry.
            if !cfg.is_header(edge.target)
                && let Some(taken) = decide(function, &constants, edge)
            {
                threads.push((source, index, taken));
                copied.insert(edge.target);
            }
        }
    }
    if threads.is_empty() {
        return false;
    }
    demote(function, |home, user| home != user && copied.contains(home));
    // Backwards, so that a copy inherits the edges that were threaded from its original.
    for (source, index, taken) in threads.into_iter().rev() {
        let original = function.blocks[source].end.edges()[index].target;
        let copy = copy_block(function, original, taken);
        function.blocks[source].end.edges_mut()[index].target = copy;
    }
    build_ssa(function);
    true
}

/// The index of the edge that is taken next, if the target is small and this edge decides it.
fn decide(
    function: &Function,
    constants: &SecondaryMap<Value, Option<u64>>,
    edge: &Edge,
) -> Option<usize> {
    let data = &function.blocks[edge.target];
    let Terminator::Branch(condition, _) = data.end else { return None };
    if data.insts.len() > MAX_COPIED || !data.insts.iter().all(|inst| inst.op.is_pure()) {
        return None;
    }
    let mut known: FxHashMap<Value, u64> = (data.params.iter().zip(&edge.args))
        .filter_map(|(&param, &arg)| Some((param, constants[arg]?)))
        .collect();
    for inst in data.insts.iter().filter(|inst| !inst.args.is_empty()) {
        let bits_of = |arg: &Value| constants[*arg].or(known.get(arg).copied());
        let [arg_type, ty] = [inst.args[0], inst.results[0]].map(|value| function.values[value]);
        if let Some(args) = inst.args.iter().map(bits_of).collect::<Option<Vec<u64>>>()
            && let Some(bits) = eval(&inst.op, &args, arg_type, ty)
        {
            known.insert(inst.results[0], bits);
        }
    }
    known.get(&condition).map(|&bits| usize::from(bits == 0))
}

/// A copy that always takes the edge `taken`.
fn copy_block(function: &mut Function, original: Block, taken: usize) -> Block {
    let mut data = function.blocks[original].clone();
    data.end = Terminator::Jump(data.end.edges()[taken].clone());
    let mut copies = FxHashMap::default();
    for value in data.definitions_mut() {
        let copy = function.values.push(function.values[*value]);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    data.uses_mut().for_each(|value| *value = *copies.get(value).unwrap_or(value));
    function.blocks.push(data)
}
