//! The corners of each operation's meaning.

use ptx::interpret::{Interpreter, Sandbox};
use ptx::ir::{Function, Module};

const NAN: u64 = 0x7FFF_FFFF;
const ONE: u64 = 0x3F80_0000;
const SIGN: u64 = 0x8000_0000;
const ONES: u64 = 0xFFFF_FFFF;

#[test]
fn operations_are_defined_for_all_inputs() {
    // The operation, the bits of the arguments and of the result, the arguments, the result.
    let cases: &[(&str, u32, u32, &[u64], u64)] = &[
        ("div_signed", 32, 32, &[SIGN, ONES], SIGN),
        ("div_signed", 32, 32, &[7, 0], ONES),
        ("rem_unsigned", 32, 32, &[7, 0], 7),
        ("rem_signed", 8, 8, &[0xF9, 2], 0xFF),
        ("mul_high_signed", 64, 64, &[u64::MAX, 2], u64::MAX),
        ("mul_high_unsigned", 32, 32, &[ONES, ONES], ONES - 1),
        ("shift_left", 32, 32, &[1, 32], 0),
        ("shift_right_signed", 16, 16, &[0x8000, 999], 0xFFFF),
        ("shift_right_unsigned", 64, 64, &[u64::MAX, 1 << 32], 0),
        ("leading_zeros", 16, 16, &[0], 16),
        ("reverse_bits", 8, 8, &[1], 0x80),
        ("less_signed", 8, 1, &[0x80, 0], 1),
        ("float min keep", 32, 32, &[NAN, ONE], ONE),
        ("float min keep", 32, 32, &[0, SIGN], SIGN),
        ("float max keep", 32, 32, &[SIGN, 0], 0),
        ("float add keep", 32, 32, &[1, 1], 2),
        ("float add flush", 32, 32, &[1, 1], 0),
        ("float mul flush", 32, 32, &[SIGN | 0x80_0000, 0x3F00_0000], SIGN),
        ("float mul_add keep", 32, 32, &[ONE + 1, ONE + 1, SIGN | (ONE + 2)], 0x2880_0000),
        ("float round_even keep", 32, 32, &[0x4020_0000], 0x4000_0000),
        ("float_compare 1 flush", 32, 1, &[1, SIGN], 1),
        ("float_compare 7 keep", 32, 1, &[NAN, ONE], 0),
        ("float_to_signed", 32, 32, &[NAN], 0),
        ("float_to_signed", 32, 32, &[0xFF80_0000], SIGN),
        ("float_to_unsigned", 32, 32, &[0x7F80_0000], ONES),
        ("float_to_unsigned", 32, 64, &[SIGN | ONE], 0),
        ("unsigned_to_float", 64, 32, &[(1 << 63) + (1 << 39) + 1], 0x5F00_0001),
        ("float_to_float", 32, 16, &[ONE + 0x1000], 0x3C00),
    ];
    let module = Module::default();
    for &(op, from, to, args, expected) in cases {
        let each =
            |suffix: &str| (0..args.len()).map(|n| format!("v{n}{suffix} ")).collect::<String>();
        let (params, uses) = (each(&format!(": b{from}")), each(""));
        let text =
            format!("function f -> b{to}\nblock0({params})\nv9: b{to} = {op} {uses}\nreturn v9");
        let function: Function = text.parse().unwrap();
        let mut interpreter = Interpreter::new(&module, Sandbox::default(), ()).unwrap();
        assert_eq!(interpreter.run(&function, args), Ok(vec![expected]), "{op} {args:x?}");
    }
}
