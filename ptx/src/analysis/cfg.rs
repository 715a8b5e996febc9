//! The blocks that can be reached, and the edges between them.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Block, Edge, Function};

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    positions: SecondaryMap<Block, usize>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        Self::from_successors(|block| function.blocks[block].end.targets())
    }

    /// The same for any graph that starts at `Block::ENTRY`.
    pub fn from_successors<I>(successors: impl Fn(Block) -> I) -> Self
    where
        I: DoubleEndedIterator<Item = Block>,
    {
        let mut order = Vec::new();
        let mut seen = EntitySet::new();
        seen.insert(Block::ENTRY);
        let mut stack = vec![(Block::ENTRY, successors(Block::ENTRY))];
        while let Some((block, pending)) = stack.last_mut() {
            // From the back, so that a branch's first target comes first in the order.
            match pending.next_back() {
                Some(target) if seen.insert(target) => stack.push((target, successors(target))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut positions = SecondaryMap::with_default(usize::MAX);
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::new();
        for (position, &block) in order.iter().enumerate() {
            positions[block] = position;
            for target in successors(block) {
                predecessors[target].push(block);
            }
        }
        Cfg { order, positions, predecessors }
    }

    /// The source of each edge from a reachable block, sorted by position. A block whose two edges
    /// both lead here is listed twice.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The index in `order`; `usize::MAX` for a block that cannot be reached.
    pub fn position(&self, block: Block) -> usize {
        self.positions[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != usize::MAX
    }

    /// Whether the edge goes against the order. Every cycle has one that does.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.positions[to] <= self.positions[from]
    }

    /// Whether a retreating edge leads here.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors[block].last().is_some_and(|&last| self.is_retreating(last, block))
    }

    /// Each edge from a reachable block to this one, with its source.
    pub fn incoming<'a>(
        &'a self,
        function: &'a Function,
        block: Block,
    ) -> impl Iterator<Item = (Block, &'a Edge)> + Clone {
        self.predecessors[block].chunk_by(Block::eq).flat_map(move |sources| {
            let edges = function.blocks[sources[0]].end.edges().iter();
            edges.filter(move |edge| edge.target == block).map(|edge| (sources[0], edge))
        })
    }
}
