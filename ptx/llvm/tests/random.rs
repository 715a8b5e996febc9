//! Compiled random functions give what the interpreter gives, in every lane and at every width.

use std::ffi::CString;

use ptx::interpret::{Host, Interpreter, Sandbox};
use ptx::ir::{Binary, Block, Builder, Convert, Function, Input, Module, Op, Terminator, Type};
use ptx::kernel::StagedFunction;
use ptx::pass;
use ptx_llvm::{Inputs, Jit, Target};
use ptx_testing::{SCRATCH_SIZE, TABLE_SIZE, random_function};

/// A thread's scratch memory, its argument and its result, then its slots.
const FRAME_SIZE: usize = 2048;
const ARGUMENT: i32 = SCRATCH_SIZE as i32;
const RESULT: i32 = ARGUMENT + 8;
const SLOTS: usize = SCRATCH_SIZE + 16;

/// The random function as a stage that keeps all its state in its frame.
fn stage(seed: u64) -> Function {
    let random = random_function(seed, 5 + seed as u32 % 40);
    let mut function = Function::new(random.name.clone());
    function.results = vec![Type::B32; 2];
    let b = &mut Builder::new(&mut function, Block::ENTRY);
    let frame = b.value(Op::Input(Input::Frame), &[], Type::B32);
    let arena = b.value(Op::Input(Input::Arena), &[], Type::B64);
    let offset = b.convert(Convert::ZeroExtend, frame, Type::B64);
    let scratch = b.binary(Binary::Add, arena, offset);
    let argument = b.load(Type::B32, scratch, ARGUMENT);
    let result = b.call(random.name.clone(), &[scratch, argument], &[Type::B64]);
    b.store(scratch, RESULT, &result);
    let low = b.resize(result[0], Type::B32);
    b.end(Terminator::Return(vec![low, frame]));
    pass::inline_calls(&mut function, |name| (*name == random.name).then_some(&random));

    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| !matches!(inst.op, Op::Call(_)));
    }
    let slots = std::mem::take(&mut function.slots);
    let ends = slots.iter().scan(SLOTS as u64, |end, (slot, data)| {
        *end += u64::from(data.size.next_multiple_of(16));
        Some((slot, *end - u64::from(data.size.next_multiple_of(16))))
    });
    for (slot, start) in ends {
        let start = Builder::new(&mut function, Block::ENTRY).constant(Type::B64, start);
        function.blocks[Block::ENTRY].insts.rotate_right(1);
        let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
        for inst in insts.filter(|inst| inst.op == Op::SlotAddress(slot)) {
            (inst.op, inst.args) = (Op::Binary(Binary::Add), [scratch, start][..].into());
        }
    }
    function
}

struct Thread {
    arena: u64,
    table: u64,
    frame: u32,
}

impl Host<Sandbox> for Thread {
    fn input(&mut self, input: Input) -> Result<u64, String> {
        Ok(match input {
            Input::Arena => self.arena,
            Input::Frame => self.frame.into(),
            _ => self.table,
        })
    }
}

#[derive(Clone, PartialEq)]
#[repr(align(64))]
struct Aligned<const SIZE: usize>([u8; SIZE]);

impl<const SIZE: usize> Aligned<SIZE> {
    fn random(seed: u64) -> Self {
        let mut bytes = [0; SIZE];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        Aligned(bytes)
    }
}

type Arena = Aligned<{ FRAME_SIZE * Target::MOST_LANES }>;

fn interpret(function: &Function, arena: &mut Arena, table: &[u8], frames: &[u32]) -> Vec<u32> {
    let (module, mut memory) = (Module::default(), Sandbox::default());
    let (start, table) = (memory.insert(arena.0).unwrap(), memory.insert(table).unwrap());
    let thread = Thread { arena: start, table, frame: 0 };
    let mut interpreter = Interpreter::new(&module, memory, thread).unwrap();
    let results = frames.iter().map(|&frame| {
        interpreter.host.frame = frame;
        interpreter.run(function, &[]).unwrap()[0] as u32
    });
    let results = results.collect();
    let size = arena.0.len();
    arena.0.copy_from_slice(interpreter.memory.bytes(start, size).unwrap());
    results
}

fn agrees_with_the_interpreter(target: Target) {
    let jit = Jit::new().unwrap();
    // `PTX_TEST_SEEDS` asks for a longer search.
    for seed in 0..std::env::var("PTX_TEST_SEEDS").map_or(60, |count| count.parse().unwrap()) {
        let original = stage(seed);
        let mut function = original.clone();
        pass::build_ssa(&mut function);
        pass::optimize(&mut function);
        pass::make_reducible(&mut function);
        pass::simplify(&mut function);
        pass::close_loops(&mut function);
        let staged = StagedFunction { function, frame_size: 0, flushes_denormals: false };
        let symbol = CString::new(format!("random{seed}")).unwrap();
        let object = ptx_llvm::compile(&ptx_llvm::emit(&staged, target).text, &symbol);
        let object = object.unwrap_or_else(|error| panic!("{error}\n{}", staged.function));
        // SAFETY: the object has just been compiled with this symbol.
        let code = unsafe { jit.load(&object, &symbol) }.unwrap();

        let lanes = target.lanes_of(&staged);
        let frames: Vec<u32> = (0..lanes).rev().map(|at| (at * FRAME_SIZE) as u32).collect();
        for count in [lanes, 1 + seed as usize % lanes] {
            let table = Aligned::<TABLE_SIZE>::random(!seed);
            let mut arena = Arena::random(seed);
            let mut expected = arena.clone();
            let results = interpret(&original, &mut expected, &table.0, &frames[..count]);
            let mut scratch = vec![0; ptx_llvm::SCRATCH_SIZE];
            let inputs = Inputs {
                launch: std::ptr::null(),
                arena: arena.0.as_mut_ptr(),
                shared: table.0.as_ptr(),
                scratch: scratch.as_mut_ptr(),
                first_stage: 0,
                resume: 0,
            };
            let [mut stages, mut next] = [[0; Target::MOST_LANES]; 2];
            // SAFETY: the function stays inside its frames and the table.
            unsafe {
                let (stages, next) = (stages.as_mut_ptr(), next.as_mut_ptr());
                code.function()(&inputs, frames.as_ptr(), count as u32, stages, next);
            }
            let visible = |arena: &Arena| -> Vec<u8> {
                arena.0.chunks(FRAME_SIZE).flat_map(|frame| frame[..SLOTS].to_vec()).collect()
            };
            let is_same = stages[..count] == results && visible(&arena) == visible(&expected);
            assert!(is_same, "seed {seed}, {count} lanes:\n{}", staged.function);
            assert_eq!(next[..count], frames[..count]);
        }
    }
}

#[test]
fn every_target_that_this_machine_runs_agrees_with_the_interpreter() {
    let targets = [
        (Target::Avx512, is_x86_feature_detected!("avx512vl")),
        (Target::Avx2, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
        (Target::Baseline, true),
    ];
    for (target, _) in targets.into_iter().filter(|(_, is_supported)| *is_supported) {
        agrees_with_the_interpreter(target);
    }
}
