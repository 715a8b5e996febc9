//! Random control flow.

use super::{Generator, TYPES};
use ptx::ir::{Binary, Block, Compare, Terminator, Type, Value, Variable};

const MAX_NESTING: u32 = 4;
const MAX_GOTOS_TAKEN: u64 = 6;

impl Generator<'_> {
    pub(super) fn function(&mut self) {
        let x = self.builder.param(Block::ENTRY, Type::B32);
        let wide = self.builder.resize(x, Type::B64);
        for ty in [TYPES, TYPES].concat() {
            let mixed = self.builder.binary_constant(Binary::Mul, wide, self.rng.u64(..) | 1);
            let mixed = self.builder.binary_constant(Binary::ShiftRightSigned, mixed, 8);
            let value = self.builder.resize(mixed, ty);
            let variable = self.builder.function.variables.push(ty);
            self.builder.set(variable, value);
            self.variables.push(variable);
        }
        for ty in TYPES {
            self.uniform_variables.push(self.builder.function.variables.push(ty));
        }
        self.add_slots();
        while self.statements > 0 {
            self.statement(0);
        }
        self.return_checksum();
        for goto in std::mem::take(&mut self.gotos) {
            let label = self.labels[self.rng.usize(..self.labels.len())];
            self.builder.function.blocks[goto].end = Terminator::Jump(label.into());
        }
    }

    fn sequence(&mut self, nesting: u32) {
        for _ in 0..self.rng.u32(..5).min(self.statements) {
            self.statement(nesting + 1);
        }
    }

    fn statement(&mut self, nesting: u32) {
        self.statements = self.statements.saturating_sub(1);
        match self.rng.u32(..20) {
            0..3 if nesting < MAX_NESTING => self.choice(nesting),
            3..5 if nesting < MAX_NESTING => self.counted_loop(nesting),
            5..7 if nesting > 0 => self.jump_away(),
            7..12 => self.access_memory(),
            _ => self.assign(),
        }
    }

    fn assign(&mut self) {
        self.is_uniform = self.one_in(4);
        let pool = if self.is_uniform { &self.uniform_variables } else { &self.variables };
        let variable = pool[self.rng.usize(..pool.len())];
        let value = self.expression(self.builder.function.variables[variable], 3);
        self.builder.set(variable, value);
    }

    fn condition(&mut self) -> Value {
        self.is_uniform = self.one_in(3);
        self.expression(Type::B1, 2)
    }

    fn enter(&mut self, block: Block) {
        self.builder.block = block;
        self.labels.push(block);
        self.recent.clear();
    }

    /// Goes on in a new block unless the condition holds.
    fn jump_if(&mut self, condition: Value, target: Block) {
        let next = self.builder.new_block();
        self.builder.end(Terminator::Branch(condition, [target.into(), next.into()]));
        self.enter(next);
    }

    fn choice(&mut self, nesting: u32) {
        let [other, join] = [(); 2].map(|()| self.builder.new_block());
        let flag = self.builder.function.variables.push(Type::B32);
        let condition = self.condition();
        self.jump_if(condition, other);
        for (arm, next) in [other, join].into_iter().enumerate() {
            self.sequence(nesting);
            let value = self.builder.constant(Type::B32, arm as u64);
            self.builder.set(flag, value);
            self.builder.end(Terminator::Jump(join.into()));
            self.enter(next);
        }
        // A test of a flag that the arms have set, as after a call that returns `bool`.
        if self.one_in(3) {
            let (after, zero) = (self.builder.new_block(), self.builder.constant(Type::B32, 0));
            let flag = self.builder.get(flag);
            let is_clear = self.builder.compare(Compare::Equal, flag, zero);
            self.jump_if(is_clear, after);
            self.sequence(nesting);
            self.builder.end(Terminator::Jump(after.into()));
            self.enter(after);
        }
    }

    /// Adds one to the counter, and tells whether it is still within the limit.
    fn count(&mut self, counter: Variable, limit: Value) -> Value {
        let count = self.builder.get(counter);
        let count = self.builder.binary_constant(Binary::Add, count, 1);
        self.builder.set(counter, count);
        self.builder.compare(Compare::LessEqualUnsigned, count, limit)
    }

    fn counted_loop(&mut self, nesting: u32) {
        let [header, exit] = [(); 2].map(|()| self.builder.new_block());
        let [counter, visible] = [(); 2].map(|()| self.builder.function.variables.push(Type::B32));
        let zero = self.builder.constant(Type::B32, 0);
        self.builder.set(counter, zero);
        self.builder.end(Terminator::Jump(header.into()));
        self.enter(header);

        self.is_uniform = self.rng.bool();
        let limit = self.expression(Type::B32, 1);
        let limit = self.builder.binary_constant(Binary::Or, limit, 1);
        let limit = self.builder.binary_constant(Binary::And, limit, 3);
        let goes_on = self.count(counter, limit);
        let count = self.builder.get(counter);
        self.builder.set(visible, count);
        self.uniform_variables.push(visible);
        let is_done = self.builder.binary_constant(Binary::Xor, goes_on, 1);
        self.jump_if(is_done, exit);

        self.loops.push([header, exit]);
        self.sequence(nesting);
        self.loops.pop();
        self.builder.end(Terminator::Jump(header.into()));
        self.enter(exit);
    }

    /// A `goto`, a `break` or `continue` of any enclosing loop, or a `return`.
    fn jump_away(&mut self) {
        let mut condition = self.condition();
        if self.has_gotos && self.rng.bool() {
            let limit = self.builder.constant(Type::B32, MAX_GOTOS_TAKEN);
            let has_fuel = self.count(self.fuel, limit);
            condition = self.builder.binary(Binary::And, condition, has_fuel);
            let goto = self.builder.new_block();
            self.gotos.push(goto);
            self.jump_if(condition, goto);
        } else if let Some(&targets) = self.rng.choice(&self.loops) {
            let target = self.pick(&targets);
            self.jump_if(condition, target);
        } else if self.one_in(4) {
            let rest = self.builder.new_block();
            self.jump_if(condition, rest);
            self.return_checksum();
            self.enter(rest);
        }
    }

    fn return_checksum(&mut self) {
        let mut sum = self.builder.constant(Type::B64, 1);
        for variable in [&self.variables[..], &self.uniform_variables[..]].concat() {
            if !self.one_in(8) {
                let value = self.builder.get(variable);
                let value = self.builder.resize(value, Type::B64);
                sum = self.builder.binary_constant(Binary::Mul, sum, 0x9E37_79B9_7F4A_7C15);
                sum = self.builder.binary(Binary::Xor, sum, value);
            }
        }
        self.builder.end(Terminator::Return(vec![sum]));
    }
}
