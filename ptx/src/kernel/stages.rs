//! Cuts a function at its suspensions, so that it can be left there and entered again.
//!
//! The function stays one function, and so no code is copied: its entry branches on
//! `Input::Resume`. A frame holds its header, the values saved at a suspension, then the slots.

use std::mem::{offset_of, take};

use rustc_hash::FxHashMap;
use shaders::abi::{Frame, limit, stage};

use super::rematerialize::rematerialize;
use super::rewrite::{frame_address, input, offset, own_stage, rewrite, within};
use crate::analysis::{Cfg, Liveness, Regions};
use crate::ir::{
    Access, Block, BlockData, Builder, Compare, Function, Input, Op, Region, Terminator, Type,
    Value, Variable,
};
use crate::limit::FRAME_SIZE;
use crate::{Error, Result, pass};

pub struct Cut {
    /// How many places the function has to resume at, besides its start.
    pub resumes: u32,
    pub frame_size: u32,
}

/// `suspends` ends with a `Suspend`, and jumps to `continues`.
pub struct Suspension {
    suspends: Block,
    continues: Block,
}

/// The places to resume at become the kernel's stages from `first_stage` on.
pub fn cut_stages(function: &mut Function, header_size: u32, first_stage: u32) -> Result<Cut> {
    let suspensions = isolate_suspensions(function);
    let saved = live_values(function, &suspensions);

    let saved_start = header_size.next_multiple_of(16);
    let mut saver = Saver {
        regions: Regions::new(function),
        variables: FxHashMap::default(),
        start: saved_start as i32,
    };
    let mut saved_size = 0;
    for values in &saved {
        let bytes = values.iter().map(|&value| stored_type(function.values[value]).bytes());
        saved_size = saved_size.max(bytes.sum());
        for &value in values {
            let ty = function.values[value];
            saver.variables.entry(value).or_insert_with(|| function.variables.push(ty));
        }
    }
    saver.use_variables(function);

    let start: BlockData = take(&mut function.blocks[Block::ENTRY]);
    let start = function.blocks.push(start);
    let mut entries = vec![start];
    for ((suspension, values), stage) in suspensions.iter().zip(&saved).zip(first_stage..) {
        let block = if suspension.suspends == Block::ENTRY { start } else { suspension.suspends };
        saver.suspend(&mut Builder::new(function, block), values, stage);
        entries.push(saver.resume(function, values, suspension.continues));
    }
    dispatch(function, &entries);
    return_from_stages(function);
    let frame_size = lay_out_slots(function, saved_start + saved_size)?;
    pass::build_ssa(function);
    Ok(Cut { resumes: suspensions.len() as u32, frame_size })
}

/// Ends a block at each suspension, and leaves no value alive across one that is cheap to compute
/// again.
pub fn isolate_suspensions(function: &mut Function) -> Vec<Suspension> {
    let suspensions = split_blocks(function);
    let crossing = live_values(function, &suspensions).into_iter().flatten().collect();
    rematerialize(function, &crossing);
    suspensions
}

fn split_blocks(function: &mut Function) -> Vec<Suspension> {
    let mut suspensions = Vec::new();
    rewrite(function, |builder, inst| {
        if inst.op != Op::Suspend {
            return None;
        }
        builder.inst(Op::Suspend, &inst.args, &[]);
        let continues = builder.new_block();
        builder.end(Terminator::Jump(continues.into()));
        suspensions.push(Suspension { suspends: builder.block, continues });
        builder.block = continues;
        Some(Vec::new())
    });
    suspensions
}

/// For each suspension. Wide values come first, which keeps them aligned.
fn live_values(function: &Function, suspensions: &[Suspension]) -> Vec<Vec<Value>> {
    if suspensions.is_empty() {
        return Vec::new();
    }
    let liveness = Liveness::new(function, &Cfg::new(function));
    let lists = suspensions.iter().map(|suspension| {
        let mut values = liveness.live_in(suspension.continues).to_vec();
        values.sort_by_key(|&value| function.values[value] != Type::B64);
        values
    });
    lists.collect()
}

fn stored_type(ty: Type) -> Type {
    ty.max(Type::B32)
}

struct Saver {
    regions: Regions,
    /// A saved value is defined again where the function resumes, so it becomes a variable.
    variables: FxHashMap<Value, Variable>,
    start: i32,
}

impl Saver {
    fn use_variables(&self, function: &mut Function) {
        for block in function.blocks.keys() {
            let BlockData { params, insts, mut end } = take(&mut function.blocks[block]);
            let builder = &mut Builder::new(function, block);
            self.set_all(builder, &params);
            for mut inst in insts {
                inst.args.iter_mut().for_each(|arg| *arg = self.current(builder, *arg));
                let results = inst.results.clone();
                builder.function.blocks[block].insts.push(inst);
                self.set_all(builder, &results);
            }
            end.uses_mut().for_each(|value| *value = self.current(builder, *value));
            builder.end(end);
            function.blocks[block].params = params;
        }
    }

    fn set_all(&self, builder: &mut Builder, values: &[Value]) {
        for value in values {
            if let Some(&variable) = self.variables.get(value) {
                builder.set(variable, *value);
            }
        }
    }

    fn current(&self, builder: &mut Builder, value: Value) -> Value {
        self.variables.get(&value).map_or(value, |&variable| builder.get(variable))
    }

    /// Replaces the `Suspend` that ends the builder's block.
    fn suspend(&self, builder: &mut Builder, values: &[Value], stage: u32) {
        let next = builder.function.blocks[builder.block].insts.pop();
        let next = next.expect("the block was split after its suspension").args;
        let callee = frame_address(builder, Region::Frame, next[1]);
        let stage = own_stage(builder, stage);
        builder.store(callee, offset_of!(Frame, return_stage) as i32, &[stage]);
        let mut words = Vec::new();
        for &value in values {
            let value = self.current(builder, value);
            words.push(builder.resize(value, stored_type(builder.type_of(value))));
        }
        if !words.is_empty() {
            let own = own_frame(builder);
            builder.store(own, self.start, &words);
        }
        builder.inst(Op::Leave, &next, &[]);
    }

    fn resume(&self, function: &mut Function, values: &[Value], continues: Block) -> Block {
        let block = function.blocks.push(BlockData::default());
        let builder = &mut Builder::new(function, block);
        builder.end(Terminator::Jump(continues.into()));
        if values.is_empty() {
            return block;
        }
        let own = own_frame(builder);
        let types: Vec<Type> =
            values.iter().map(|&value| stored_type(builder.type_of(value))).collect();
        let access = Access { offset: self.start, volatile: false };
        for (&value, word) in values.iter().zip(builder.inst(Op::Load(access), &[own], &types)) {
            let mut restored = builder.resize(word, builder.type_of(value));
            if let Some(region) = self.regions.of(value) {
                restored = within(builder, region, restored);
            }
            builder.set(self.variables[&value], restored);
        }
        block
    }
}

fn own_frame(builder: &mut Builder) -> Value {
    let frame = input(builder, Input::Frame);
    frame_address(builder, Region::Local, frame)
}

/// Fills the empty entry block with a binary search for the place to resume at.
fn dispatch(function: &mut Function, entries: &[Block]) {
    let builder = &mut Builder::new(function, Block::ENTRY);
    // Here they dominate all copies, which value numbering then merges.
    own_frame(builder);
    let resume = input(builder, Input::Resume);
    let mut open = vec![(Block::ENTRY, 0..entries.len())];
    while let Some((block, range)) = open.pop() {
        builder.block = block;
        if range.len() == 1 {
            builder.end(Terminator::Jump(entries[range.start].into()));
            continue;
        }
        let middle = range.start.midpoint(range.end);
        let pivot = builder.constant(Type::B32, middle as u64);
        let is_below = builder.compare(Compare::LessUnsigned, resume, pivot);
        let (below, above) = (builder.new_block(), builder.new_block());
        builder.end(Terminator::Branch(is_below, [below.into(), above.into()]));
        open.extend([(below, range.start..middle), (above, middle..range.end)]);
    }
}

fn return_from_stages(function: &mut Function) {
    function.results = vec![Type::B32; 2];
    for block in function.blocks.keys() {
        let data = &mut function.blocks[block];
        if let Some(leave) = data.insts.pop_if(|inst| inst.op == Op::Leave) {
            data.end = Terminator::Return(leave.args.into_vec());
        } else if data.end.edges().is_empty() {
            // Only a program with undefined behaviour gets here.
            let builder = &mut Builder::new(function, block);
            let next =
                [builder.constant(Type::B32, stage::NONE.into()), input(builder, Input::Frame)];
            builder.end(Terminator::Return(next.into()));
        }
    }
}

fn lay_out_slots(function: &mut Function, start: u32) -> Result<u32> {
    let mut end = u64::from(start);
    let mut starts = FxHashMap::default();
    for (slot, data) in take(&mut function.slots) {
        // A slot is often a payload, which is moved whole: it should touch few cache lines.
        let align = data.align.max(data.size.min(limit::FRAME_ALIGN).next_power_of_two());
        end = end.next_multiple_of(align.min(limit::FRAME_ALIGN).into());
        starts.insert(slot, end as i64);
        end += u64::from(data.size);
    }
    let size = end.next_multiple_of(limit::FRAME_ALIGN.into());
    if size > FRAME_SIZE.into() {
        return Err(Error::InvalidSource(format!(
            "`{}` needs {size} bytes of local memory, and the limit is {FRAME_SIZE}",
            function.name
        )));
    }
    rewrite(function, |builder, inst| match inst.op {
        Op::SlotAddress(slot) => {
            let own = own_frame(builder);
            Some(vec![offset(builder, own, starts[&slot])])
        }
        Op::Input(Input::FrameSize) => Some(vec![builder.constant(Type::B32, size)]),
        _ => None,
    });
    Ok(size as u32)
}
