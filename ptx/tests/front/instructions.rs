//! Runs the cases of `instructions.txt`.

use crate::support::{lowered, run, wrapped};

fn matches(register: &str, expected: &str, bits: u64) -> bool {
    let float = |actual: f64, expected: f64| {
        actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan()
    };
    if let Some(digits) = expected.strip_prefix("0x") {
        return bits == u64::from_str_radix(digits, 16).unwrap();
    }
    match &register[..2] {
        "%f" => float(f32::from_bits(bits as u32).into(), expected.parse::<f32>().unwrap().into()),
        "%d" => float(f64::from_bits(bits), expected.parse().unwrap()),
        "%h" => expected.parse() == Ok(bits as i16),
        "%r" => expected.parse() == Ok(bits as i32),
        _ => expected.parse() == Ok(bits as i64),
    }
}

/// The registers' values after the code has run.
fn results(code: &str, registers: &[&str]) -> Vec<u64> {
    let (mut declarations, mut copies) = (Vec::new(), String::new());
    for (index, register) in registers.iter().enumerate() {
        let ty = match &register[..2] {
            "%p" => "pred",
            "%h" => "b16",
            "%r" | "%f" => "b32",
            _ => "b64",
        };
        declarations.push(format!(".reg .{ty} %out{index}"));
        copies += &format!("mov.{ty} %out{index}, {register};");
    }
    let head = format!(".func ({})", declarations.join(", "));
    run(&lowered(wrapped(&format!("{code}; {copies}")).replace(".func", &head)), "test", &[])
}

#[test]
fn instructions_give_what_the_manual_says() {
    let mut wrong = Vec::new();
    for case in include_str!("instructions.txt").lines() {
        if case.is_empty() || case.starts_with('#') {
            continue;
        }
        let (code, expected) = case.split_once(" => ").unwrap();
        let (registers, expected): (Vec<_>, Vec<_>) =
            expected.split(' ').map(|pair| pair.split_once('=').unwrap()).unzip();
        let actual = results(code, &registers);
        if !(0..actual.len()).all(|i| matches(registers[i], expected[i], actual[i])) {
            wrong.push(format!("{case}, but got {actual:#x?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
