//! Replaces variables by values and block parameters.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::edit::{Aliases, EntryConstants, clear_unreachable};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Function, Op, Value, Variable};

/// Removes every `Get` and `Set`. A block gets a parameter only for a variable that is live there
/// and that has different definitions on its edges. Unreachable blocks are emptied.
pub fn build_ssa(function: &mut Function) {
    build_ssa_with(function, None);
}

/// Whether a variable that is live in a block must be a parameter of it.
pub(super) type Forced<'a> = &'a dyn Fn(Variable, Block) -> bool;

pub(super) fn build_ssa_with(function: &mut Function, forced: Option<Forced>) {
    if function.variables.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    clear_unreachable(function, &cfg);
    let params = place_params(function, &cfg, &dominators, forced);
    rename(function, &dominators, &params);
    function.variables.clear();
}

#[derive(Clone, Default)]
struct Mentions {
    sets: SmallVec<[Block; 2]>,
    /// The blocks that read the variable before they set it.
    gets: SmallVec<[Block; 2]>,
}

fn find_mentions(function: &Function) -> SecondaryMap<Variable, Mentions> {
    let mut mentions = SecondaryMap::<Variable, Mentions>::new();
    for (block, data) in function.blocks.iter() {
        for inst in &data.insts {
            if let Op::Get(variable) | Op::Set(variable) = inst.op {
                let Mentions { sets, gets } = &mut mentions[variable];
                let is_set = sets.last() == Some(&block);
                let list = if matches!(inst.op, Op::Set(_)) { sets } else { gets };
                if !is_set && list.last() != Some(&block) {
                    list.push(block);
                }
            }
        }
    }
    mentions
}

/// The variables for which each block needs a parameter.
fn place_params(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    forced: Option<Forced>,
) -> SecondaryMap<Block, Vec<Variable>> {
    let frontiers = dominators.frontiers(cfg);
    let mut params = SecondaryMap::<Block, Vec<Variable>>::new();
    // Marked with the variable at hand, so that they need no clearing.
    let mut sets_it = SecondaryMap::<Block, Option<Variable>>::new();
    let mut is_live = sets_it.clone();
    for (variable, Mentions { sets, gets }) in find_mentions(function).iter() {
        let is_value = |set| gets.iter().all(|&get| get != set && dominators.dominates(set, get));
        if forced.is_none() && matches!(sets[..], [set] if is_value(set)) {
            continue;
        }
        let mark = Some(variable);
        sets.iter().for_each(|&block| sets_it[block] = mark);
        let (mut definitions, mut pending) = (sets.to_vec(), gets.to_vec());
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_live[block], mark) == mark {
                continue;
            }
            pending.extend(cfg.predecessors(block).iter().filter(|&&from| sets_it[from] != mark));
            if forced.is_some_and(|forced| forced(variable, block)) {
                params[block].push(variable);
                definitions.push(block);
            }
        }
        while let Some(block) = definitions.pop() {
            for &join in &frontiers[block] {
                if is_live[join] == mark && params[join].last() != Some(&variable) {
                    params[join].push(variable);
                    definitions.push(join);
                }
            }
        }
    }
    params
}

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    params: &SecondaryMap<Block, Vec<Variable>>,
) {
    let mut aliases = Aliases::default();
    let mut zeros = EntryConstants::default();
    let mut current = SecondaryMap::<Variable, Option<Value>>::new();
    // What each definition on the path from the entry has replaced.
    let mut undo: Vec<(Block, Variable, Option<Value>)> = Vec::new();
    for &block in &dominators.preorder {
        while let Some((_, variable, old)) =
            undo.pop_if(|(home, ..)| !dominators.dominates(*home, block))
        {
            current[variable] = old;
        }
        let mut data = std::mem::take(&mut function.blocks[block]);
        for &variable in &params[block] {
            let param = function.values.push(function.variables[variable]);
            data.params.push(param);
            undo.push((block, variable, current[variable].replace(param)));
        }
        let mut or_zero = |value: Option<Value>, variable: Variable| {
            value.unwrap_or_else(|| zeros.get(function, function.variables[variable], 0))
        };
        data.insts.retain(|inst| {
            match inst.op {
                Op::Get(from) => aliases.set(inst.results[0], or_zero(current[from], from)),
                Op::Set(to) => undo.push((block, to, current[to].replace(inst.args[0]))),
                _ => return true,
            }
            false
        });
        for edge in data.end.edges_mut() {
            let variables = params[edge.target].iter();
            edge.args.extend(variables.map(|&variable| or_zero(current[variable], variable)));
        }
        function.blocks[block] = data;
    }
    zeros.define(function);
    aliases.apply(function);
}
