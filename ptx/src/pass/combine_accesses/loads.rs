//! Joins loads into wider ones, each of which stands where the first of its parts stood.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::memory::{Base, Effect, LINE, Memory, ROW, Span, WINDOW, WORD, is_in_words};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Access, Block, Builder, Function, Inst, Op, Type, Value};
use crate::pass::edit::Aliases;

/// One result of a load.
#[derive(Clone, Copy)]
struct Part {
    start: i64,
    end: i64,
    value: Value,
    /// The index of the load in its block.
    index: usize,
}

/// The parts that become one load, before the instruction with this index.
#[derive(Clone)]
struct Run {
    index: usize,
    parts: Vec<Part>,
}

type Plan = SecondaryMap<Block, Vec<Run>>;

fn parts_of(function: &Function, inst: &Inst, span: Span, index: usize) -> Vec<Part> {
    let part =
        |(start, value)| Part { start, end: start + function.size_of(&[value]), value, index };
    function.lay_out(span.start, &inst.results).into_iter().map(part).collect()
}

/// The first load from a row of constant memory also fetches what the blocks below it want of it.
pub(super) fn merge_constant_rows(function: &mut Function, cfg: &Cfg, memory: &Memory) {
    let dominators = Dominators::new(cfg);
    let mut plan = Plan::new();
    let mut last_runs = FxHashMap::<(Base, i64), (Block, usize)>::default();
    for &block in &dominators.preorder {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            let Effect::Load(span) = memory.effect(function, inst) else { continue };
            if !span.base.is_constant() || !is_in_words(function, inst, span) {
                continue;
            }
            let parts = parts_of(function, inst, span, index);
            if parts.iter().any(|part| part.start.rem_euclid(ROW) + part.end - part.start > ROW) {
                continue;
            }
            for part in parts {
                let row = (span.base, part.start.div_euclid(ROW));
                match last_runs.get(&row) {
                    Some(&(home, run)) if dominators.dominates(home, block) => {
                        plan[home][run].parts.push(part);
                    }
                    _ => {
                        last_runs.insert(row, (block, plan[block].len()));
                        plan[block].push(Run { index, parts: vec![part] });
                    }
                }
            }
        }
    }
    carry_out(function, plan);
}

/// The loads from one base that could all stand where the first of them does.
struct Group {
    base: Base,
    parts: Vec<Part>,
    /// What has been stored at the same base since then.
    stored: Vec<Span>,
}

pub(super) fn merge_neighbours(function: &mut Function, cfg: &Cfg, memory: &Memory) {
    let mut plan = Plan::new();
    for &block in &cfg.order {
        let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            match memory.effect(function, inst) {
                Effect::Load(span) if is_in_words(function, inst, span) => {
                    closed.extend(open.extract_if(.., |group| {
                        group.base == span.base && group.stored.iter().any(|s| s.overlaps(span))
                    }));
                    let (base, parts) = (span.base, parts_of(function, inst, span, index));
                    match open.iter_mut().find(|group| group.base == base) {
                        Some(group) => group.parts.extend(parts),
                        None => open.push(Group { base, parts, stored: Vec::new() }),
                    }
                    closed.extend(open.drain(..open.len().saturating_sub(WINDOW)));
                }
                Effect::Store(span) => closed.extend(open.extract_if(.., |group| {
                    if group.base != span.base {
                        return group.base.may_alias(span.base);
                    }
                    group.stored.push(span);
                    group.stored.len() > WINDOW
                })),
                Effect::Barrier => closed.extend(open.extract_if(.., |g| !g.base.is_constant())),
                Effect::Load(_) | Effect::None => {}
            }
        }
        plan[block] = closed.into_iter().chain(open).flat_map(|group| split(group.parts)).collect();
    }
    carry_out(function, plan);
}

/// Cuts at each gap that one access per lane cannot read across.
fn split(mut parts: Vec<Part>) -> Vec<Run> {
    parts.sort_by_key(|part| part.start);
    let lines = |bytes: i64| (bytes + LINE - 1) / LINE;
    let mut runs: Vec<Run> = Vec::new();
    let mut end = 0;
    for part in parts {
        let reaches = |run: &&mut Run| {
            let start = run.parts[0].start;
            part.start <= end || lines(part.end - start) == lines(end - start)
        };
        if let Some(run) = runs.last_mut().filter(reaches) {
            run.index = run.index.min(part.index);
            run.parts.push(part);
            end = end.max(part.end);
        } else {
            runs.push(Run { index: part.index, parts: vec![part] });
            end = part.end;
        }
    }
    runs
}

fn carry_out(function: &mut Function, mut plan: Plan) {
    let mut replaced = EntitySet::new();
    for part in plan.values().flatten().flat_map(|run| &run.parts) {
        replaced.insert(part.value);
    }
    let mut aliases = Aliases::default();
    for block in function.blocks.keys() {
        plan[block].sort_by_key(|run| run.index);
        let mut runs = plan[block].iter_mut().peekable();
        let mut builder = Builder::new(function, block);
        for (index, inst) in builder.take_insts().into_iter().enumerate() {
            builder.line = inst.line;
            while let Some(run) = runs.next_if(|run| run.index == index) {
                load(&mut builder, inst.args[0], &mut run.parts, &mut aliases);
            }
            if !inst.results.first().is_some_and(|&result| replaced.contains(result)) {
                builder.push(inst);
            }
        }
    }
    aliases.apply(function);
}

fn load(builder: &mut Builder, address: Value, parts: &mut [Part], aliases: &mut Aliases) {
    parts.sort_by_key(|part| (part.start, -part.end));
    let start = parts[0].start;
    let (mut types, mut end) = (Vec::new(), start);
    for part in &*parts {
        while end < part.end {
            let ty = if end == part.start { builder.type_of(part.value) } else { Type::B32 };
            types.push(ty);
            end += if ty == Type::B64 { 2 * WORD } else { WORD };
        }
    }
    let access = Access { offset: start as i32, volatile: false };
    let results = builder.inst(Op::Load(access), &[address], &types);
    let pieces = builder.function.lay_out(start, &results);
    for part in parts {
        aliases.set(part.value, builder.extract(&pieces, part.start, builder.type_of(part.value)));
    }
}
