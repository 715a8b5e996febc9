//! Where lanes that a branch has parted can meet again.
//!
//! Lanes meet wherever two paths from the branch first touch. To find such places across
//! iterations, loops are cut open: the back edges of a loop lead to one added node, and that node
//! leads to all of the loop's exits, since a lane that goes round again may later take any of them.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::{Cfg, Dominators, Loops};
use crate::ir::{Block, Function};

#[derive(Clone, Copy)]
pub(super) struct Join {
    pub block: Block,
    /// The lanes meet on the block's back edges, not on its other edges.
    pub is_latch: bool,
}

pub(super) struct Joins {
    /// The node for a loop's back edges is numbered this much higher than its header.
    block_count: usize,
    successors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    graph: Cfg,
    frontiers: SecondaryMap<Block, Vec<Block>>,
}

/// Names a group of lanes by where it was formed.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Edge(usize),
    Joined(Block),
}

impl Joins {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let block_count = function.blocks.len();
        let latch = |header: Block| Block::new(block_count + header.index());
        let mut successors = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for &block in &cfg.order {
            for target in function.blocks[block].end.targets() {
                let node = if cfg.is_retreating(block, target) { latch(target) } else { target };
                successors[block].push(node);
                loops.left(block, target).for_each(|header| successors[latch(header)].push(node));
            }
        }
        let graph = Cfg::from_successors(|node| successors[node].iter().copied());
        let frontiers = Dominators::new(&graph).frontiers(&graph);
        Joins { block_count, successors, graph, frontiers }
    }

    /// The joins of the branch that ends `block`.
    pub fn of(&self, block: Block) -> Vec<Join> {
        let mut pending = BTreeMap::new();
        let reach = |pending: &mut BTreeMap<usize, Group>, node: Block, group: Group| {
            let known = pending.entry(self.graph.position(node)).or_insert(group);
            if *known != group {
                *known = Group::Joined(node);
            }
        };
        for (index, &node) in self.successors[block].iter().enumerate() {
            reach(&mut pending, node, Group::Edge(index));
        }
        let mut joins = Vec::new();
        while let Some((position, group)) = pending.pop_first() {
            let node = self.graph.order[position];
            if group == Group::Joined(node) {
                let block = Block::new(node.index() % self.block_count);
                joins.push(Join { block, is_latch: block != node });
            }
            // No other group can enter what the node dominates, so all of that is skipped.
            if !pending.is_empty() {
                self.frontiers[node].iter().for_each(|&next| reach(&mut pending, next, group));
            }
        }
        joins
    }
}
