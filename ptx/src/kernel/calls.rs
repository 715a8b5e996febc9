//! The calling convention: arguments and results are words in the callee's frame.

use std::mem::take;

use indexmap::IndexSet;
use shaders::abi::{limit, stage};

use super::areas::Area;
use super::rewrite::{frame_address, own_stage, rewrite};
use crate::ir::{
    Access, Block, BlockData, Builder, Compare, Edge, Function, Name, Op, Region, Terminator, Type,
    Value,
};

fn word_count(types: &[Type]) -> usize {
    types.iter().map(|ty| ty.bytes().div_ceil(4) as usize).sum()
}

fn write(builder: &mut Builder, address: Value, values: &[Value]) {
    let count = word_count(&builder.function.types_of(values));
    if count > 0 {
        let words = builder.repack(values, &vec![Type::B32; count]);
        builder.store(address, limit::ARGUMENTS as i32, &words);
    }
}

fn read(builder: &mut Builder, address: Value, types: &[Type]) -> Vec<Value> {
    if types.is_empty() {
        return Vec::new();
    }
    let access = Access { offset: limit::ARGUMENTS as i32, volatile: false };
    let words = builder.inst(Op::Load(access), &[address], &vec![Type::B32; word_count(types)]);
    builder.repack(&words, types)
}

/// Makes a function read its parameters from its frame and return through it. Gives the bytes
/// that this takes.
pub fn take_arguments(function: &mut Function) -> u32 {
    let params = function.types_of(function.params());
    let words = word_count(&params).max(word_count(&take(&mut function.results)));
    for block in function.blocks.keys() {
        if let Terminator::Return(results) = function.blocks[block].end.clone() {
            let mut builder = Builder::new(function, block);
            let frame = Area::Frame.address(&mut builder, Region::Frame);
            write(&mut builder, frame, &results);
            builder.call("__zrt_return", &[], &[]);
            builder.end(Terminator::Unreachable);
        }
    }
    let body: BlockData = take(&mut function.blocks[Block::ENTRY]);
    let target = function.blocks.push(body);
    let mut builder = Builder::new(function, Block::ENTRY);
    let frame = Area::Frame.address(&mut builder, Region::Frame);
    let args = read(&mut builder, frame, &params);
    builder.end(Terminator::Jump(Edge { target, args }));
    4 * words as u32
}

/// Turns calls of callables and of outlined functions into suspensions. A function's index in
/// `callees` is its stage. Gives the bytes of the longest list of arguments or results.
pub fn lower(
    function: &mut Function,
    is_outlined: impl Fn(&Name) -> bool,
    callees: &mut IndexSet<Name>,
) -> u32 {
    let mut words = 0;
    rewrite(function, |builder, inst| {
        let results = || builder.function.types_of(&inst.results);
        let (values, args) = match &inst.op {
            Op::Call(name) if is_outlined(name) => {
                let types = results();
                let stage = own_stage(builder, callees.insert_full(name.clone()).0 as u32);
                let record = builder.call("__zrt_record_offset", &[], &[Type::B32])[0];
                (call(builder, [stage, record], &inst.args, &types), &inst.args[..])
            }
            Op::CallIndirect => {
                let types = results();
                (call_by_id(builder, inst.args[0], &inst.args[1..], &types), &inst.args[1..])
            }
            _ => return None,
        };
        for list in [args, &values] {
            words = words.max(word_count(&builder.function.types_of(list)));
        }
        Some(values)
    });
    4 * words as u32
}

fn call(
    builder: &mut Builder,
    [stage, record]: [Value; 2],
    args: &[Value],
    results: &[Type],
) -> Vec<Value> {
    let frame = builder.call("__zrt_push_call", &[record], &[Type::B32])[0];
    let address = frame_address(builder, Region::Frame, frame);
    write(builder, address, args);
    builder.inst(Op::Suspend, &[stage, frame], &[]);
    let address = frame_address(builder, Region::Frame, frame);
    read(builder, address, results)
}

/// An id that names no callable gives zeros.
fn call_by_id(builder: &mut Builder, id: Value, args: &[Value], results: &[Type]) -> Vec<Value> {
    let id = builder.resize(id, Type::B32);
    let callee = builder.call("__zrt_find_callable", &[id], &[Type::B32; 2]);
    let none = builder.constant(Type::B32, stage::NONE.into());
    let exists = builder.compare(Compare::NotEqual, callee[0], none);
    let zeros = results.iter().map(|&ty| builder.constant(ty, 0)).collect();
    let (calling, after) = (builder.new_block(), builder.new_block());
    builder.end(Terminator::Branch(exists, [calling.into(), Edge { target: after, args: zeros }]));
    builder.block = calling;
    let values = call(builder, [callee[0], callee[1]], args, results);
    builder.end(Terminator::Jump(Edge { target: after, args: values }));
    builder.block = after;
    results.iter().map(|&ty| builder.param(after, ty)).collect()
}
