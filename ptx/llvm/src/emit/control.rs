//! Turns branches into masks.
//!
//! Blocks are written in the order of the dominator tree, each once. The lanes that take an edge
//! wait, with the edge's arguments, until its target's turn comes. A block and all that it
//! dominates are jumped over when no lane waits for it, and a loop repeats while any lane does.

use std::collections::{BTreeMap, BTreeSet};

use ptx::ir::{Binary, Block, Edge, Op, Terminator, Value};

use super::Emitter;
use super::schedule::Schedule;
use super::writer::{Gap, Label, Operand, Shape, line, value};

/// A block of only arithmetic, up to this long, costs less than a jump over it.
const UNGUARDED_LENGTH: usize = 10;

/// Compilers branch around wide divisions, which take the lanes one by one.
fn divides(op: &Op) -> bool {
    use Binary::{DivSigned, DivUnsigned, RemSigned, RemUnsigned};
    matches!(op, Op::Binary(DivSigned | DivUnsigned | RemSigned | RemUnsigned))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Destination {
    Block(Block),
    Return,
}

#[derive(Clone)]
struct Waiting {
    mask: Operand,
    /// For a block's uniform parameters; the others are in variables.
    args: Vec<Operand>,
    /// They came by one branch on this uniform condition: all of `mask` waits, or no lane does.
    only_if: Option<Operand>,
}

/// A stretch of code that at least one lane enters. Those lanes are all in `waiting`.
struct Scope {
    mask: Operand,
    waiting: BTreeMap<Destination, Waiting>,
}

enum Step {
    Enter(Block),
    CloseGuard { from: Label, end: Label },
    CloseLoop,
}

struct OpenLoop {
    header: Block,
    from: Label,
    top: Label,
    phis: Gap,
    carried: Vec<Carried>,
    /// The variables that it sets.
    assigned: BTreeSet<Value>,
}

/// What waits at the top of a loop: for its header, or for one of its exits.
struct Carried {
    destination: Destination,
    initial: Waiting,
    current: Waiting,
}

struct Walk<'a, 'b> {
    emitter: &'a mut Emitter<'b>,
    schedule: Schedule,
    steps: Vec<Step>,
    scope: Scope,
    outer_scopes: Vec<Scope>,
    loops: Vec<OpenLoop>,
}

impl Emitter<'_> {
    /// Gives the results.
    pub(super) fn body(&mut self, mask: Operand, args: &[Operand]) -> Vec<Operand> {
        let mut start = Waiting { mask, args: Vec::new(), only_if: None };
        for (&param, &arg) in self.function.params().iter().zip(args) {
            self.operands[param] = Some(arg);
            if let Some(variable) = self.variables.of(param) {
                let place = self.place(variable);
                line!(self.w, "store {arg:#}, ptr {place}");
            }
            start.args.extend((!arg.shape.varying).then_some(arg));
        }
        let mut walk = Walk {
            schedule: Schedule::new(self.function),
            emitter: self,
            steps: vec![Step::Enter(Block::ENTRY)],
            scope: Scope { mask, waiting: [(Destination::Block(Block::ENTRY), start)].into() },
            outer_scopes: Vec::new(),
            loops: Vec::new(),
        };
        while let Some(step) = walk.steps.pop() {
            match step {
                Step::Enter(block) => walk.enter(block),
                Step::CloseGuard { from, end } => walk.close_guard(from, end),
                Step::CloseLoop => walk.close_loop(),
            }
        }
        walk.scope.waiting.remove(&Destination::Return).map_or(Vec::new(), |waiting| waiting.args)
    }
}

impl Walk<'_, '_> {
    fn enter(&mut self, block: Block) {
        let Some(mut waiting) = self.scope.waiting.remove(&Destination::Block(block)) else {
            return;
        };
        let data = &self.emitter.function.blocks[block];
        let is_header = self.schedule.is_header(block);
        let is_trivial = !is_header
            && self.schedule.inside[block].is_empty()
            && data.insts.iter().all(|inst| inst.op.is_pure() && !divides(&inst.op))
            && data.insts.iter().filter(|inst| !matches!(inst.op, Op::Const(_))).count()
                <= UNGUARDED_LENGTH;
        if self.scope.waiting.is_empty() {
            waiting.mask = self.scope.mask;
        } else if is_trivial {
            waiting.mask = self.mask_of(&waiting);
        } else {
            self.open_guard(&waiting);
        }
        waiting.only_if = None;
        if is_header {
            waiting = self.open_loop(block, waiting);
        }

        for (param, &arg) in self.uniform_params(block).into_iter().zip(&waiting.args) {
            self.emitter.operands[param] = Some(arg);
        }
        self.emitter.read_variables(block);
        self.emitter.addresses.start_block();
        for inst in &data.insts {
            self.emitter.inst(inst, waiting.mask);
            for &result in &inst.results {
                self.assign(result, result, waiting.mask, None);
            }
        }
        self.leave(&data.end, waiting.mask);
        self.steps.extend(self.schedule.inside[block].iter().rev().map(|&next| Step::Enter(next)));
    }

    fn leave(&mut self, end: &Terminator, mask: Operand) {
        match end {
            Terminator::Jump(edge) => self.take(edge, mask, None, None),
            Terminator::Branch(condition, edges) => {
                let condition = self.emitter.operand(*condition);
                let opposite = self.emitter.w.binary_constant("xor", condition, 1);
                let undecided = [Some(edges[1].target), None];
                for ((edge, condition), other) in
                    edges.iter().zip([condition, opposite]).zip(undecided)
                {
                    if condition.shape.varying || mask != self.scope.mask {
                        let condition = self.emitter.w.splat(condition);
                        let mask = self.emitter.w.binary("and", mask, condition);
                        self.take(edge, mask, None, other);
                    } else {
                        self.take(edge, mask, Some(condition), other);
                    }
                }
            }
            Terminator::Return(results) => {
                let args = results.iter().map(|&value| self.emitter.widened(value, true)).collect();
                self.wait(Destination::Return, Waiting { mask, args, only_if: None });
            }
            Terminator::Unreachable => unreachable!("every stage returns"),
        }
    }

    fn uniform_params(&self, block: Block) -> Vec<Value> {
        let params = self.emitter.function.blocks[block].params.iter().copied();
        params.filter(|&param| !self.emitter.shape(param).varying).collect()
    }

    /// `other` is where the rest of the block's lanes are about to go.
    fn take(&mut self, edge: &Edge, mask: Operand, only_if: Option<Operand>, other: Option<Block>) {
        let mut waiting = Waiting { mask, args: Vec::new(), only_if };
        let lanes = self.mask_of(&waiting);
        for (&param, &arg) in
            self.emitter.function.blocks[edge.target].params.iter().zip(&edge.args)
        {
            match self.emitter.variables.of(param) {
                None => waiting.args.push(self.emitter.operand(arg)),
                variable if variable == self.emitter.variables.of(arg) => {}
                Some(_) => self.assign(param, arg, lanes, other),
            }
        }
        self.wait(Destination::Block(edge.target), waiting);
    }

    /// Sets the variable of `target`, if it has one.
    fn assign(&mut self, target: Value, source: Value, mask: Operand, other: Option<Block>) {
        let Some(variable) = self.emitter.variables.of(target) else { return };
        let mut new = self.emitter.widened(source, true);
        if self.is_held(variable, other) {
            let old = self.emitter.read(variable);
            new = self.emitter.w.select(mask, new, old);
        }
        let place = self.emitter.place(variable);
        line!(self.emitter.w, "store {new:#}, ptr {place}");
        if let Some(innermost) = self.loops.last_mut() {
            innermost.assigned.insert(variable);
        }
    }

    /// Whether lanes that are not running may have something in the variable.
    fn is_held(&self, variable: Value, other: Option<Block>) -> bool {
        let scopes = self.outer_scopes.iter().chain([&self.scope]);
        let waiting = scopes.flat_map(|scope| scope.waiting.keys()).filter_map(|to| match to {
            Destination::Block(block) => Some(*block),
            Destination::Return => None,
        });
        let exits = self.loops.iter().flat_map(|open| &self.schedule.exits[open.header]).copied();
        waiting
            .chain(exits)
            .chain(other)
            .any(|block| self.emitter.variables.is_live_at(variable, block))
    }

    fn mask_of(&mut self, waiting: &Waiting) -> Operand {
        let w = &mut self.emitter.w;
        let none = w.constant(Shape::MASK, 0);
        waiting.only_if.map_or(waiting.mask, |condition| w.select(condition, waiting.mask, none))
    }

    fn any(&mut self, waiting: &Waiting) -> Operand {
        waiting.only_if.unwrap_or_else(|| self.emitter.w.any(waiting.mask))
    }

    fn wait(&mut self, destination: Destination, new: Waiting) {
        let merged = match self.scope.waiting.remove(&destination) {
            Some(old) => self.merge(&old, &new),
            None => new,
        };
        self.scope.waiting.insert(destination, merged);
    }

    fn merge(&mut self, old: &Waiting, new: &Waiting) -> Waiting {
        let (old_mask, new_mask) = (self.mask_of(old), self.mask_of(new));
        // Lanes that meet with a uniform argument have all come the same way.
        let came = new.args.iter().any(|arg| !arg.shape.varying).then(|| self.any(new));
        let w = &mut self.emitter.w;
        let args = (old.args.iter().zip(&new.args))
            .map(|(&old, &new)| {
                w.select(came.filter(|_| !new.shape.varying).unwrap_or(new_mask), new, old)
            })
            .collect();
        Waiting { mask: w.binary("or", old_mask, new_mask), args, only_if: None }
    }

    fn open_scope(&mut self, mask: Operand) {
        let scope = Scope { mask, waiting: BTreeMap::new() };
        self.outer_scopes.push(std::mem::replace(&mut self.scope, scope));
    }

    fn close_scope(&mut self) -> BTreeMap<Destination, Waiting> {
        let outer = self.outer_scopes.pop().expect("each scope is closed once");
        std::mem::replace(&mut self.scope, outer).waiting
    }

    fn open_guard(&mut self, waiting: &Waiting) {
        let any = self.any(waiting);
        let w = &mut self.emitter.w;
        let (from, body, end) = (w.label, w.new_label(), w.new_label());
        line!(w, "br {any:#}, label {body}, label {end}");
        w.start(body);
        self.open_scope(waiting.mask);
        self.steps.push(Step::CloseGuard { from, end });
    }

    fn close_guard(&mut self, from: Label, end: Label) {
        let mut inner = self.close_scope();
        for waiting in inner.values_mut() {
            waiting.mask = self.mask_of(waiting);
            waiting.only_if = None;
        }
        let w = &mut self.emitter.w;
        let last = w.label;
        line!(w, "br label {end}");
        w.start(end);
        for waiting in inner.values_mut() {
            let mask = waiting.mask;
            let ty = mask.llvm_type();
            waiting.mask =
                value!(w, mask.shape, "phi {ty} [{mask}, {last}], [zeroinitializer, {from}]");
            for arg in waiting.args.iter_mut().filter(|arg| arg.as_constant().is_none()) {
                let ty = arg.llvm_type();
                *arg = value!(w, arg.shape, "phi {ty} [{arg}, {last}], [undef, {from}]");
            }
        }
        for (destination, waiting) in inner {
            self.wait(destination, waiting);
        }
    }

    /// Gives what waits for the header in the current round.
    fn open_loop(&mut self, header: Block, entering: Waiting) -> Waiting {
        self.steps.extend(self.schedule.after[header].iter().rev().map(|&next| Step::Enter(next)));
        let exits = self.schedule.exits[header].iter().map(|&exit| {
            let (emitter, params) = (&self.emitter, self.uniform_params(exit).into_iter());
            let args = params.map(|param| emitter.w.undefined(emitter.shape(param))).collect();
            (exit, Waiting { mask: emitter.w.constant(Shape::MASK, 0), args, only_if: None })
        });
        let initial: Vec<_> = [(header, entering)].into_iter().chain(exits).collect();

        let w = &mut self.emitter.w;
        let (from, top) = (w.label, w.new_label());
        line!(w, "br label {top}");
        w.start(top);
        let phis = w.gap();
        let mut phi = |like: &Operand| {
            let name = w.fresh();
            w.named(like.shape, name)
        };
        let carried: Vec<Carried> = (initial.into_iter())
            .map(|(block, initial)| {
                let (mask, args) =
                    (phi(&initial.mask), initial.args.iter().map(&mut phi).collect());
                let current = Waiting { mask, args, only_if: None };
                Carried { destination: Destination::Block(block), initial, current }
            })
            .collect();
        let current = carried[0].current.clone();
        self.open_scope(current.mask);
        self.steps.push(Step::CloseLoop);
        self.loops.push(OpenLoop { header, from, top, phis, carried, assigned: BTreeSet::new() });
        current
    }

    fn close_loop(&mut self) {
        let inner = self.close_scope();
        let Some(open) = self.loops.last() else { return };
        // LLVM cannot see that no lane reads these before the next round has set them again.
        let dead = open.assigned.iter().filter(|&&it| !self.is_held(it, Some(open.header)));
        let dead: Vec<Value> = dead.copied().collect();
        let Some(OpenLoop { header, from, top, phis, carried, assigned }) = self.loops.pop() else {
            return;
        };
        if let Some(outer) = self.loops.last_mut() {
            outer.assigned.extend(assigned);
        }
        let repeating = &inner[&Destination::Block(header)];
        let repeats = self.any(repeating);
        let last = self.emitter.w.label;
        let mut leaving = Vec::new();
        for Carried { destination, initial, current } in carried {
            let mut next = inner[&destination].clone();
            if destination != Destination::Block(header) {
                next = self.merge(&current, &next);
                leaving.push((destination, next.clone()));
            }
            let operands = |waiting: Waiting| [waiting.mask].into_iter().chain(waiting.args);
            for (phi, (first, next)) in operands(current).zip(operands(initial).zip(operands(next)))
            {
                let ty = phi.llvm_type();
                let text = format_args!("{phi} = phi {ty} [{first}, {from}], [{next}, {last}]");
                self.emitter.w.fill(phis, text);
            }
        }
        for variable in dead {
            let (place, shape) = (self.emitter.place(variable), self.emitter.shape(variable));
            let nothing = self.emitter.w.undefined(shape);
            self.emitter.w.fill(phis, format_args!("store {nothing:#}, ptr {place}"));
        }
        let w = &mut self.emitter.w;
        let end = w.new_label();
        line!(w, "br {repeats:#}, label {top}, label {end}");
        w.start(end);
        for (destination, waiting) in leaving {
            self.wait(destination, waiting);
        }
    }
}
