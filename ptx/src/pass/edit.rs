//! Small changes that several passes make.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{
    Block, BlockData, Builder, Edge, Function, Inst, Op, Terminator, Type, Value, Variable,
};

/// Values that are to be replaced by others.
#[derive(Default)]
pub(super) struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new.into();
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            // Halves the path, so that long chains are not walked twice.
            let further = self.0[next].expand().unwrap_or(next);
            self.0[value] = further.into();
            value = further;
        }
        value
    }

    pub fn apply(mut self, function: &mut Function) {
        if !self.0.is_empty() {
            for value in function.blocks.values_mut().flat_map(BlockData::uses_mut) {
                *value = self.resolve(*value);
            }
        }
    }
}

/// Constants that every block can use, each made once.
#[derive(Default)]
pub(super) struct EntryConstants {
    values: FxHashMap<(Type, u64), Value>,
    insts: Vec<Inst>,
}

impl EntryConstants {
    pub fn get(&mut self, function: &mut Function, ty: Type, bits: u64) -> Value {
        *self.values.entry((ty, bits)).or_insert_with(|| {
            let value = function.values.push(ty);
            let results = [value].into_iter().collect();
            self.insts.push(Inst {
                op: Op::Const(bits),
                args: Default::default(),
                results,
                line: 0,
            });
            value
        })
    }

    pub fn define(self, function: &mut Function) {
        function.blocks[Block::ENTRY].insts.splice(..0, self.insts);
    }
}

/// Empties the blocks that cannot be reached, so that their edges and uses need no care.
pub(super) fn clear_unreachable(function: &mut Function, cfg: &Cfg) {
    for (block, data) in function.blocks.iter_mut() {
        if !cfg.is_reachable(block) {
            *data = BlockData::default();
        }
    }
}

/// Removes the block parameters that `keep` refuses, and their arguments. The function's stay.
pub(super) fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    for block in function.blocks.keys() {
        let mut end = std::mem::take(&mut function.blocks[block].end);
        for edge in end.edges_mut() {
            let mut params = function.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].end = end;
    }
    for data in function.blocks.values_mut().skip(1) {
        data.params.retain(|&param| keep(param));
    }
}

/// Gives each loop whose entry edges `wants` picks a new block through which they all pass.
pub(super) fn add_preheaders(
    function: &mut Function,
    cfg: &Cfg,
    wants: impl Fn(&[Block], Block) -> bool,
) {
    for &header in cfg.order.iter().filter(|&&block| cfg.is_header(block)) {
        let sources = cfg.predecessors(header);
        let entries = &sources[..sources.partition_point(|&from| !cfg.is_retreating(from, header))];
        if !wants(entries, header) {
            continue;
        }
        let old_params = function.blocks[header].params.clone();
        let args: Vec<Value> =
            old_params.iter().map(|&param| function.values.push(function.values[param])).collect();
        let end = Terminator::Jump(Edge { target: header, args: args.clone() });
        let preheader = function.blocks.push(BlockData { params: args, insts: Vec::new(), end });
        for &source in entries {
            let edges = function.blocks[source].end.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = preheader);
        }
    }
}

/// Makes the uses that `picks(home, user)` chooses, by the defining and the using block, go through
/// new variables. It must not choose uses in the defining block. Gives each variable's home.
pub(super) fn demote(
    function: &mut Function,
    picks: impl Fn(Block, Block) -> bool,
) -> SecondaryMap<Variable, Option<Block>> {
    let homes = function.homes();
    let mut variables = FxHashMap::default();
    let mut demoted = Vec::new();
    for block in function.blocks.keys() {
        if !function.blocks[block].uses().any(|value| picks(homes[value], block)) {
            continue;
        }
        let mut data = std::mem::take(&mut function.blocks[block]);
        let mut builder = Builder::new(function, block);
        for value in data.uses_mut().filter(|value| picks(homes[**value], block)) {
            let variable = *variables.entry(*value).or_insert_with(|| {
                let variable = builder.function.variables.push(builder.type_of(*value));
                demoted.push((variable, *value));
                variable
            });
            *value = builder.get(variable);
        }
        data.insts.splice(..0, builder.take_insts());
        function.blocks[block] = data;
    }
    let mut variable_homes = SecondaryMap::new();
    for (variable, value) in demoted {
        Builder::new(function, homes[value]).set(variable, value);
        variable_homes[variable] = Some(homes[value]);
    }
    variable_homes
}
