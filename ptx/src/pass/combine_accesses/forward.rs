//! Replaces a load by the values that the memory is known to hold.

use cranelift_entity::SecondaryMap;

use super::memory::{Effect, Memory, Span, WINDOW};
use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Function, Inst, Value};
use crate::pass::edit::Aliases;

/// What to do with a store of what the memory holds already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnchangedStores {
    Keep,
    Drop,
}

#[derive(Clone, Copy)]
struct Fact {
    /// Rises in the order in which facts are learnt, and so within each list of them.
    number: usize,
    span: Span,
    value: Value,
}

#[derive(Default)]
struct Forwarder {
    facts: Vec<Fact>,
    learnt: usize,
    aliases: Aliases,
}

pub(super) fn forward(
    function: &mut Function,
    cfg: &Cfg,
    memory: &Memory,
    unchanged: UnchangedStores,
) {
    let mut forwarder = Forwarder::default();
    // What is known on all edges to a block so far. Nothing is known at the header of a loop.
    let mut inherited = SecondaryMap::<Block, Option<Vec<Fact>>>::new();
    for &block in &cfg.order {
        forwarder.facts = inherited[block].take().unwrap_or_default();
        let mut builder = Builder::new(function, block);
        for mut inst in builder.take_insts() {
            inst.args.iter_mut().for_each(|arg| *arg = forwarder.aliases.resolve(*arg));
            let is_needed = match memory.effect(builder.function, &inst) {
                Effect::None => true,
                Effect::Load(span) => forwarder.load(&mut builder, &inst, span),
                Effect::Store(span) => {
                    forwarder.store(builder.function, &inst, span)
                        || unchanged == UnchangedStores::Keep
                }
                Effect::Barrier => {
                    forwarder.facts.retain(|fact| fact.span.base.is_constant());
                    true
                }
            };
            if is_needed {
                builder.push(inst);
            }
        }
        let facts = &forwarder.facts;
        for target in function.blocks[block].end.targets().filter(|&to| !cfg.is_header(to)) {
            let holds_here = |fact: &Fact| facts.binary_search_by_key(&fact.number, |f| f.number);
            match &mut inherited[target] {
                Some(common) => common.retain(|fact| holds_here(fact).is_ok()),
                first => *first = Some(facts.clone()),
            }
        }
    }
    forwarder.aliases.apply(function);
}

/// The bytes of each value of an access.
fn parts(function: &Function, inst: &Inst, span: Span) -> Vec<(Span, Value)> {
    let part =
        |(start, value)| (Span { start, end: start + function.size_of(&[value]), ..span }, value);
    function.lay_out(span.start, inst.accessed()).into_iter().map(part).collect()
}

impl Forwarder {
    /// Tells whether any result must still be loaded.
    fn load(&mut self, builder: &mut Builder, inst: &Inst, span: Span) -> bool {
        builder.line = inst.line;
        let mut unknown = Vec::new();
        for (part, result) in parts(builder.function, inst, span) {
            match self.contents(part) {
                Some(pieces) => {
                    let value = builder.extract(&pieces, part.start, builder.type_of(result));
                    self.aliases.set(result, value);
                }
                None => unknown.push((part, result)),
            }
        }
        self.learn(&unknown);
        !unknown.is_empty()
    }

    /// Tells whether the store may change anything.
    fn store(&mut self, function: &Function, inst: &Inst, span: Span) -> bool {
        let mut changed = parts(function, inst, span);
        changed.retain(|&part| !self.facts.iter().any(|fact| (fact.span, fact.value) == part));
        for &(part, _) in &changed {
            self.facts.retain(|fact| !fact.span.may_alias(part));
        }
        self.learn(&changed);
        !changed.is_empty()
    }

    fn learn(&mut self, parts: &[(Span, Value)]) {
        for &(span, value) in parts {
            self.facts.push(Fact { number: self.learnt, span, value });
            self.learnt += 1;
        }
        self.facts.drain(..self.facts.len().saturating_sub(WINDOW));
    }

    /// Known values that cover the span without overlapping each other.
    fn contents(&self, span: Span) -> Option<Vec<(i64, Value)>> {
        let (mut pieces, mut covered) = (Vec::new(), span.start);
        while covered < span.end {
            let continues = |known: Span| {
                span.base.can_reuse(known.base)
                    && (known.start == covered || pieces.is_empty() && known.start < covered)
                    && known.end > covered
            };
            let fact = self.facts.iter().rev().find(|fact| continues(fact.span))?;
            pieces.push((fact.span.start, fact.value));
            covered = fact.span.end;
        }
        Some(pieces)
    }
}
