//! The routines for the `.approx` functions stay within the bounds that PTX gives.

use std::f32::consts::PI;

use fastrand::Rng;

use crate::support::{ARITHMETIC, operation, run};

fn call(name: &str, x: f32) -> f32 {
    f32::from_bits(run(&ARITHMETIC, &format!("__zrt_{name}"), &[x.to_bits().into()])[0] as u32)
}

fn samples(low: f32, high: f32) -> impl Iterator<Item = f32> {
    let mut rng = Rng::with_seed(1);
    (0..4000).map(move |_| low + (high - low) * rng.f32())
}

#[test]
fn sine_and_cosine() {
    for x in samples(-PI, PI).chain(samples(-100.0 * PI, 100.0 * PI)) {
        let (sine, cosine) = f64::from(x).sin_cos();
        assert!((f64::from(call("sin", x)) - sine).abs() < 2f64.powf(-20.9), "sin {x}");
        assert!((f64::from(call("cos", x)) - cosine).abs() < 2f64.powf(-20.9), "cos {x}");
    }
    for x in (0..128).map(|exponent| 1.3 * 2f32.powi(exponent)) {
        assert!(call("sin", x).abs() <= 1.0 && call("cos", -x).abs() <= 1.0, "{x}");
    }
}

#[test]
fn powers() {
    for x in samples(-1.0, 1.0).chain(samples(-160.0, 130.0)) {
        let expected = f64::from(x).exp2() as f32;
        assert!(call("exp2", x).to_bits().abs_diff(expected.to_bits()) <= 1, "{x}");
    }
}

#[test]
fn logarithms() {
    for x in samples(0.25, 4.0).chain(samples(-149.0, 127.0).map(f32::exp2)) {
        let expected = f64::from(x).log2();
        let error = (f64::from(call("log2", x)) - expected).abs();
        assert!(error < 2f64.powi(-22) * expected.abs().max(1.0), "{x}");
    }
    for exponent in -149..128 {
        let power = 2f64.powi(exponent) as f32;
        assert_eq!((call("log2", power), call("exp2", exponent as f32)), (exponent as f32, power));
    }
}

#[test]
fn special_values() {
    type Function = fn(f32) -> f32;
    let functions: [(&str, Function); 4] =
        [("sin", f32::sin), ("cos", f32::cos), ("exp2", f32::exp2), ("log2", f32::log2)];
    for (name, host) in functions {
        for x in [0.0, -0.0, -1e-40, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN] {
            let (actual, expected) = (call(name, x), host(x));
            let is_same = actual.to_bits() == expected.to_bits();
            assert!(is_same || actual.is_nan() && expected.is_nan(), "{name} {x} gave {actual}");
        }
    }
}

#[test]
fn hyperbolic_tangent() {
    let module = operation("tanh.approx.f32 %out, %a;", [32, 32]);
    for x in samples(-0.05, 0.05).chain(samples(-10.0, 10.0)) {
        let actual = f32::from_bits(run(&module, "test", &[x.to_bits().into(), 0, 0])[0] as u32);
        assert!((actual - x.tanh()).abs() <= x.tanh().abs() / 2048.0, "{x}");
    }
}
