//! Removes jumps that serve no purpose.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Block, Edge, Function, Terminator, Value};
use crate::pass::edit::{Aliases, clear_unreachable};

/// Appends to each block the blocks that only it leads to.
pub(super) fn merge_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    let mut aliases = Aliases::default();
    let mut changed = false;
    for &block in &cfg.order {
        let mut data = std::mem::take(&mut function.blocks[block]);
        while let Terminator::Jump(edge) = &data.end
            && cfg.predecessors(edge.target).len() == 1
        {
            let next = std::mem::take(&mut function.blocks[edge.target]);
            next.params.iter().zip(&edge.args).for_each(|(&param, &arg)| aliases.set(param, arg));
            data.insts.extend(next.insts);
            data.end = next.end;
            changed = true;
        }
        function.blocks[block] = data;
    }
    aliases.apply(function);
    changed
}

/// Leads edges past the blocks that only jump on.
pub(super) fn skip_empty_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let exporters = find_exporters(function);
    let mut changed = false;
    // Backwards, so that the edge of a skipped block is final by then.
    for &block in cfg.order.iter().rev() {
        for index in 0..function.blocks[block].end.edges().len() {
            let edge = &function.blocks[block].end.edges()[index];
            let skipped = &function.blocks[edge.target];
            if let Terminator::Jump(onward) = &skipped.end
                && skipped.insts.is_empty()
                && !cfg.is_header(edge.target)
                && !exporters.contains(edge.target)
                // Every argument of an edge costs a masked move, so they must not multiply.
                && (cfg.predecessors(edge.target).len() == 1 || onward.args.len() <= edge.args.len())
            {
                let passed: FxHashMap<&Value, &Value> =
                    skipped.params.iter().zip(&edge.args).collect();
                let args = onward.args.iter().map(|arg| **passed.get(arg).unwrap_or(&arg));
                let edge = Edge { target: onward.target, args: args.collect() };
                function.blocks[block].end.edges_mut()[index] = edge;
                changed = true;
            }
        }
    }
    changed
}

/// The blocks that define a value that another block uses.
fn find_exporters(function: &Function) -> EntitySet<Block> {
    let homes = function.homes();
    let mut exporters = EntitySet::new();
    for (block, data) in function.blocks.iter() {
        for value in data.uses().filter(|&value| homes[value] != block) {
            exporters.insert(homes[value]);
        }
    }
    exporters
}
