//! Every operation of the IR, at every type that it has, as generated source.

use std::process::Command;

use ptx::hip::{FunctionText, Programs};
use ptx::interpret::{Host, Interpreter, Sandbox};
use ptx::ir::{Type::*, *};
use ptx::kernel::StagedFunction;
use strum::VariantArray;
use zluda_rt_gpu::{Compiler, Hiprt, join_functions};

/// Words 0 to 2 of the arena are the arguments. Each case then has a result, and a word to work in.
const FIRST_RESULT: usize = 4;

#[derive(Debug)]
struct Case {
    op: Op,
    argument: Type,
    count: usize,
    result: Type,
}

fn function_of(cases: &[Case]) -> Function {
    let mut function = Function::new("cases".into());
    function.results = vec![B32; 2];
    let b = &mut Builder::new(&mut function, Block::ENTRY);
    let arena = b.value(Op::Input(Input::Arena), &[], B64);
    let words = [0, 8, 16].map(|offset| b.load(B64, arena, offset));
    for (index, case) in cases.iter().enumerate() {
        let at = 8 * (FIRST_RESULT + 2 * index) as i32;
        let mut args: Vec<_> =
            words[..case.count].iter().map(|&it| b.resize(it, case.argument)).collect();
        if let Op::Atomic(_) = case.op {
            // The last place in the word, so that a narrow operation has neighbours to spare.
            let cell = at + 16 - case.argument.bytes() as i32;
            b.store(arena, cell, &args[..1]);
            args[0] = b.binary_constant(Binary::Add, arena, cell as u64);
        }
        let result = b.value(case.op.clone(), &args, case.result);
        let result = b.resize(result, B64);
        b.store(arena, at, &[result]);
    }
    let zero = b.constant(B32, 0);
    b.end(Terminator::Return(vec![zero; 2]));
    function
}

fn cases(denormals: Denormals) -> Vec<Case> {
    let ops = (Unary::VARIANTS.iter().map(|&it| Op::Unary(it)))
        .chain(Binary::VARIANTS.iter().map(|&it| Op::Binary(it)))
        .chain(Compare::VARIANTS.iter().map(|&it| Op::Compare(it)))
        .chain(Convert::VARIANTS.iter().map(|&it| Op::Convert(it)))
        .chain(Atomic::VARIANTS.iter().map(|&it| Op::Atomic(it)))
        .chain(Float::VARIANTS.iter().map(|&it| Op::Float(it, denormals)))
        .chain((1..15).map(|set| Op::FloatCompare(Relations(set), denormals)));
    let (types, mut cases) = ([B1, B8, B16, B32, B64], Vec::new());
    for op in ops {
        for (argument, result) in types.iter().flat_map(|&a| types.map(|b| (a, b))) {
            // Lowering makes a loop for half floats.
            let is_half_sum = op == Op::Atomic(Atomic::FloatAdd) && argument < B32;
            let all = (1..=3).map(|count| Case { op: op.clone(), argument, count, result });
            let is_valid = |case: &Case| verify(&function_of(std::slice::from_ref(case))).is_ok();
            cases.extend(all.filter(|case| !is_half_sum && is_valid(case)));
        }
    }
    assert!(cases.len() > 250, "{} cases", cases.len());
    cases
}

fn programs_of(function: Function) -> Programs {
    let staged = StagedFunction { function, frame_size: 0, flushes_denormals: false };
    join_functions(&[FunctionText::new(&staged).into()], true)
}

#[test]
fn all_compile_for_both_vendors_in_both_float_modes() {
    let (hiprt, mut programs) =
        (Hiprt::find().unwrap(), programs_of(function_of(&cases(Denormals::Flush))));
    for target in ["gfx1100", "sm_90"] {
        let compiler = Compiler::new(target.parse().unwrap()).unwrap();
        for flushes_denormals in [false, true] {
            programs.flushes_denormals = flushes_denormals;
            let code = compiler.build(&hiprt, &programs).unwrap_or_else(|error| panic!("{error}"));
            assert!(code.bytes.starts_with(b"\x7fELF") && code.resources().is_some(), "{target}");
        }
    }
}

struct Arena(u64);

impl Host<Sandbox> for Arena {
    fn input(&mut self, _: Input) -> Result<u64, String> {
        Ok(self.0)
    }
}

fn interpret(function: &Function, words: &[u64]) -> Vec<u64> {
    let (module, mut memory) = (Module::default(), Sandbox::default());
    let arena = memory.insert(bytemuck::cast_slice(words)).unwrap();
    let mut interpreter = Interpreter::new(&module, memory, Arena(arena)).unwrap();
    interpreter.run(function, &[]).unwrap();
    bytemuck::pod_collect_to_vec(interpreter.memory.bytes(arena, size_of_val(words)).unwrap())
}

fn compile_for_host(programs: &Programs) -> libloading::Library {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("cases.cpp"), folder.path().join("cases.so"));
    let entry = "extern \"C\" void run(u64 arena) { run_function(0, {0, arena}); }";
    std::fs::write(&source, programs.text.clone() + entry).unwrap();
    let status = Command::new(std::env::var_os("CLANG").unwrap_or("clang-22".into()))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders"))
        .args("-std=c++17 -O1 -ffp-contract=off -shared -fPIC -Idevice -Igpu -o".split(' '))
        .args([&library, &source])
        .status();
    assert!(status.unwrap().success());
    // SAFETY: the library has no initialisers.
    unsafe { libloading::Library::new(library) }.unwrap()
}

/// Which NaN a float operation gives is up to the device, and approximations may be a little off.
fn agree(case: &Case, found: u64, expected: u64) -> bool {
    let is_nan = |bits: u64| match case.result {
        B16 => bits & 0x7FFF > 0x7C00,
        B32 => f32::from_bits(bits as u32).is_nan(),
        _ => f64::from_bits(bits).is_nan(),
    };
    match case.op {
        _ if found == expected => true,
        Op::Float(op, _) if op.is_approximate() && found.abs_diff(expected) <= 2 => true,
        Op::Float(..) | Op::Convert(Convert::FloatToFloat) => is_nan(found) && is_nan(expected),
        _ => false,
    }
}

#[test]
fn all_give_what_the_interpreter_gives() {
    let singles = [1.5, -2.5, 1e-40, -0.0, 3e9, -3e9, 1e20, f32::INFINITY, f32::NAN];
    let doubles = [1.5, -2.5, 1e-310, -0.0, 1e19, -1e19, 2147483647.5, f64::NAN];
    let values: Vec<u64> = ([0, 1, 7, 8, 16, 31, 32, 64, 0x80, 0x8000, u64::MAX].into_iter())
        .chain(singles.map(|it| it.to_bits().into()))
        .chain(doubles.map(f64::to_bits))
        .collect();
    for denormals in [Denormals::Keep, Denormals::Flush] {
        let cases = cases(denormals);
        let function = function_of(&cases);
        let library = compile_for_host(&programs_of(function.clone()));
        for (a, b) in values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))) {
            let mut words = vec![u64::MAX / 3; FIRST_RESULT + 2 * cases.len()];
            words[..3].copy_from_slice(&[a, b, a ^ b]);
            let expected = interpret(&function, &words);
            // SAFETY: the function has this type, and stays within the words.
            unsafe {
                library.get::<unsafe extern "C" fn(*mut u64)>(b"run").unwrap()(words.as_mut_ptr())
            };
            let results = words[FIRST_RESULT..].chunks(2).zip(expected[FIRST_RESULT..].chunks(2));
            for (case, (found, expected)) in cases.iter().zip(results) {
                let is_float_sum = case.op == Op::Atomic(Atomic::FloatAdd);
                let sum = Case { op: Op::Float(Float::Add, denormals), ..*case };
                let cell = |words: &[u64]| words[1] >> (64 - case.result.bits());
                let is_cell_right = found[1] == expected[1]
                    || is_float_sum && agree(&sum, cell(found), cell(expected));
                assert!(
                    agree(case, found[0], expected[0]) && is_cell_right,
                    "{case:?} of {a:#x}, {b:#x} gives {found:x?}, not {expected:x?}"
                );
            }
        }
    }
}
