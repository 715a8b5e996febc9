//! Moves out of a loop what is the same in every iteration.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::edit::{add_preheaders, clear_unreachable};
use crate::analysis::{Cfg, Dominators, Loops, Regions};
use crate::ir::{Block, Function, Input, Op, Value};

/// Moves the pure operations and constant loads that every full iteration runs, and whose arguments
/// come from outside; also other loads, if the loop writes nothing. Loops that suspend or call are
/// left alone, since what is live there must be saved. The function must be reducible. Leaves empty
/// blocks for `simplify` to remove.
pub fn hoist_invariants(function: &mut Function) {
    let cfg = Cfg::new(function);
    if !cfg.order.iter().any(|&block| cfg.is_header(block)) {
        return;
    }
    clear_unreachable(function, &cfg);
    add_preheaders(function, &cfg, |_, _| true);
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let shapes = find_shapes(function, &cfg, &dominators, &loops);
    let (regions, readable) = (Regions::new(function), find_readable(function, &cfg));

    let mut homes = function.homes();
    for &block in cfg.order.iter().filter(|&&block| loops.header_of(block).is_some()) {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let mut place = block;
            while let Some(header) = loops.header_of(place)
                && let Some(shape) = shapes[header]
                && (regions.is_repeatable(&inst) || is_plain_load(&inst.op) && !shape.writes)
                && inst.args.iter().all(|&arg| !loops.contains(header, homes[arg]))
                && dominators.dominates(place, shape.in_every_round)
                && (inst.op.is_pure()
                    || readable.contains(inst.args[0])
                    || dominators.dominates(place, shape.in_every_visit))
            {
                place = cfg.predecessors(header)[0];
            }
            inst.results.iter().for_each(|&result| homes[result] = place);
            function.blocks[place].insts.push(inst);
        }
    }
}

#[derive(Clone, Copy)]
struct Shape {
    /// The last block that runs in each iteration that is followed by another.
    in_every_round: Block,
    /// The last block that runs whenever the loop is entered.
    in_every_visit: Block,
    /// It may change memory, or see it change.
    writes: bool,
}

fn is_plain_load(op: &Op) -> bool {
    matches!(op, Op::Load(access) if !access.volatile)
}

/// For the header of each loop out of which instructions may move.
fn find_shapes(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
) -> SecondaryMap<Block, Option<Shape>> {
    let mut shapes = SecondaryMap::new();
    for &header in &loops.headers {
        let latches = cfg.predecessors(header)[1..].iter().copied().rev();
        shapes[header] = (latches.reduce(|a, b| dominators.common(a, b))).map(|last| Shape {
            in_every_round: last,
            in_every_visit: last,
            writes: false,
        });
    }
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for header in data.end.targets().flat_map(|target| loops.left(block, target)) {
            if let Some(Shape { in_every_visit, .. }) = &mut shapes[header] {
                *in_every_visit = dominators.common(*in_every_visit, block);
            }
        }
        if data.insts.iter().any(|inst| !inst.op.is_removable()) {
            for header in loops.left(block, Block::ENTRY) {
                shapes[header].iter_mut().for_each(|shape| shape.writes = true);
            }
        }
        let leaves =
            |op: &Op| matches!(op, Op::Suspend | Op::Leave | Op::Call(_) | Op::CallIndirect);
        if data.insts.iter().any(|inst| leaves(&inst.op)) {
            loops.left(block, Block::ENTRY).for_each(|header| shapes[header] = None);
        }
    }
    shapes
}

/// The addresses from which a load is safe even where the function would not have made it.
fn find_readable(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut readable = EntitySet::new();
    for inst in cfg.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        if matches!(inst.op, Op::Input(Input::Launch))
            || matches!(inst.op, Op::Within(_)) && readable.contains(inst.args[0])
        {
            readable.insert(inst.results[0]);
        }
    }
    readable
}
