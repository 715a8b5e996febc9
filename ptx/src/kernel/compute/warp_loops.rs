//! Makes one call run a whole block, with a loop over the warps between each two barriers.
//!
//! Of the values that outlive a section, those that the whole block shares stay as they are, the
//! cheap ones are computed again, and the rest go through an array with an element for each thread,
//! or for each warp.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use shaders::abi::compute::WARP_SIZE;

use super::Warp;
use super::sections::{Sections, cut_into_sections};
use crate::analysis::{Regions, Uniformity};
use crate::ir::{
    Binary, Block, BlockData, Builder, Compare, Edge, Function, Input, Inst, Op, Terminator, Type,
    Value,
};
use crate::kernel::rewrite::{input, offset};

/// The most instructions that are run again to save a store and a load.
const RECOMPUTED_LENGTH: usize = 12;
/// Sections are found one pass at a time, so a kernel with more keeps its barriers.
const MAX_BARRIERS: usize = 64;

/// Gives the function and the size of its arrays, which start at `arrays` in the arena. Gives
/// `None` unless all threads are known to pass the same barriers.
pub fn loop_over_warps(function: &Function, threads: u32, arrays: u32) -> Option<(Function, u32)> {
    let calls =
        |primitive| function.insts().filter(move |inst| Warp::of(&inst.op) == Some(primitive));
    if calls(Warp::Sync).count() > MAX_BARRIERS {
        return None;
    }
    let (in_warp, in_block) = (Uniformity::new(function), uniformity_in_block(function));
    let mut looped = function.clone();
    let sections = cut_into_sections(&mut looped, &in_block)?;
    let mut loops = Loops {
        threads,
        lane: calls(Warp::Lane).next()?.results[0],
        recipes: find_recipes(function, &in_block),
        homes: looped.homes(),
        params: looped.blocks.iter().map(|(block, data)| (block, data.params.clone())).collect(),
        in_warp,
        in_block,
        sections,
        arrays: FxHashMap::default(),
        arrays_end: arrays,
        latches: FxHashMap::default(),
    };
    for start in Vec::from_iter(loops.sections.starts.iter()) {
        loops.wrap(&mut looped, start);
    }
    loops.close(&mut looped);
    Some((looped, loops.arrays_end - arrays))
}

/// Warps differ in their numbers, and may find different things in memory.
fn uniformity_in_block(function: &Function) -> Uniformity {
    let (regions, mut copy) = (Regions::new(function), function.clone());
    for inst in copy.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if inst.op == Op::Input(Input::Resume) || !regions.is_repeatable(inst) {
            inst.op = Op::CallIndirect;
        }
    }
    Uniformity::new(&copy)
}

/// The instruction of each value that follows in a few steps from the thread's index.
fn find_recipes(function: &Function, in_block: &Uniformity) -> FxHashMap<Value, Inst> {
    let (mut recipes, mut lengths) = (FxHashMap::default(), FxHashMap::default());
    let order = crate::analysis::Cfg::new(function).order;
    for inst in order.iter().flat_map(|&block| &function.blocks[block].insts) {
        if Warp::of(&inst.op) == Some(Warp::Lane) {
            lengths.insert(inst.results[0], 0);
        }
        let length_of =
            |arg: &Value| lengths.get(arg).copied().or(in_block.is_uniform(*arg).then_some(0));
        let length = inst.args.iter().map(length_of).sum::<Option<usize>>();
        if let Some(length) = length.filter(|&it| it < RECOMPUTED_LENGTH && inst.op.is_pure())
            && !in_block.is_uniform(inst.results[0])
        {
            lengths.insert(inst.results[0], length + 1);
            recipes.insert(inst.results[0], inst.clone());
        }
    }
    recipes
}

struct Loops {
    threads: u32,
    lane: Value,
    in_warp: Uniformity,
    in_block: Uniformity,
    sections: Sections,
    recipes: FxHashMap<Value, Inst>,
    /// As they were before any section was changed.
    homes: SecondaryMap<Value, Block>,
    params: SecondaryMap<Block, Vec<Value>>,
    /// Where each value that is kept lies in the arena.
    arrays: FxHashMap<Value, u32>,
    arrays_end: u32,
    /// By the start of each section that has a loop: its last block, and the warp's number.
    latches: FxHashMap<Block, (Block, Value)>,
}

impl Loops {
    fn is_start_param(&self, value: Value) -> bool {
        let home = self.homes[value];
        self.sections.starts.contains(home) && self.params[home].contains(&value)
    }

    fn wrap(&mut self, function: &mut Function, start: Block) {
        let owned = self.sections.owners.iter().filter(|&(_, &owner)| owner == Some(start));
        let mut blocks: Vec<Block> = owned.map(|(block, _)| block).collect();
        function.blocks[start].params.retain(|&param| self.in_block.is_uniform(param));
        let targets = || blocks.iter().flat_map(|&block| function.blocks[block].end.targets());
        let next = targets().find(|&target| self.sections.starts.contains(target));
        let is_shared = |data: &BlockData| {
            let values = data.definitions().chain(data.uses());
            let next_params = next.iter().flat_map(|&next| &self.params[next]).copied();
            values.chain(next_params).all(|value| self.in_block.is_uniform(value))
                && data.insts.iter().all(|inst| inst.op.is_removable())
        };
        if blocks.iter().all(|&block| is_shared(&function.blocks[block])) {
            return;
        }

        let data = &mut function.blocks[start];
        let body = BlockData {
            params: Vec::new(),
            insts: take(&mut data.insts),
            end: take(&mut data.end),
        };
        let builder = &mut Builder::new(function, start);
        let (header, latch) = (builder.function.blocks.push(body), builder.new_block());
        let (number, zero) = (builder.param(header, Type::B32), builder.constant(Type::B32, 0));
        builder.end(Terminator::Jump(Edge { target: header, args: vec![zero] }));
        blocks.iter_mut().filter(|block| **block == start).for_each(|block| *block = header);
        for &block in &blocks {
            self.fetch_uses(&mut Builder::new(builder.function, block), start, number);
            let edges = builder.function.blocks[block].end.edges_mut().iter_mut();
            edges.filter(|edge| Some(edge.target) == next).for_each(|edge| edge.target = latch);
        }
        if let Some(next) = next {
            builder.block = latch;
            self.end_loop(builder, header, number, next);
            self.latches.insert(start, (latch, number));
        }
    }

    /// Passes the arguments on to the next section, and goes on with the next warp.
    fn end_loop(&mut self, builder: &mut Builder, header: Block, number: Value, next: Block) {
        let mut args = Vec::new();
        for param in self.params[next].clone() {
            let arg = builder.param(builder.block, builder.type_of(param));
            match self.in_block.is_uniform(param) {
                true => args.push(arg),
                false => self.keep(builder, param, arg, number),
            }
        }
        let (following, after) =
            (builder.binary_constant(Binary::Add, number, 1), builder.new_block());
        let warps = builder.constant(Type::B32, (self.threads / WARP_SIZE).into());
        let repeats = builder.compare(Compare::LessUnsigned, following, warps);
        let again = Edge { target: header, args: vec![following] };
        builder.end(Terminator::Branch(repeats, [again, after.into()]));
        builder.block = after;
        builder.inst(Warp::Order.call(), &[], &[]);
        builder.end(Terminator::Jump(Edge { target: next, args }));
    }

    /// Only now is it known which values other sections ask for.
    fn close(&mut self, function: &mut Function) {
        let mut kept: Vec<Value> = self.arrays.keys().copied().collect();
        kept.retain(|&value| !self.is_start_param(value));
        kept.sort();
        for value in kept {
            let owner = self.sections.owners[self.homes[value]];
            if let Some(&(latch, number)) = owner.and_then(|start| self.latches.get(&start)) {
                self.keep(&mut Builder::new(function, latch), value, value, number);
            }
        }
    }

    fn fetch_uses(&mut self, builder: &mut Builder, start: Block, number: Value) {
        let mut data = take(&mut builder.function.blocks[builder.block]);
        let mut fetched = FxHashMap::default();
        for value in data.uses_mut() {
            let is_number =
                self.recipes.get(value).is_some_and(|it| it.op == Op::Input(Input::Resume));
            let is_foreign = self.sections.owners[self.homes[*value]] != Some(start);
            if is_number || is_foreign || self.is_start_param(*value) {
                let own = fetched.get(value).copied();
                let own = own.unwrap_or_else(|| self.fetch(builder, *value, number));
                fetched.insert(std::mem::replace(value, own), own);
            }
        }
        data.insts.splice(..0, builder.take_insts());
        builder.function.blocks[builder.block] = data;
    }

    fn fetch(&mut self, builder: &mut Builder, value: Value, number: Value) -> Value {
        let ty = builder.type_of(value);
        match self.recipes.get(&value).cloned() {
            _ if value == self.lane || self.in_block.is_uniform(value) => value,
            Some(Inst { op: Op::Input(Input::Resume), .. }) => number,
            Some(Inst { op, args, .. }) => {
                let args: Vec<Value> =
                    args.iter().map(|&it| self.fetch(builder, it, number)).collect();
                builder.value(op, &args, ty)
            }
            None => {
                let address = self.element(builder, value, number);
                let loaded = builder.load(ty.max(Type::B32), address, 0);
                builder.resize(loaded, ty)
            }
        }
    }

    fn keep(&mut self, builder: &mut Builder, name: Value, value: Value, number: Value) {
        let address = self.element(builder, name, number);
        let value = builder.resize(value, builder.type_of(value).max(Type::B32));
        builder.store(address, 0, &[value]);
    }

    fn element(&mut self, builder: &mut Builder, value: Value, number: Value) -> Value {
        let size = builder.type_of(value).max(Type::B32).bytes();
        let (mut index, mut count) = (number, self.threads / WARP_SIZE);
        if !self.in_warp.is_uniform(value) {
            let first = builder.binary_constant(Binary::Mul, number, WARP_SIZE.into());
            (index, count) = (builder.binary(Binary::Add, first, self.lane), self.threads);
        }
        let array = *self.arrays.entry(value).or_insert_with(|| {
            let start = self.arrays_end;
            self.arrays_end += (count * size).next_multiple_of(64);
            start
        });
        let (arena, index) = (input(builder, Input::Arena), builder.resize(index, Type::B64));
        let distance = builder.binary_constant(Binary::Mul, index, size.into());
        let array = offset(builder, arena, array);
        builder.binary(Binary::Add, array, distance)
    }
}
