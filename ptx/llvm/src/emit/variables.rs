//! Gives a varying block parameter and its arguments one variable, where their lives do not overlap.
//!
//! Lanes that meet at a block would otherwise have every parameter blended on every edge, even one
//! that has only been passed along. With a shared variable the edge costs nothing, and a value is
//! blended at most once, where it is computed. Writes affect only the active lanes, so two values
//! can share a variable exactly when they could in a single thread.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use ptx::analysis::{Cfg, Liveness, Uniformity};
use ptx::ir::{Block, Function, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Where a variable holds something. In a block, 0 is its start and instruction `i` is at `i + 1`.
type Life = FxHashMap<Block, SmallVec<[Range<u32>; 1]>>;

/// A variable is named by one of its values.
pub struct Variables {
    names: SecondaryMap<Value, Option<Value>>,
    lives: FxHashMap<Value, Life>,
}

impl Variables {
    pub fn new(function: &Function, uniformity: &Uniformity) -> Self {
        let cfg = Cfg::new(function);
        let edges = cfg.order.iter().flat_map(|&block| function.blocks[block].end.edges());
        let copies: Vec<(Value, Value)> = edges
            .flat_map(|edge| function.blocks[edge.target].params.iter().zip(&edge.args))
            .filter(|&(&param, _)| !uniformity.is_uniform(param))
            .map(|(&param, &arg)| (param, if uniformity.is_uniform(arg) { param } else { arg }))
            .collect();
        let mut members: FxHashMap<Value, Vec<Value>> =
            copies.iter().flat_map(|&(a, b)| [a, b]).map(|value| (value, vec![value])).collect();
        let mut variables = Variables { names: SecondaryMap::new(), lives: FxHashMap::default() };
        members.keys().for_each(|&value| variables.names[value] = Some(value));
        variables.find_lives(function, &cfg);

        for (param, arg) in copies {
            let [Some(mut kept), Some(mut merged)] = [param, arg].map(|value| variables.of(value))
            else {
                continue;
            };
            if variables.lives[&kept].len() < variables.lives[&merged].len() {
                std::mem::swap(&mut kept, &mut merged);
            }
            if kept == merged || overlap(&variables.lives[&kept], &variables.lives[&merged]) {
                continue;
            }
            let life = variables.lives.remove(&merged).unwrap_or_default();
            for (block, ranges) in life {
                variables.lives.entry(kept).or_default().entry(block).or_default().extend(ranges);
            }
            let moved = members.remove(&merged).unwrap_or_default();
            moved.iter().for_each(|&value| variables.names[value] = Some(kept));
            members.entry(kept).or_default().extend(moved);
        }

        // The result of an instruction that has found no partner stays a plain value.
        for &result in function.insts().flat_map(|inst| &inst.results) {
            if members.get(&result).is_some_and(|values| values.len() == 1) {
                variables.names[result] = None;
            }
        }
        variables
    }

    fn find_lives(&mut self, function: &Function, cfg: &Cfg) {
        let liveness = Liveness::new(function, cfg);
        for &block in &cfg.order {
            let data = &function.blocks[block];
            let mut ranges = FxHashMap::<Value, Range<u32>>::default();
            let mut note = |value: Value, at: u32| {
                if self.names[value].is_some() {
                    // The first mention is the definition, and the others are uses.
                    let range = ranges.entry(value).or_insert(at..at + 1);
                    range.end = range.end.max(at);
                }
            };
            data.params.iter().chain(liveness.live_in(block)).for_each(|&value| note(value, 0));
            for (inst, at) in data.insts.iter().zip(1..) {
                inst.args.iter().chain(&inst.results).for_each(|&value| note(value, at));
            }
            let live_out = data.end.targets().flat_map(|target| liveness.live_in(target));
            data.end.uses().chain(live_out.copied()).for_each(|value| note(value, u32::MAX - 1));
            for (value, range) in ranges {
                self.lives.entry(value).or_default().entry(block).or_default().push(range);
            }
        }
    }

    pub fn of(&self, value: Value) -> Option<Value> {
        self.names[value]
    }

    /// Whether lanes that wait for the block have something in the variable.
    pub fn is_live_at(&self, variable: Value, block: Block) -> bool {
        let ranges = self.lives[&variable].get(&block);
        ranges.is_some_and(|ranges| ranges.iter().any(|range| range.start == 0))
    }
}

fn overlap(large: &Life, small: &Life) -> bool {
    small.iter().any(|(block, ranges)| {
        let others = large.get(block).map_or(&[][..], |others| others);
        ranges.iter().any(|a| others.iter().any(|b| a.start < b.end && b.start < a.end))
    })
}
