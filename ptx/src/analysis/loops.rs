//! The natural loops of a reducible function. A loop is named by its header.

use std::iter::successors;
use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::{Cfg, Dominators};
use crate::ir::Block;

pub struct Loops {
    /// Outer loops come before the loops in them.
    pub headers: Vec<Block>,
    innermost: SecondaryMap<Block, Option<Block>>,
    parents: SecondaryMap<Block, Option<Block>>,
    /// Numbers the loops so that each one's range holds those of the loops in it.
    spans: SecondaryMap<Block, Range<usize>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Loops {
            headers: Vec::new(),
            innermost: SecondaryMap::new(),
            parents: SecondaryMap::new(),
            spans: SecondaryMap::new(),
        };
        // Leads from a block towards the header of the outermost loop found around it so far.
        let mut outer = SecondaryMap::<Block, Option<Block>>::new();
        let mut sizes = SecondaryMap::with_default(1);
        for &header in cfg.order.iter().rev() {
            let mut pending: Vec<Block> = cfg.predecessors(header).to_vec();
            pending.retain(|&latch| dominators.dominates(header, latch));
            if pending.is_empty() {
                continue;
            }
            loops.headers.push(header);
            loops.innermost[header] = Some(header);
            while let Some(mut block) = pending.pop() {
                while let Some(next) = outer[block] {
                    outer[block] = Some(header);
                    block = next;
                }
                if block == header {
                    continue;
                }
                outer[block] = Some(header);
                if loops.innermost[block] == Some(block) {
                    loops.parents[block] = Some(header);
                    sizes[header] += sizes[block];
                } else {
                    loops.innermost[block] = Some(header);
                }
                pending.extend(cfg.predecessors(block));
            }
        }
        loops.headers.reverse();
        loops.number(&sizes);
        loops
    }

    fn number(&mut self, sizes: &SecondaryMap<Block, usize>) {
        // The next free number in each loop; the entry stands for the whole function.
        let mut next = SecondaryMap::<Block, usize>::new();
        for &header in &self.headers {
            let parent = self.parents[header].unwrap_or(Block::ENTRY);
            let start = next[parent];
            next[parent] += sizes[header];
            next[header] = start + 1;
            self.spans[header] = start..start + sizes[header];
        }
    }

    /// The innermost loop that holds the block.
    pub fn header_of(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parents[header]
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.innermost[block]
            .is_some_and(|inner| self.spans[header].contains(&self.spans[inner].start))
    }

    /// The loops that hold `from` but not `to`, innermost first.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        successors(self.header_of(from), |&header| self.parent(header))
            .take_while(move |&header| !self.contains(header, to))
    }

    /// Whether some loop holds `from` but not `to`.
    pub fn leaves(&self, from: Block, to: Block) -> bool {
        self.left(from, to).next().is_some()
    }
}
