//! Random functions, for comparing passes and code generators with the interpreter.

mod expressions;
mod memory;
mod statements;

use fastrand::Rng;

use ptx::ir::{Block, Builder, Function, Slot, Type, Value, Variable};

/// The bytes that a thread may read and write at its first argument.
pub const SCRATCH_SIZE: usize = 256;
/// The constant bytes that all threads may read at `Input::Shared`.
pub const TABLE_SIZE: usize = 128;

const TYPES: [Type; 5] = [Type::B1, Type::B8, Type::B16, Type::B32, Type::B64];

/// A function `(scratch: b64, x: b32) -> b64` that always returns, and whose result and stores are
/// the same on every device: it has no approximate operation and shows no NaN and no address. Both
/// addresses must be aligned to 16.
///
/// It has about `statements` statements and uses variables. Every third seed has jumps into loops.
pub fn random_function(seed: u64, statements: u32) -> Function {
    let mut function = Function::new(format!("random{seed}").into());
    function.results.push(Type::B64);
    let mut builder = Builder::new(&mut function, Block::ENTRY);
    let mut generator = Generator {
        scratch: builder.param(Block::ENTRY, Type::B64),
        fuel: builder.function.variables.push(Type::B32),
        builder,
        rng: Rng::with_seed(seed),
        statements,
        has_gotos: seed.is_multiple_of(3),
        is_uniform: false,
        variables: Vec::new(),
        uniform_variables: Vec::new(),
        recent: Vec::new(),
        slots: Vec::new(),
        loops: Vec::new(),
        gotos: Vec::new(),
        labels: Vec::new(),
    };
    generator.function();
    function
}

struct Generator<'a> {
    builder: Builder<'a>,
    rng: Rng,
    /// How many more are wanted.
    statements: u32,
    has_gotos: bool,
    /// Whether the expression at hand is to use only what is likely to be equal in all threads.
    is_uniform: bool,
    scratch: Value,
    /// Counts the jumps to arbitrary places, so that there is an end to them.
    fuel: Variable,
    variables: Vec<Variable>,
    uniform_variables: Vec<Variable>,
    /// Values of the current block, to be used again.
    recent: Vec<Value>,
    slots: Vec<Slot>,
    /// The header and the exit of each enclosing loop.
    loops: Vec<[Block; 2]>,
    /// Empty blocks, each of which will jump to one of the labels.
    gotos: Vec<Block>,
    labels: Vec<Block>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }
}
