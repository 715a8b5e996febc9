//! The order in which blocks are written: that of the dominator tree, with each loop in one piece.

use cranelift_entity::SecondaryMap;
use ptx::analysis::{Cfg, Dominators, Loops};
use ptx::ir::{Block, Function};

pub struct Schedule {
    /// What follows a block inside its loop.
    pub inside: SecondaryMap<Block, Vec<Block>>,
    /// For a loop's header: what follows the loop, and the targets of its exits.
    pub after: SecondaryMap<Block, Vec<Block>>,
    pub exits: SecondaryMap<Block, Vec<Block>>,
    loops: Loops,
}

impl Schedule {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let (mut inside, mut after, mut exits) = <(_, _, SecondaryMap<_, Vec<_>>)>::default();
        let push = |lists: &mut SecondaryMap<Block, Vec<Block>>, key, block| lists[key].push(block);
        for &block in &cfg.order {
            if let Some(parent) = dominators.parent(block) {
                match loops.left(parent, block).last() {
                    Some(header) => push(&mut after, header, block),
                    None => push(&mut inside, parent, block),
                }
            }
            for edge in function.blocks[block].end.edges() {
                loops.left(block, edge.target).for_each(|header| exits[header].push(edge.target));
            }
        }
        for targets in exits.values_mut() {
            targets.sort();
            targets.dedup();
        }
        Schedule { inside, after, exits, loops }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.loops.header_of(block) == Some(block)
    }
}
