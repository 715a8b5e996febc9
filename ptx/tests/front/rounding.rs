//! Every direction of rounding, against a software implementation of IEEE 754.

use fastrand::Rng;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::support::{interpreter, operation};

const MODES: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];
const CASES: usize = 1500;

/// Favours the ends of the range and short fractions, which give exact results and ties.
fn number<F: Float>(rng: &mut Rng) -> F {
    let fraction_bits = F::PRECISION as u32 - 1;
    let (top, one) = (F::INFINITY.to_bits() >> fraction_bits, F::MAX_EXP as u128);
    let exponent = match rng.u8(..8) {
        0 => rng.u128(..3),
        1 => rng.u128(top - 2..=top),
        2 | 3 => rng.u128(..top),
        _ => rng.u128(one - 14..one + 14),
    };
    let cut = if rng.bool() { 0 } else { rng.u32(..=fraction_bits) };
    let fraction = if rng.u8(..8) == 0 { 0 } else { rng.u128(..1 << fraction_bits) >> cut << cut };
    let size = F::from_bits(exponent << fraction_bits | fraction);
    if rng.bool() { size } else { -size }
}

/// `case` gives the arguments and the right result.
fn check<F: Float>(code: &str, bits: usize, mut case: impl FnMut(&mut Rng) -> ([u128; 3], F)) {
    let module = operation(code, [bits as u32, F::BITS as u32]);
    let (mut interpreter, mut rng) = (interpreter(&module), Rng::with_seed(1));
    for _ in 0..CASES {
        let (args, expected) = case(&mut rng);
        let actual = interpreter.run(&module.functions["test"], &args.map(|arg| arg as u64));
        let (actual, bits) = (F::from_bits(actual.unwrap()[0].into()), expected.to_bits());
        let is_right = actual.to_bits() == bits || actual.is_nan() && expected.is_nan();
        assert!(is_right, "{code} of {args:#x?} gave {:#x}, not {bits:#x}", actual.to_bits());
    }
}

fn check_arithmetic<F: Float>(names: &[&str], modes: &[(&str, Round)]) {
    for (name, &(mode, round)) in
        names.iter().flat_map(|name| modes.iter().map(move |m| (*name, m)))
    {
        let third = if name == "fma" { ", %c" } else { "" };
        check(&format!("{name}.{mode}.f{} %out, %a, %b{third};", F::BITS), F::BITS, |rng| {
            let (a, mut b, mut c): (F, F, F) = (number(rng), number(rng), number(rng));
            if rng.u8(..6) == 0 {
                b = if name == "add" { -a } else { b };
                c = -(a * b).value;
            }
            let result = match name {
                "add" => a.add_r(b, round),
                "sub" => a.sub_r(b, round),
                "mul" => a.mul_r(b, round),
                "div" => a.div_r(b, round),
                _ => a.mul_add_r(b, c, round),
            };
            ([a, b, c].map(F::to_bits), result.value)
        });
    }
}

#[test]
fn arithmetic() {
    check_arithmetic::<Half>(&["add", "sub", "mul", "fma"], &MODES[..1]);
    check_arithmetic::<Single>(&["add", "sub", "mul", "div", "fma"], &MODES);
    check_arithmetic::<Double>(&["add", "sub", "mul", "div", "fma"], &MODES);
}

fn check_roots<F: FloatConvert<Quad>>(nearest: fn(u128) -> u128) {
    for (mode, round) in MODES {
        check(&format!("sqrt.{mode}.f{} %out, %a;", F::BITS), F::BITS, |rng| {
            let x: F = number(rng);
            let root = F::from_bits(nearest(x.to_bits()));
            let [wide, exact]: [Quad; 2] = [root, x].map(|x| x.convert(&mut false).value);
            let square = (wide * wide).value;
            let root = match round {
                Round::TowardPositive if square < exact => root.next_up().value,
                Round::TowardZero | Round::TowardNegative if square > exact => {
                    root.next_down().value
                }
                _ => root,
            };
            ([x.to_bits(), 0, 0], root)
        });
    }
}

#[test]
fn square_roots() {
    check_roots::<Single>(|bits| f32::from_bits(bits as u32).sqrt().to_bits().into());
    check_roots::<Double>(|bits| f64::from_bits(bits as u64).sqrt().to_bits().into());
}

fn check_narrowing<From: FloatConvert<To>, To: FloatConvert<From>>() {
    for (mode, round) in MODES {
        check(&format!("cvt.{mode}.f{}.f{} %out, %a;", To::BITS, From::BITS), From::BITS, |rng| {
            // Around a value of the narrow type, or around halfway to the next.
            let near: From = number::<To>(rng).convert(&mut false).value;
            let half = u128::from(rng.bool()) << (From::PRECISION - To::PRECISION - 1);
            let near = From::from_bits((near.to_bits() + half + rng.u128(..3)).saturating_sub(1));
            let x = if rng.bool() { near } else { number(rng) };
            ([x.to_bits(), 0, 0], x.convert_r(round, &mut false).value)
        });
    }
}

#[test]
fn narrowing() {
    check_narrowing::<Double, Single>();
    check_narrowing::<Double, Half>();
    check_narrowing::<Single, Half>();
}

fn check_integers<F: Float>() {
    for (mode, round) in MODES {
        for (class, bits) in [('s', 32), ('u', 32), ('s', 64), ('u', 64)] {
            check(&format!("cvt.{mode}.f{}.{class}{bits} %out, %a;", F::BITS), bits, |rng| {
                let raw = (rng.i64(..) >> rng.u32(..64)) as u128 & ((1 << bits) - 1);
                let sign = if class == 's' { raw >> (bits - 1) << bits } else { 0 };
                ([raw, 0, 0], F::from_i128_r(raw as i128 - sign as i128, round).value)
            });
        }
    }
}

#[test]
fn integers() {
    check_integers::<Half>();
    check_integers::<Single>();
    check_integers::<Double>();
}
