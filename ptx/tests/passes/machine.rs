//! Runs random functions in the interpreter.

use fastrand::Rng;
use ptx::interpret::{Call, Host, Interpreter, Sandbox};
use ptx::ir::{Function, Input, Module};
use ptx_testing::{SCRATCH_SIZE, TABLE_SIZE, random_function};

/// `PTX_TEST_SEEDS` asks for a longer search.
pub fn random_functions() -> impl Iterator<Item = Function> {
    let count = std::env::var("PTX_TEST_SEEDS").map_or(60, |count| count.parse().unwrap());
    (0..count).map(|seed| random_function(seed, 5 + seed as u32 % 40))
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub results: Vec<u64>,
    pub scratch: Vec<u8>,
    /// The arguments of each call that was made.
    pub calls: Vec<Vec<u64>>,
}

struct Recorder {
    table: u64,
    calls: Vec<Vec<u64>>,
}

impl Host<Sandbox> for Recorder {
    fn input(&mut self, _: Input) -> Result<u64, String> {
        Ok(self.table)
    }

    fn call(&mut self, _: &mut Sandbox, call: Call) -> Result<Vec<u64>, String> {
        self.calls.push(call.args.to_vec());
        Ok(Vec::new())
    }
}

pub fn run(function: &Function, thread: u64) -> Outcome {
    let mut memory = Sandbox::default();
    let mut random_bytes = |seed, size| {
        let mut bytes = vec![0; size];
        Rng::with_seed(seed).fill(&mut bytes);
        memory.insert(bytes).unwrap()
    };
    let (table, scratch) = (random_bytes(!0, TABLE_SIZE), random_bytes(thread, SCRATCH_SIZE));
    let module = Module::default();
    let host = Recorder { table, calls: Vec::new() };
    let mut interpreter = Interpreter::new(&module, memory, host).unwrap();
    interpreter.fuel = 10_000_000;
    let results = (interpreter.run(function, &[scratch, thread.wrapping_mul(0x2545_F491)]))
        .unwrap_or_else(|stop| panic!("{stop}\n{function}"));
    let scratch = interpreter.memory.bytes(scratch, SCRATCH_SIZE).unwrap().to_vec();
    Outcome { results, scratch, calls: interpreter.host.calls }
}
