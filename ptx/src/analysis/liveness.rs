//! Which values are still needed where a block starts.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::ir::{Block, Function, Value};

pub struct Liveness {
    live_in: SecondaryMap<Block, Vec<Value>>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let homes = function.homes();
        let mut uses: Vec<(Value, Block)> = (cfg.order.iter())
            .flat_map(|&block| function.blocks[block].uses().map(move |value| (value, block)))
            .filter(|&(value, block)| homes[value] != block)
            .collect();
        uses.sort_unstable();

        let mut live_in = SecondaryMap::<Block, Vec<Value>>::new();
        let mut pending = Vec::new();
        for (value, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if block != homes[value] && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    pending.extend(cfg.predecessors(block));
                }
            }
        }
        Liveness { live_in }
    }

    /// Sorted, and without the block's own parameters.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }
}
