//! The kind of memory that each address points into.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::users::{User, users};
use crate::ir::{Binary, Function, Inst, Op, Region, Value};

pub struct Regions {
    states: SecondaryMap<Value, State>,
}

/// A value only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    In(Region),
    Anywhere,
}

impl State {
    fn meet(self, other: State) -> State {
        match (self, other) {
            (State::Unseen, state) | (state, State::Unseen) => state,
            _ if self == other => self,
            _ => State::Anywhere,
        }
    }
}

impl Regions {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let mut regions = Regions { states: SecondaryMap::with_capacity(function.values.len()) };
        function.params().iter().for_each(|&param| regions.states[param] = State::Anywhere);

        // One sweep settles everything but what a retreating edge contradicts.
        let mut contradicted = VecDeque::new();
        for &block in &cfg.order {
            let data = &function.blocks[block];
            for inst in &data.insts {
                let state = regions.result_of(inst);
                inst.results.iter().for_each(|&result| regions.states[result] = state);
            }
            for edge in data.end.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    let changed = regions.lower(param, regions.states[arg]);
                    if changed && cfg.is_retreating(block, edge.target) {
                        contradicted.push_back(param);
                    }
                }
            }
        }
        if !contradicted.is_empty() {
            regions.spread(function, &cfg, contradicted);
        }
        regions
    }

    pub fn of(&self, value: Value) -> Option<Region> {
        match self.states[value] {
            State::In(region) => Some(region),
            State::Unseen | State::Anywhere => None,
        }
    }

    /// Whether equal arguments give equal results wherever the instruction stands, and it has no
    /// effect.
    pub fn is_repeatable(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Load(access) => !access.volatile && self.of(inst.args[0]) == Some(Region::Constant),
            _ => inst.op.is_pure(),
        }
    }

    fn spread(&mut self, function: &Function, cfg: &Cfg, mut changed: VecDeque<Value>) {
        let users = users(function, cfg);
        while let Some(value) = changed.pop_front() {
            for &user in &users[value] {
                let (result, state) = match user {
                    User::Inst(inst) => (inst.results[0], self.result_of(inst)),
                    User::Param(param) => (param, self.states[value]),
                    User::Branch(_) => continue,
                };
                if self.lower(result, state) {
                    changed.push_back(result);
                }
            }
        }
    }

    fn lower(&mut self, value: Value, state: State) -> bool {
        let lowered = self.states[value].meet(state);
        std::mem::replace(&mut self.states[value], lowered) != lowered
    }

    fn result_of(&self, inst: &Inst) -> State {
        let arg = |index: usize| self.states[inst.args[index]];
        match inst.op {
            Op::Within(region) => State::In(region),
            Op::SlotAddress(_) => State::In(Region::Local),
            Op::Select => arg(1).meet(arg(2)),
            // A difference gets no region: it may be a distance that is added to another address.
            Op::Binary(Binary::Add) => match (arg(0), arg(1)) {
                (state, State::Anywhere) | (State::Anywhere, state) => state,
                _ => State::Anywhere,
            },
            _ => State::Anywhere,
        }
    }
}
