//! Builds a function again, down its dominator tree, from folded and shared expressions.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::expressions::Expressions;
use crate::analysis::{Cfg, Dominators, Regions};
use crate::ir::{
    Access, Block, BlockData, Edge, Function, Inst, Op, Region, Terminator, Type, Value, Values,
};

/// Tells whether a branch or a parameter went, after which another round may find more.
pub(super) fn rewrite(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut rewriter = Rewriter {
        cfg: &cfg,
        dominators: &dominators,
        regions: Regions::new(function),
        expressions: Expressions::new(&dominators, &function.slots, function.values.len()),
        renamed: SecondaryMap::with_capacity(function.values.len()),
        old_types: std::mem::take(&mut function.values),
        blocks: function.blocks.keys().map(|_| BlockData::default()).collect(),
        visited: EntitySet::new(),
        live: EntitySet::new(),
        incoming: SecondaryMap::new(),
        decided: SecondaryMap::new(),
        changed: false,
    };
    for &block in &dominators.preorder {
        rewriter.block(block, std::mem::take(&mut function.blocks[block]));
        rewriter.visited.insert(block);
    }
    let (types, leaves) = rewriter.expressions.finish();
    function.values = types;
    function.blocks = rewriter.blocks;
    function.blocks[Block::ENTRY].insts.splice(..0, leaves);
    rewriter.changed
}

struct Rewriter<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// This and the next two are about the old values; all else is about the new.
    regions: Regions,
    old_types: PrimaryMap<Value, Type>,
    renamed: SecondaryMap<Value, PackedOption<Value>>,
    expressions: Expressions<'a>,
    blocks: PrimaryMap<Block, BlockData>,
    visited: EntitySet<Block>,
    live: EntitySet<Block>,
    /// The edges so far that can still be taken, each by its source and its index there.
    incoming: SecondaryMap<Block, SmallVec<[(Block, usize); 2]>>,
    /// The constant that a condition equals in the blocks that a branch target dominates.
    decided: SecondaryMap<Value, Option<(Block, Value)>>,
    changed: bool,
}

impl Rewriter<'_> {
    fn block(&mut self, block: Block, mut data: BlockData) {
        let sources = self.cfg.predecessors(block).iter().copied();
        let mut unvisited = sources.filter(|&source| !self.visited.contains(source)).peekable();
        let has_all_edges = unvisited.peek().is_none();
        let may_be_entered = !self.incoming[block].is_empty()
            || unvisited.any(|source| !self.dominators.dominates(block, source));
        if let Some(parent) = self.dominators.parent(block)
            && !(may_be_entered && self.live.contains(parent))
        {
            return;
        }
        self.live.insert(block);
        self.expressions.block = block;
        for (index, param) in data.params.iter_mut().enumerate() {
            let old = *param;
            self.define(param);
            if has_all_edges && let Some(arg) = self.sole_argument(block, index) {
                self.renamed[old] = arg.into();
                self.changed = true;
            }
        }
        if has_all_edges {
            self.note_condition(block);
        }

        if let Some(last) = data.insts.iter().position(|inst| inst.op == Op::Leave) {
            data.insts.truncate(last + 1);
            self.changed |= std::mem::take(&mut data.end) != Terminator::Unreachable;
        }
        data.insts.into_iter().for_each(|inst| self.inst(inst));
        data.end = self.terminator(data.end);
        data.insts = std::mem::take(&mut self.expressions.insts);
        for (index, target) in data.end.targets().enumerate() {
            self.incoming[target].push((block, index));
        }
        self.blocks[block] = data;
    }

    /// Replaces an old value by a new one of which nothing is known.
    fn define(&mut self, value: &mut Value) {
        let new = self.expressions.opaque(self.old_types[*value]);
        self.renamed[std::mem::replace(value, new)] = new.into();
    }

    fn rename(&self, value: &mut Value) {
        *value = self.renamed[*value].expect("a definition dominates its uses");
        if let Some((scope, constant)) = self.decided[*value]
            && self.dominators.dominates(scope, self.expressions.block)
        {
            *value = constant;
        }
    }

    fn sole_argument(&self, block: Block, param: usize) -> Option<Value> {
        let mut args = (self.incoming[block].iter())
            .map(|&(source, index)| self.blocks[source].end.edges()[index].args[param]);
        args.next().filter(|&first| args.all(|arg| arg == first))
    }

    fn note_condition(&mut self, block: Block) {
        if let [(source, index)] = self.incoming[block][..]
            && let Terminator::Branch(condition, _) = self.blocks[source].end
        {
            let constant = self.expressions.constant(Type::B1, (index == 0).into());
            self.decided[condition] = Some((block, constant));
        }
    }

    fn inst(&mut self, mut inst: Inst) {
        let region = inst.args.first().and_then(|&address| self.regions.of(address));
        inst.args.iter_mut().for_each(|arg| self.rename(arg));
        self.expressions.line = inst.line;
        if inst.op.is_pure() {
            let ty = self.old_types[inst.results[0]];
            self.renamed[inst.results[0]] = self.expressions.make(inst.op, &inst.args, ty).into();
            return;
        }
        if let Op::Load(access) | Op::Store(access) = &mut inst.op
            && let Some((base, added)) = self.expressions.offset_of(inst.args[0])
            && let Ok(offset) = i32::try_from((added as i64).wrapping_add(access.offset.into()))
        {
            (inst.args[0], access.offset) = (base, offset);
        }
        let old_results: Values = inst.results.clone();
        inst.results.iter_mut().for_each(|result| self.define(result));
        if let Op::Load(Access { mut offset, volatile: false }) = inst.op
            && region == Some(Region::Constant)
        {
            for (old, &new) in old_results.into_iter().zip(&inst.results) {
                self.renamed[old] = self.expressions.share_load(inst.args[0], offset, new).into();
                offset = offset.wrapping_add(self.old_types[old].bytes() as i32);
            }
        }
        self.expressions.insts.push(inst);
    }

    fn terminator(&mut self, mut end: Terminator) -> Terminator {
        end.uses_mut().for_each(|value| self.rename(value));
        let Terminator::Branch(mut condition, [mut first, mut second]) = end else { return end };
        if let Some(negated) = self.expressions.negation_of(condition) {
            (condition, first, second) = (negated, second, first);
        }
        let edge = match self.expressions.bits(condition) {
            Some(0) => second,
            Some(_) => first,
            None if first.target == second.target => {
                let args = first.args.into_iter().zip(second.args);
                let args = args.map(|(a, b)| self.expressions.select(condition, a, b)).collect();
                Edge { target: first.target, args }
            }
            None => return Terminator::Branch(condition, [first, second]),
        };
        self.changed = true;
        Terminator::Jump(edge)
    }
}
