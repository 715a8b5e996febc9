//! Joins the stores of a block into wider ones, each of which stands where the last of its parts
//! stood. A word that is overwritten before anything can read it is not stored.

use std::collections::BTreeMap;

use super::memory::{Base, Effect, Memory, Span, WINDOW, WORD, is_in_words};
use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Function, Type, Value};

#[derive(Clone, Copy)]
struct Word {
    offset: i64,
    /// The stored value of which the word is a part, with its offset.
    piece: (i64, Value),
    /// The index of the store in its block.
    index: usize,
}

/// The stores to one base that nothing can have seen yet.
struct Group {
    base: Base,
    words: BTreeMap<i64, Word>,
}

impl Group {
    fn may_alias(&self, span: Span) -> bool {
        if self.base == span.base {
            self.words.range(span.start - (WORD - 1)..span.end).next().is_some()
        } else {
            self.base.may_alias(span.base)
        }
    }
}

pub(super) fn merge_neighbours(function: &mut Function, cfg: &Cfg, memory: &Memory) {
    for &block in &cfg.order {
        let mut runs = plan(function, block, memory);
        let mut builder = Builder::new(function, block);
        for (index, inst) in builder.take_insts().into_iter().enumerate() {
            builder.line = inst.line;
            match runs.remove(&index) {
                Some(runs) => runs.iter().for_each(|run| store(&mut builder, inst.args[0], run)),
                None => builder.push(inst),
            }
        }
    }
}

/// The runs of words that replace each store, by its index.
fn plan(function: &Function, block: Block, memory: &Memory) -> BTreeMap<usize, Vec<Vec<Word>>> {
    let mut runs = BTreeMap::new();
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for (index, inst) in function.blocks[block].insts.iter().enumerate() {
        match memory.effect(function, inst) {
            Effect::Store(span) if is_in_words(function, inst, span) => {
                let base = span.base;
                let mut group = (open.extract_if(.., |group| group.base == base).next())
                    .unwrap_or(Group { base, words: BTreeMap::new() });
                closed.extend(open.extract_if(.., |group| group.may_alias(span)));
                closed.extend(open.drain(..open.len().saturating_sub(WINDOW)));
                for piece @ (start, value) in function.lay_out(span.start, inst.accessed()) {
                    for offset in (start..start + function.size_of(&[value])).step_by(WORD as usize)
                    {
                        group.words.insert(offset, Word { offset, piece, index });
                    }
                }
                open.push(group);
                runs.insert(index, Vec::new());
            }
            Effect::Load(span) | Effect::Store(span) => {
                closed.extend(open.extract_if(.., |group| group.may_alias(span)));
            }
            Effect::Barrier => closed.append(&mut open),
            Effect::None => {}
        }
    }
    for group in closed.into_iter().chain(open) {
        let words: Vec<Word> = group.words.into_values().collect();
        for run in words.chunk_by(|a, b| a.offset + WORD == b.offset) {
            let last = run.iter().fold(0, |last, word| word.index.max(last));
            runs.entry(last).or_default().push(run.to_vec());
        }
    }
    runs
}

fn store(builder: &mut Builder, address: Value, run: &[Word]) {
    let values: Vec<Value> = (run.chunk_by(|a, b| a.piece == b.piece))
        .map(|words| {
            let ty = if words.len() == 2 { Type::B64 } else { Type::B32 };
            builder.extract(&[words[0].piece], words[0].offset, ty)
        })
        .collect();
    builder.store(address, run[0].offset as i32, &values);
}
