//! Gives a kernel's parameters, globals, shared memory and local memory their places.

use std::mem::{offset_of, replace, take};
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use shaders::abi::{Grid, compute};

use super::spaces::is_in_range;
use super::{Module, Processor, Warp};
use crate::ir::{
    Block, Builder, Edge, Function, GlobalKind, Input, Inst, Name, Op, Region, SlotData,
    Terminator, Type, Value,
};
use crate::kernel::rewrite::{input, offset, rewrite, within};
use crate::lower::{CUDA_PREFIX, IS_LOCAL};
use crate::{Error, Result};

/// For each thread, as in CUDA.
const MAX_LOCAL_SIZE: u32 = 512 << 10;

fn grid(builder: &mut Builder) -> Value {
    let grid = input(builder, Input::Shared);
    within(builder, Region::Constant, grid)
}

/// The words that `words` lists by their offsets from the `Grid` become constants.
pub fn assume(function: &mut Function, words: &[(u32, u32)]) {
    let known: FxHashMap<Value, u32> = (grid_words(function).into_iter())
        .filter_map(|(value, start)| Some((value, words.iter().find(|it| it.0 == start)?.1)))
        .collect();
    rewrite(function, |builder, inst| {
        for result in &mut inst.results {
            let Some(&word) = known.get(result) else { continue };
            let known = replace(result, builder.function.values.push(Type::B32));
            builder.define(known, Op::Const(word.into()), &[]);
        }
        None
    });
}

/// The words that are loaded from the `Grid` or the parameters, each with its offset.
pub fn grid_words(function: &Function) -> Vec<(Value, u32)> {
    let results_of = |picks: &dyn Fn(&Inst) -> bool| -> FxHashSet<Value> {
        function.insts().filter(|inst| picks(inst)).map(|inst| inst.results[0]).collect()
    };
    let inputs = results_of(&|inst| inst.op == Op::Input(Input::Shared));
    let grids =
        results_of(&|inst| matches!(inst.op, Op::Within(_)) && inputs.contains(&inst.args[0]));
    let loads = function.insts().filter_map(|inst| match inst.op {
        Op::Load(access) if grids.contains(&inst.args[0]) => {
            Some(function.lay_out(access.offset.into(), &inst.results))
        }
        _ => None,
    });
    let words = loads.flatten().filter(|&(_, value)| function.values[value] == Type::B32);
    words.map(|(start, value)| (value, start as u32)).collect()
}

/// Parameters lie as the fields of a C struct do. Gives the bytes of each.
pub fn read_parameters(function: &mut Function, declared: &[SlotData]) -> Vec<Range<usize>> {
    let mut types = function.types_of(function.params()).into_iter();
    let body = take(&mut function.blocks[Block::ENTRY]);
    let target = function.blocks.push(body);
    let builder = &mut Builder::new(function, Block::ENTRY);
    let grid = grid(builder);
    let (mut args, mut places) = (Vec::new(), Vec::<Range<usize>>::new());
    for &SlotData { size, align } in declared {
        let start = places.last().map_or(0, |last| last.end).next_multiple_of(align as usize);
        let place = start..start + size as usize;
        let mut next = start;
        while next < place.end
            && let Some(ty) = types.next()
        {
            args.push(builder.load(ty, grid, (compute::PARAMETERS as usize + next) as i32));
            next += ty.bytes() as usize;
        }
        places.push(place);
    }
    builder.end(Terminator::Jump(Edge { target, args }));
    places
}

/// Gives the size of the static shared memory.
pub fn bind_globals(function: &mut Function, module: &Module) -> Result<u32> {
    let (offsets, shared_size) = lay_out_shared(function, module)?;
    let is_shared = |op: &Op| matches!(op, Op::Address(name) if offsets.contains_key(name));
    let shared: FxHashSet<Value> =
        function.insts().filter(|inst| is_shared(&inst.op)).map(|inst| inst.results[0]).collect();
    rewrite(function, |builder, inst| match &inst.op {
        Op::Address(name) => Some(vec![match offsets.get(name) {
            Some(&start) => builder.constant(Type::B64, start.into()),
            None => {
                let start = module.data.offset_of(name)?;
                let grid = grid(builder);
                let data = builder.load(Type::B64, grid, offset_of!(Grid, data) as i32);
                offset(builder, data, start)
            }
        }]),
        // An access that names no state space may still name a shared variable.
        Op::Load(_) | Op::Store(_) | Op::Atomic(_) if shared.contains(&inst.args[0]) => {
            let routine = format!("{CUDA_PREFIX}shared_address");
            inst.args[0] = builder.call(routine, &inst.args[..1], &[Type::B64])[0];
            None
        }
        _ => None,
    });
    Ok(shared_size)
}

/// Arrays of no size all start where the static variables end.
fn lay_out_shared(function: &Function, module: &Module) -> Result<(FxHashMap<Name, u32>, u32)> {
    let used = function.insts().filter_map(|inst| match &inst.op {
        Op::Address(name) => module.ir.globals.get_key_value(name),
        _ => None,
    });
    let used: IndexMap<_, _> = used.filter(|(_, it)| it.kind == GlobalKind::Shared).collect();
    let (dynamic, fixed): (Vec<_>, Vec<_>) = used.into_iter().partition(|(_, it)| it.size == 0);
    let (mut offsets, mut end) = (FxHashMap::default(), 0u32);
    for (name, global) in fixed {
        let start = end.next_multiple_of(global.align);
        offsets.insert(name.clone(), start);
        end = start + global.size;
        if end > super::MAX_SHARED_SIZE {
            return Err(too_much(function, "shared", super::MAX_SHARED_SIZE));
        }
    }
    if let Some(align) = dynamic.iter().map(|(_, global)| global.align.max(16)).max() {
        end = end.next_multiple_of(align);
        offsets.extend(dynamic.into_iter().map(|(name, _)| (name.clone(), end)));
    }
    Ok((offsets, end))
}

/// Gives the size and the alignment of a thread's local memory.
pub fn bind_slots(function: &mut Function, processor: Processor) -> Result<SlotData> {
    let (mut starts, mut size, mut strictest) = (FxHashMap::default(), 0u32, 1);
    for (slot, data) in take(&mut function.slots) {
        let start = size.next_multiple_of(data.align.max(1));
        starts.insert(slot, start);
        (size, strictest) = (start + data.size, strictest.max(data.align));
        if size > MAX_LOCAL_SIZE {
            return Err(too_much(function, "local", MAX_LOCAL_SIZE));
        }
    }
    let size = size.next_multiple_of(strictest);
    let get_local_memory = |builder: &mut Builder| {
        let routine = match processor {
            Processor::Cpu => "__zrt_local_memory",
            Processor::Gpu => Warp::Local.as_ref(),
        };
        let size = builder.constant(Type::B32, size.into());
        (builder.call(routine, &[size], &[Type::B64])[0], size)
    };
    rewrite(function, |builder, inst| match (&inst.op, &inst.args[..]) {
        (Op::SlotAddress(slot), _) => {
            let (start, _) = get_local_memory(builder);
            let start = within(builder, Region::Local, start);
            Some(vec![offset(builder, start, starts[slot])])
        }
        (Op::Call(name), &[address]) if **name == *IS_LOCAL => {
            let (start, size) = get_local_memory(builder);
            Some(vec![is_in_range(builder, address, start, size)])
        }
        _ => None,
    });
    Ok(SlotData { size, align: strictest })
}

fn too_much(function: &Function, space: &str, limit: u32) -> Error {
    let name = &function.name;
    Error::InvalidSource(format!("`{name}` is past the limit of {limit} bytes of {space} memory"))
}
