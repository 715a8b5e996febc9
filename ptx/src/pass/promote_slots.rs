//! Keeps the contents of slots in values.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::build_ssa;
use super::edit::{Aliases, clear_unreachable};
use crate::analysis::Cfg;
use crate::ir::{Binary, Builder, Function, Inst, Op, Slot, Type, Value, Variable};

/// The slot and the offset in it of each value that is known to be such an address.
type Addresses = SecondaryMap<Value, Option<(Slot, i64)>>;

/// The variables that hold a slot's bytes, by offset. No access covers only a part of one.
type Cells = BTreeMap<i64, Variable>;

/// Replaces the loads and stores of each slot whose address is used for nothing else, and only at
/// constant offsets. Bytes that were never stored read as zero. Tells whether there was such a
/// slot; `simplify` then removes it.
pub fn promote_slots(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    let addresses = find_addresses(function, &cfg);
    let pinned = find_pinned(function, &addresses);
    let promoted_access =
        |inst: &Inst| slot_access(inst, &addresses).filter(|&(slot, _)| !pinned.contains(slot));

    let mut ranges = SecondaryMap::<Slot, Vec<(i64, i64)>>::new();
    for inst in function.insts() {
        if let Some((slot, start)) = promoted_access(inst) {
            let pieces = function.lay_out(start, inst.accessed()).into_iter();
            ranges[slot].extend(pieces.map(|(at, value)| (at, at + function.size_of(&[value]))));
        }
    }
    if ranges.is_empty() {
        return false;
    }
    let mut cells = SecondaryMap::<Slot, Cells>::new();
    for (slot, ranges) in ranges.iter() {
        cells[slot] = divide(function, ranges);
    }

    let mut aliases = Aliases::default();
    for &block in &cfg.order {
        let mut builder = Builder::new(function, block);
        for inst in builder.take_insts() {
            match promoted_access(&inst) {
                Some((slot, at)) => replace(&mut builder, &inst, at, &cells[slot], &mut aliases),
                None => builder.push(inst),
            }
        }
    }
    aliases.apply(function);
    build_ssa(function);
    true
}

fn find_addresses(function: &Function, cfg: &Cfg) -> Addresses {
    let constants = function.constants();
    let mut addresses = Addresses::new();
    for inst in cfg.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let moved = |address: Value, by: Value| {
            let (slot, offset) = addresses[address]?;
            Some((slot, i64::from(i32::try_from(constants[by]? as i64).ok()?) + offset))
        };
        let address = match (&inst.op, &inst.args[..]) {
            (&Op::SlotAddress(slot), _) => Some((slot, 0)),
            (Op::Within(_), &[address]) => addresses[address],
            (Op::Binary(Binary::Add), &[a, b]) => moved(a, b).or_else(|| moved(b, a)),
            _ => None,
        };
        if address.is_some() {
            addresses[inst.results[0]] = address;
        }
    }
    addresses
}

fn slot_access(inst: &Inst, addresses: &Addresses) -> Option<(Slot, i64)> {
    let access = inst.op.access().filter(|access| !access.volatile)?;
    addresses[inst.args[0]].map(|(slot, offset)| (slot, offset + i64::from(access.offset)))
}

/// The slots that must stay in memory.
fn find_pinned(function: &Function, addresses: &Addresses) -> EntitySet<Slot> {
    let is_inside = |inst: &Inst| {
        slot_access(inst, addresses).is_some_and(|(slot, start)| {
            let end = start + function.size_of(inst.accessed());
            start >= 0 && end <= function.slots[slot].size.into()
        })
    };
    let in_insts = function.insts().flat_map(|inst| match inst.results[..] {
        [result] if addresses[result].is_some() => &[],
        _ if is_inside(inst) => &inst.args[1..],
        _ => &inst.args[..],
    });
    let in_terminators = function.blocks.values().flat_map(|data| data.end.uses());
    let mut pinned = EntitySet::new();
    for (slot, _) in in_insts.copied().chain(in_terminators).filter_map(|value| addresses[value]) {
        pinned.insert(slot);
    }
    pinned
}

/// Cuts the accessed bytes wherever an access starts or ends.
fn divide(function: &mut Function, ranges: &[(i64, i64)]) -> Cells {
    let mut cuts: Vec<(i64, i32)> =
        ranges.iter().flat_map(|&(start, end)| [(start, 1), (end, -1)]).collect();
    cuts.sort_unstable();
    let (mut cells, mut start, mut open_ranges) = (Cells::new(), 0, 0);
    for (end, change) in cuts {
        while open_ranges > 0
            && let Some(ty) = [Type::B64, Type::B32, Type::B16, Type::B8]
                .into_iter()
                .find(|ty| start + i64::from(ty.bytes()) <= end)
        {
            cells.insert(start, function.variables.push(ty));
            start += i64::from(ty.bytes());
        }
        start = end;
        open_ranges += change;
    }
    cells
}

fn replace(builder: &mut Builder, inst: &Inst, start: i64, cells: &Cells, aliases: &mut Aliases) {
    builder.line = inst.line;
    let pieces = builder.function.lay_out(start, inst.accessed());
    let cells = cells.range(start..start + builder.function.size_of(inst.accessed()));
    if let Op::Store(_) = inst.op {
        for (&offset, &cell) in cells {
            let value = builder.extract(&pieces, offset, builder.function.variables[cell]);
            builder.set(cell, value);
        }
    } else {
        let contents: Vec<_> = cells.map(|(&offset, &cell)| (offset, builder.get(cell))).collect();
        for (offset, result) in pieces {
            aliases.set(result, builder.extract(&contents, offset, builder.type_of(result)));
        }
    }
}
