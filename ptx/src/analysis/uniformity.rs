//! Which values are equal in all the lanes that compute them together.
//!
//! Lanes are taken to run a block together whenever they can: they wait for each other at joins,
//! at the end of each iteration and after a loop. The function must be reducible and loop-closed.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::joins::{Join, Joins};
use super::users::{User, users};
use super::{Cfg, Dominators, Loops, Regions};
use crate::ir::{Block, Function, Input, Op, Value};

pub struct Uniformity {
    varying: EntitySet<Value>,
}

impl Uniformity {
    pub fn new(function: &Function) -> Self {
        Self::with_uniform_params(function, 0)
    }

    /// Takes the first `count` parameters to be uniform.
    pub fn with_uniform_params(function: &Function, count: usize) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let joins = Joins::new(function, &cfg, &loops);
        let users = users(function, &cfg);
        let origins = find_origins(function, &cfg);

        let sources = function.insts().filter(|inst| varies(&inst.op));
        let mut pending: Vec<Value> = function.params()[count..].to_vec();
        pending.extend(sources.flat_map(|inst| &inst.results));
        let mut varying = EntitySet::with_capacity(function.values.len());
        let mut seen_joins = [EntitySet::new(), EntitySet::new()];
        while let Some(value) = pending.pop() {
            if !varying.insert(value) {
                continue;
            }
            for &user in &users[value] {
                match user {
                    User::Inst(inst) => pending.extend(&inst.results),
                    User::Param(param) => pending.push(param),
                    User::Branch(block) => {
                        for join in joins.of(block) {
                            if seen_joins[usize::from(join.is_latch)].insert(join.block) {
                                pending
                                    .extend(mixed_params(function, &cfg, &loops, &origins, join));
                            }
                        }
                    }
                }
            }
        }
        Uniformity { varying }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }
}

/// Whether the results can differ between lanes that have equal arguments.
fn varies(op: &Op) -> bool {
    matches!(
        op,
        Op::Input(Input::Frame)
            | Op::SlotAddress(_)
            | Op::Atomic(_)
            | Op::Get(_)
            | Op::Call(_)
            | Op::CallIndirect
    )
}

/// The first block in which each value could be computed. It is the same in all iterations of the
/// loops that do not hold that block.
fn find_origins(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Block> {
    let regions = Regions::new(function);
    let mut origins = function.homes();
    let insts = cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
    for inst in insts.filter(|inst| regions.is_repeatable(inst)) {
        let last = inst.args.iter().map(|&arg| origins[arg]).max_by_key(|&b| cfg.position(b));
        inst.results.iter().for_each(|&result| origins[result] = last.unwrap_or(Block::ENTRY));
    }
    origins
}

/// The parameters that depend on which edge a lane came by, or in which iteration.
fn mixed_params(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    origins: &SecondaryMap<Value, Block>,
    Join { block, is_latch }: Join,
) -> Vec<Value> {
    let edges = (cfg.incoming(function, block))
        .filter(|&(source, _)| cfg.is_retreating(source, block) == is_latch);
    let is_mixed = |index: usize| {
        let mut args = edges.clone().map(|(_, edge)| edge.args[index]);
        (args.next()).is_some_and(|first| {
            loops.leaves(origins[first], block) || args.any(|arg| arg != first)
        })
    };
    let params = function.blocks[block].params.iter().enumerate();
    params.filter(|&(index, _)| is_mixed(index)).map(|(_, &param)| param).collect()
}
