//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Cfg;
use crate::ir::Block;

pub struct Dominators {
    /// The reachable blocks, each directly followed by those that it dominates.
    pub preorder: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Default)]
struct Node {
    parent: Option<Block>,
    children: SmallVec<[Block; 4]>,
    /// The part of `preorder` that the block dominates.
    span: Range<usize>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut nodes = SecondaryMap::<Block, Node>::new();
        for (&block, parent) in cfg.order.iter().zip(parent_positions(cfg)).skip(1) {
            nodes[block].parent = Some(cfg.order[parent]);
            nodes[cfg.order[parent]].children.push(block);
        }
        let mut preorder = Vec::with_capacity(cfg.order.len());
        let mut stack = vec![Block::ENTRY];
        while let Some(block) = stack.pop() {
            preorder.push(block);
            stack.extend(nodes[block].children.iter().rev());
        }
        for (start, &block) in preorder.iter().enumerate().rev() {
            let end = nodes[block].children.last().map_or(start + 1, |&last| nodes[last].span.end);
            nodes[block].span = start..end;
        }
        Dominators { preorder, nodes }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// In reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// A block dominates itself. False if either block cannot be reached.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let inner = &self.nodes[b].span;
        !inner.is_empty() && self.nodes[a].span.contains(&inner.start)
    }

    /// The last block that dominates both, which must be reachable.
    pub fn common(&self, a: Block, b: Block) -> Block {
        // From the earlier one, which is the answer if they lie on one chain, however long.
        let starts = |block: Block| self.nodes[block].span.start;
        let (early, late) = if starts(a) < starts(b) { (a, b) } else { (b, a) };
        std::iter::successors(Some(early), |&block| self.parent(block))
            .find(|&block| self.dominates(block, late))
            .unwrap_or(Block::ENTRY)
    }

    /// For each block, where its dominance ends: the blocks that it does not strictly dominate, but
    /// of which it dominates a predecessor.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in &cfg.order {
            for &source in cfg.predecessors(join) {
                let mut next = Some(source);
                while let Some(block) = next
                    && next != self.parent(join)
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    next = self.parent(block);
                }
            }
        }
        frontiers
    }

    /// Whether every loop has a single entry.
    pub fn is_reducible(&self, cfg: &Cfg) -> bool {
        cfg.order.iter().all(|&block| {
            (cfg.predecessors(block).iter())
                .all(|&source| !cfg.is_retreating(source, block) || self.dominates(block, source))
        })
    }
}

/// The position of the immediate dominator of the block at each position.
fn parent_positions(cfg: &Cfg) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; cfg.order.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            // Deepest first, so that many exits from one chain cost a single walk up that chain.
            let parent = (cfg.predecessors(block).iter().rev())
                .map(|&source| cfg.position(source))
                .filter(|&source| parents[source] != UNKNOWN)
                .reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (parents[a.max(b)], a.min(b));
                    }
                    a
                })
                .expect("a predecessor comes earlier in the order");
            changed |= std::mem::replace(&mut parents[position], parent) != parent;
        }
    }
    parents
}
