//! Keeps the words of an area in values for as long as a stage runs.
//!
//! They are read once where the stage starts and written once where it ends, in place of field by
//! field all over the function. Only the thread itself uses the area, so it is safe to read words
//! that it may not need, and to write back words that it has not changed.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use shaders::abi::stage;

use super::areas::Area;
use super::rewrite::rewrite;
use crate::analysis::{Cfg, Regions};
use crate::ir::{Block, Builder, Function, Inst, Op, Region, SlotData, Type, Value};

/// A bit for each word of an area. A larger area stays in memory.
type Words = u128;
const WORD: i64 = 4;
/// Words that lie within this many of each other are written back by one store.
const LINE_WORDS: u32 = 16;

/// `scratch` is the offset from which an area is dead once the function has ended. The function's
/// blocks end at their suspensions. Leaves a slot, which `promote_slots` turns into values.
pub fn keep_words(function: &mut Function, area: Area, scratch: Option<usize>) {
    let Some(plan) = Plan::new(function, area, scratch) else { return };
    let size = (Words::BITS - plan.used.leading_zeros()) * WORD as u32;
    let mirror = Area::Slot(function.slots.push(SlotData { size, align: 16 }));
    let dirty_at_end = plan.dirty_at_ends(function);
    let constants = function.constants();
    // A store to a header is made at once: there are few, and most are conditional.
    rewrite(function, |builder, inst| {
        let dirty = dirty_at_end[builder.block];
        match inst.op {
            Op::Suspend => copy(builder, filled(dirty), mirror, area),
            // After an exception nothing reads the payload.
            Op::Leave
                if area == Area::Payload
                    && constants[inst.args[0]] != Some(stage::RAISE.into()) =>
            {
                copy(builder, filled(dirty), mirror, area);
            }
            _ => {}
        }
        let words = plan.words(builder.function, inst)?;
        if matches!(inst.op, Op::Store(_)) && words & plan.deferred != words {
            builder.inst(inst.op.clone(), &inst.args, &[]);
        }
        inst.args[0] = mirror.symbol(builder);
        None
    });

    let suspending = function.blocks.values().filter(|block| ends_with_suspension(&block.insts));
    let resuming: Vec<Block> = suspending.flat_map(|block| block.end.targets()).collect();
    let starting = (!matches!(area, Area::Slot(_))).then_some(Block::ENTRY);
    for block in resuming.into_iter().chain(starting) {
        let builder = &mut Builder::new(function, block);
        let body = builder.take_insts();
        copy(builder, plan.used, area, mirror);
        body.into_iter().for_each(|inst| builder.push(inst));
    }
}

fn ends_with_suspension(insts: &[Inst]) -> bool {
    insts.last().is_some_and(|inst| inst.op == Op::Suspend)
}

fn indices(words: Words) -> impl Iterator<Item = u32> {
    (0..Words::BITS).filter(move |index| words >> index & 1 != 0)
}

fn range(start: u32, end: u32) -> Words {
    Words::MAX >> (Words::BITS - (end - start)) << start
}

/// With the gaps closed between words that one store can cover.
fn filled(mut rest: Words) -> Words {
    let mut words = 0;
    while rest != 0 {
        let start = rest.trailing_zeros();
        let line = rest & range(start, Words::BITS.min(start + LINE_WORDS));
        words |= range(start, Words::BITS - line.leading_zeros());
        rest &= !line;
    }
    words
}

/// Word by word: unused ones then disappear, and `combine_accesses` joins the rest.
fn copy(builder: &mut Builder, words: Words, from: Area, to: Area) {
    if words == 0 {
        return;
    }
    let [from, to] = [from, to].map(|area| area.address(builder, area.region()));
    for offset in indices(words).map(|index| index as i32 * WORD as i32) {
        let word = builder.load(Type::B32, from, offset);
        builder.store(to, offset, &[word]);
    }
}

struct Plan {
    /// The values that are the area's address.
    addresses: FxHashSet<Value>,
    /// From the first word that is accessed to the last.
    used: Words,
    /// The words whose stores wait for the end of the stage.
    deferred: Words,
}

impl Plan {
    /// `None` if there is nothing to keep, or if the area may be reached in other ways too.
    fn new(function: &Function, area: Area, scratch: Option<usize>) -> Option<Self> {
        let (symbol, regions) = (area.op(), Regions::new(function));
        let mut plan = Plan { addresses: FxHashSet::default(), used: 0, deferred: 0 };
        let mut other_areas = FxHashSet::<Value>::default();
        let (mut may_be_read, mut may_be_written) = (false, false);
        for inst in Cfg::new(function).order.iter().flat_map(|&block| &function.blocks[block].insts)
        {
            match inst.op {
                _ if inst.op == symbol => plan.addresses.extend(&inst.results),
                Op::Address(_) | Op::SlotAddress(_) => other_areas.extend(&inst.results),
                Op::Within(_) if plan.addresses.contains(&inst.args[0]) => {
                    plan.addresses.extend(&inst.results);
                }
                Op::Within(_) if other_areas.contains(&inst.args[0]) => {
                    other_areas.extend(&inst.results)
                }
                Op::Load(access) | Op::Store(access) if plan.addresses.contains(&inst.args[0]) => {
                    // Attributes lie below their trace, and are not kept.
                    let end = i64::from(access.offset) + function.size_of(inst.accessed());
                    if end > 0 {
                        plan.used |= plan.words(function, inst).filter(|_| !access.volatile)?;
                    }
                }
                Op::Load(_) | Op::Store(_) | Op::Atomic(_) => {
                    let address = inst.args[0];
                    if !other_areas.contains(&address)
                        && regions.of(address).is_none_or(|region| region == area.region())
                    {
                        may_be_read |= !matches!(inst.op, Op::Store(_));
                        may_be_written |= !matches!(inst.op, Op::Load(_));
                    }
                }
                _ => {}
            }
        }
        // Programs can read headers and records through pointers, but never write them.
        let is_programs_own = matches!(area.region(), Region::Payload | Region::Local);
        if plan.used == 0 || is_programs_own && may_be_written {
            return None;
        }
        plan.used = range(plan.used.trailing_zeros(), Words::BITS - plan.used.leading_zeros());
        let deferred_from = if is_programs_own { Some(0) } else { scratch };
        if let Some(start) = deferred_from.filter(|_| !may_be_read) {
            plan.deferred = Words::MAX << (start as i64 / WORD);
        }
        Some(plan)
    }

    /// The words that an instruction accesses, if it is one that is redirected.
    fn words(&self, function: &Function, inst: &Inst) -> Option<Words> {
        let access = inst.op.access().filter(|_| self.addresses.contains(&inst.args[0]))?;
        let start = u32::try_from(access.offset).ok()?;
        let end = (i64::from(start) + function.size_of(inst.accessed()) + WORD - 1) / WORD;
        (end <= Words::BITS.into()).then(|| range(start / WORD as u32, end as u32))
    }

    /// The words that may have a deferred store pending at the end of each block.
    fn dirty_at_ends(&self, function: &Function) -> SecondaryMap<Block, Words> {
        let mut dirty = SecondaryMap::new();
        for (block, data) in &function.blocks {
            let stores = data.insts.iter().filter(|inst| matches!(inst.op, Op::Store(_)));
            let words = stores.filter_map(|inst| self.words(function, inst));
            dirty[block] = words.fold(0, |all, words| all | words) & self.deferred;
        }
        let mut changed: Vec<Block> = function.blocks.keys().collect();
        while let Some(block) = changed.pop() {
            let data = &function.blocks[block];
            let passed_on = if ends_with_suspension(&data.insts) { 0 } else { dirty[block] };
            for target in data.end.targets() {
                if passed_on & !dirty[target] != 0 {
                    dirty[target] |= passed_on;
                    changed.push(target);
                }
            }
        }
        dirty
    }
}
