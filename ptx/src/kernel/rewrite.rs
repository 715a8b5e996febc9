//! Replacing instructions one by one.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::ir::{Binary, Builder, Convert, Function, Input, Inst, Op, Region, Type, Value};

/// Offers each instruction to `replace`. That may emit code, in new blocks too, and gives the
/// values that take the place of the results; or it gives `None`, and the instruction stays, after
/// whatever was emitted.
pub fn rewrite(
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, &mut Inst) -> Option<Vec<Value>>,
) {
    let mut replaced = FxHashMap::default();
    for block in function.blocks.keys() {
        let insts = take(&mut function.blocks[block].insts);
        let end = take(&mut function.blocks[block].end);
        let mut builder = Builder::new(function, block);
        for mut inst in insts {
            builder.line = inst.line;
            match replace(&mut builder, &mut inst) {
                Some(values) => replaced.extend(inst.results.into_iter().zip(values)),
                None => builder.function.blocks[builder.block].insts.push(inst),
            }
        }
        builder.end(end);
    }
    if replaced.is_empty() {
        return;
    }
    for block in function.blocks.values_mut() {
        let args = block.insts.iter_mut().flat_map(|inst| &mut inst.args);
        for value in args.chain(block.end.uses_mut()) {
            while let Some(&new) = replaced.get(value) {
                *value = new;
            }
        }
    }
}

pub fn input(builder: &mut Builder, input: Input) -> Value {
    builder.value(Op::Input(input), &[], input.ty())
}

pub fn within(builder: &mut Builder, region: Region, address: Value) -> Value {
    builder.value(Op::Within(region), &[address], Type::B64)
}

pub fn offset(builder: &mut Builder, address: Value, bytes: impl Into<i64>) -> Value {
    builder.binary_constant(Binary::Add, address, bytes.into() as u64)
}

/// `start` plus an unsigned 32-bit number of bytes.
pub fn displaced(builder: &mut Builder, start: Value, bytes: Value) -> Value {
    let bytes = builder.convert(Convert::ZeroExtend, bytes, Type::B64);
    builder.binary(Binary::Add, bytes, start)
}

/// The address of the frame at the offset `frame` of the arena.
pub fn frame_address(builder: &mut Builder, region: Region, frame: Value) -> Value {
    let arena = input(builder, Input::Arena);
    let address = displaced(builder, arena, frame);
    within(builder, region, address)
}

/// The kernel's stage with this index.
pub fn own_stage(builder: &mut Builder, index: u32) -> Value {
    let first = input(builder, Input::FirstStage);
    builder.binary_constant(Binary::Add, first, index.into())
}
