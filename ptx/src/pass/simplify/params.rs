//! Removes the block parameters that always equal another value.

use std::collections::VecDeque;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Function, Value};
use crate::pass::edit::{Aliases, clear_unreachable, retain_params};

pub(super) fn remove_redundant(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    let mut args = FxHashMap::<Value, Vec<Value>>::default();
    let mut pending = VecDeque::new();
    for &block in &cfg.order[1..] {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            args.insert(param, cfg.incoming(function, block).map(|(_, e)| e.args[index]).collect());
            pending.push_back(param);
        }
    }

    let mut aliases = Aliases::default();
    let mut removed = EntitySet::new();
    // The parameters that were kept because of a value, and must be looked at again if it goes.
    let mut waiting = SecondaryMap::<Value, Vec<Value>>::new();
    while let Some(param) = pending.pop_front() {
        if removed.contains(param) {
            continue;
        }
        let resolved = args[&param].iter().map(|&arg| aliases.resolve(arg));
        let mut others = resolved.filter(|&arg| arg != param);
        let first = others.next().expect("a reachable block has an edge that it does not dominate");
        if let Some(second) = others.find(|&arg| arg != first) {
            for witness in [first, second].into_iter().filter(|arg| args.contains_key(arg)) {
                waiting[witness].push(param);
            }
        } else {
            aliases.set(param, first);
            removed.insert(param);
            pending.extend(std::mem::take(&mut waiting[param]));
        }
    }

    for &block in &cfg.order[1..] {
        let mut twins = FxHashMap::<Vec<Option<Value>>, Value>::default();
        for &param in &function.blocks[block].params {
            if removed.contains(param) {
                continue;
            }
            let resolved = args[&param].iter().map(|&arg| aliases.resolve(arg));
            let key = resolved.map(|arg| (arg != param).then_some(arg)).collect();
            let twin = *twins.entry(key).or_insert(param);
            if twin != param {
                aliases.set(param, twin);
                removed.insert(param);
            }
        }
    }

    if removed.is_empty() {
        return false;
    }
    retain_params(function, |param| !removed.contains(param));
    aliases.apply(function);
    true
}
