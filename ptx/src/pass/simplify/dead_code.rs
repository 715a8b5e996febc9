//! Removes the instructions and parameters on which no effect depends.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Access, Block, Function, Inst, Op, Terminator, Value};
use crate::pass::edit::{clear_unreachable, retain_params};

pub(super) fn remove(function: &mut Function) {
    let cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    let live = find_live(function, &cfg);
    retain_params(function, |param| live.contains(param));
    for block in cfg.order {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain_mut(|inst| !inst.op.is_removable() || trim(function, inst, &live));
        function.blocks[block].insts = insts;
    }
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    Param(Block, usize),
    Result(&'a Inst),
}

fn find_live(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut definitions = SecondaryMap::with_capacity(function.values.len());
    let mut pending: Vec<Value> = Vec::new();
    for (block, data) in function.blocks.iter() {
        for (index, &param) in data.params.iter().enumerate() {
            definitions[param] = Some(Definition::Param(block, index));
        }
        for inst in &data.insts {
            if inst.op.is_removable() {
                inst.results.iter().for_each(|&v| definitions[v] = Some(Definition::Result(inst)));
            } else {
                pending.extend(&inst.args);
            }
        }
        match &data.end {
            Terminator::Branch(condition, _) => pending.push(*condition),
            Terminator::Return(values) => pending.extend(values),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
    }
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        match definitions[value].filter(|_| !live.contains(value)) {
            Some(Definition::Result(inst)) => pending.extend(&inst.args),
            Some(Definition::Param(block, index)) => {
                pending.extend(cfg.incoming(function, block).map(|(_, edge)| edge.args[index]));
            }
            None => {}
        }
        live.insert(value);
    }
    live
}

/// Shortens a load to the part that is used. Tells whether any result of the instruction is.
fn trim(function: &Function, inst: &mut Inst, live: &EntitySet<Value>) -> bool {
    let Some(last) = inst.results.iter().rposition(|&result| live.contains(result)) else {
        return false;
    };
    if let Op::Load(Access { offset, .. }) = &mut inst.op {
        inst.results.truncate(last + 1);
        let unused = inst.results.iter().take_while(|&&result| !live.contains(result)).count();
        let start = i64::from(*offset) + function.size_of(&inst.results[..unused]);
        if let Ok(start) = i32::try_from(start) {
            *offset = start;
            inst.results.drain(..unused);
        }
    }
    true
}
