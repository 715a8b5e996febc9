//! Cuts a kernel into sections that every thread of a block goes through, in the same order.
//!
//! A section starts after a barrier, and has one way out. So that this holds, the branches that
//! choose between barriers become sections of their own, and so do the places where they join.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Warp;
use crate::analysis::{Cfg, Uniformity};
use crate::ir::{Block, BlockData, Function, Terminator};

pub struct Sections {
    /// The first block of each section.
    pub starts: EntitySet<Block>,
    /// For each block, the start of its section.
    pub owners: SecondaryMap<Block, Option<Block>>,
}

/// Removes the barriers. Gives `None` if the threads of a block may disagree on the next one, by
/// what `in_block` knows of the values that they have in common.
pub fn cut_into_sections(function: &mut Function, in_block: &Uniformity) -> Option<Sections> {
    let mut starts = cut_at_barriers(function);
    let mut choices = EntitySet::new();
    loop {
        let cfg = Cfg::new(function);
        let owners = find_owners(&cfg, &mut starts);
        let Some(block) = find_choice(function, &cfg, &starts, &choices) else {
            return Some(Sections { starts, owners });
        };
        let mut branch = std::mem::take(&mut function.blocks[block].end);
        if !matches!(branch, Terminator::Branch(condition, _) if in_block.is_uniform(condition)) {
            return None;
        }
        let mut start = |end| {
            let start = function.blocks.push(BlockData { end, ..BlockData::default() });
            starts.insert(start);
            start
        };
        for edge in branch.edges_mut() {
            *edge = start(Terminator::Jump(edge.clone())).into();
        }
        let choice = start(branch);
        choices.insert(choice);
        function.blocks[block].end = Terminator::Jump(choice.into());
    }
}

/// The kernel's end counts as one, but for the threads that stop the launch.
fn cut_at_barriers(function: &mut Function) -> EntitySet<Block> {
    let (blocks, end) = (function.blocks.keys(), Terminator::Return(Vec::new()));
    let exit = function.blocks.push(BlockData { end: end.clone(), ..BlockData::default() });
    let mut starts = EntitySet::new();
    starts.extend([Block::ENTRY, exit]);
    for block in blocks {
        let position = |data: &BlockData, primitive| {
            data.insts.iter().rposition(|inst| Warp::of(&inst.op) == Some(primitive))
        };
        let data = &mut function.blocks[block];
        if position(data, Warp::Stop).is_some() {
            data.end = end.clone();
        } else if data.end == end {
            data.end = Terminator::Jump(exit.into());
        }
        while let Some(at) = position(&function.blocks[block], Warp::Sync) {
            let data = &mut function.blocks[block];
            let (mut insts, end) = (data.insts.split_off(at), std::mem::take(&mut data.end));
            insts.remove(0);
            let rest = function.blocks.push(BlockData { params: Vec::new(), insts, end });
            function.blocks[block].end = Terminator::Jump(rest.into());
            starts.insert(rest);
        }
    }
    starts
}

/// A block that two sections lead to starts a new one.
fn find_owners(cfg: &Cfg, starts: &mut EntitySet<Block>) -> SecondaryMap<Block, Option<Block>> {
    loop {
        let mut owners = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &cfg.order {
            let inherited = cfg.predecessors(block).first().and_then(|&first| owners[first]);
            owners[block] = if starts.contains(block) { Some(block) } else { inherited };
        }
        let is_join = |&&block: &&Block| {
            !starts.contains(block)
                && cfg.predecessors(block).iter().any(|&from| owners[from] != owners[block])
        };
        // Later ones may only seem so, for want of this one.
        match cfg.order.iter().find(is_join) {
            Some(&join) => starts.insert(join),
            None => return owners,
        };
    }
}

/// A block whose branch decides which section comes next.
fn find_choice(
    function: &Function,
    cfg: &Cfg,
    starts: &EntitySet<Block>,
    choices: &EntitySet<Block>,
) -> Option<Block> {
    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    cfg.order.iter().rev().copied().filter(|&block| !choices.contains(block)).find(|&block| {
        let targets = function.blocks[block].end.targets();
        let found = targets.filter_map(|to| if starts.contains(to) { Some(to) } else { next[to] });
        let found: Vec<Block> = found.collect();
        next[block] = found.first().copied();
        found.first() != found.last()
    })
}
