//! Replaces calls by the bodies of their callees.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::build_ssa;
use super::edit::Aliases;
use crate::ir::{Block, Builder, Edge, Function, Inst, Name, Op, Slot, Terminator, Value};

/// Inlines each call for which `body_of` gives a body, and the calls in those bodies too. It is
/// asked once for each call, and it is what must put an end to recursion and to growth.
///
/// Where a call and its callee disagree on types, the same 32-bit words are passed.
pub fn inline_calls<'a>(
    function: &mut Function,
    mut body_of: impl FnMut(&Name) -> Option<&'a Function>,
) {
    let mut aliases = Aliases::default();
    let mut pending: Vec<Block> = function.blocks.keys().rev().collect();
    while let Some(block) = pending.pop() {
        let end = std::mem::take(&mut function.blocks[block].end);
        let mut builder = Builder::new(function, block);
        for inst in builder.take_insts() {
            if let Op::Call(name) = &inst.op
                && let Some(callee) = body_of(name)
            {
                let results = inline(&mut builder, &inst, callee, &mut pending);
                inst.results.iter().zip(results).for_each(|(&old, new)| aliases.set(old, new));
            } else {
                builder.push(inst);
            }
        }
        builder.end(end);
    }
    aliases.apply(function);
}

/// Leaves the builder in the block after the call, and gives the call's results.
fn inline(
    builder: &mut Builder,
    call: &Inst,
    callee: &Function,
    new_blocks: &mut Vec<Block>,
) -> Vec<Value> {
    // A variable starts as zero in each call, which a copy of it in a loop would not.
    let mut callee = Cow::Borrowed(callee);
    if !callee.variables.is_empty() {
        build_ssa(callee.to_mut());
    }
    builder.line = call.line;
    let args = builder.repack(&call.args, &callee.types_of(callee.params()));
    let after = builder.new_block();
    let entry = copy_body(builder.function, &callee, after, call.line);
    new_blocks.extend((entry.index()..builder.function.blocks.len()).rev().map(Block::new));
    builder.end(Terminator::Jump(Edge { target: entry, args }));

    builder.block = after;
    let returned: Vec<Value> = callee.results.iter().map(|&ty| builder.param(after, ty)).collect();
    builder.repack(&returned, &builder.function.types_of(&call.results))
}

/// Appends the callee's blocks, with jumps to `after` for its returns. Gives the first of them.
fn copy_body(function: &mut Function, callee: &Function, after: Block, line: u32) -> Block {
    let (first_block, first_value, first_slot) =
        (function.blocks.len(), function.values.len(), function.slots.len());
    for &ty in callee.values.values() {
        function.values.push(ty);
    }
    for &slot in callee.slots.values() {
        function.slots.push(slot);
    }
    let shift = |value: &mut Value| *value = Value::new(first_value + value.index());
    for mut data in callee.blocks.values().cloned() {
        data.definitions_mut().for_each(shift);
        data.uses_mut().for_each(shift);
        for inst in &mut data.insts {
            if inst.line == 0 {
                inst.line = line;
            }
            if let Op::SlotAddress(slot) = &mut inst.op {
                *slot = Slot::new(first_slot + slot.index());
            }
        }
        for edge in data.end.edges_mut() {
            edge.target = Block::new(first_block + edge.target.index());
        }
        if let Terminator::Return(args) = data.end {
            data.end = Terminator::Jump(Edge { target: after, args });
        }
        function.blocks.push(data);
    }
    Block::new(first_block)
}
