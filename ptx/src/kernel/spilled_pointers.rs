//! Exposes the data flow of pointers through slots, where unoptimised code keeps all its locals.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::rewrite;
use crate::ir::{Compare, Function, Inst, Op, Slot, Type, Value, Variable};
use crate::pass;

/// A slot and a byte offset in it.
type Location = (Slot, i64);

#[derive(Default)]
pub struct Spills {
    /// Those whose stores have been forwarded.
    locations: FxHashSet<Location>,
}

impl Spills {
    /// Finds the new locations that receive a value that `is_pointer`. Each load from them becomes
    /// `loaded == stored ? stored : loaded`, which is correct whatever else writes to the slot.
    /// Returns false if there is no such location.
    pub fn forward_stores(
        &mut self,
        function: &mut Function,
        is_pointer: impl Fn(Value) -> bool,
    ) -> bool {
        let get_slot = |inst: &Inst| match inst.op {
            Op::SlotAddress(slot) => Some((inst.results[0], slot)),
            _ => None,
        };
        let slots: FxHashMap<Value, Slot> = function.insts().filter_map(get_slot).collect();
        let list_accesses = |function: &Function, inst: &Inst| -> Vec<(Location, Value)> {
            let Some(access) = inst.op.access() else { return Vec::new() };
            let Some(&slot) = slots.get(&inst.args[0]) else { return Vec::new() };
            let values = function.lay_out(access.offset.into(), inst.accessed());
            values.into_iter().map(|(offset, value)| ((slot, offset), value)).collect()
        };
        let locations: Vec<Location> = (function.insts())
            .filter(|inst| matches!(inst.op, Op::Store(_)))
            .flat_map(|inst| list_accesses(function, inst))
            .filter(|&(location, value)| is_pointer(value) && !self.locations.contains(&location))
            .map(|(location, _)| location)
            .collect();
        if locations.is_empty() {
            return false;
        }
        // For each location, the last value that was stored there.
        let mut variables = FxHashMap::default();
        for &location in &locations {
            variables.entry(location).or_insert_with(|| function.variables.push(Type::B64));
        }
        self.locations.extend(locations);
        rewrite(function, |builder, inst| {
            let accesses = list_accesses(builder.function, inst);
            let get_variable = |&(location, value): &(Location, Value)| {
                variables.get(&location).copied().filter(|_| builder.type_of(value) == Type::B64)
            };
            let targets: Vec<Option<Variable>> = accesses.iter().map(get_variable).collect();
            targets.iter().flatten().next()?;
            if let Op::Store(_) = inst.op {
                for (&target, &value) in targets.iter().zip(inst.accessed()) {
                    target.into_iter().for_each(|variable| builder.set(variable, value));
                }
                return None;
            }
            let types = builder.function.types_of(&inst.results);
            let mut values = builder.inst(inst.op.clone(), &inst.args, &types).into_vec();
            for (target, loaded) in targets.into_iter().zip(&mut values) {
                let Some(variable) = target else { continue };
                let stored = builder.get(variable);
                let is_same = builder.compare(Compare::Equal, *loaded, stored);
                *loaded = builder.select(is_same, stored, *loaded);
            }
            Some(values)
        });
        pass::build_ssa(function);
        true
    }
}
