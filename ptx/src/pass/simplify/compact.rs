//! Drops unused blocks, values and slots, and numbers the rest in order of appearance.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Block, Function, Op, Slot, Value};

pub(super) fn compact(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut old_blocks = std::mem::take(&mut function.blocks);
    let old_values = std::mem::take(&mut function.values);
    let old_slots = std::mem::replace(&mut function.slots, PrimaryMap::new());
    let mut values = SecondaryMap::<Value, Option<Value>>::with_capacity(old_values.len());
    let mut slots = SecondaryMap::<Slot, Option<Slot>>::new();
    let mut renumber = |value: &mut Value| {
        *value = *values[*value].get_or_insert_with(|| function.values.push(old_values[*value]));
    };
    for &block in &cfg.order {
        let mut data = std::mem::take(&mut old_blocks[block]);
        data.definitions_mut().for_each(&mut renumber);
        data.uses_mut().for_each(&mut renumber);
        for inst in &mut data.insts {
            if let Op::SlotAddress(slot) = &mut inst.op {
                *slot = *slots[*slot].get_or_insert_with(|| function.slots.push(old_slots[*slot]));
            }
        }
        for edge in data.end.edges_mut() {
            edge.target = Block::new(cfg.position(edge.target));
        }
        function.blocks.push(data);
    }
}
