//! The device's approximate instructions stay within the bounds of the PTX manual.

use std::f32::consts::TAU;

use fastrand::Rng;
use optix_client::Result;

use crate::device::Device;
use crate::generator::{HEADER, function};

const SAMPLES: usize = 100_000;

#[derive(Clone, Copy)]
enum Bound {
    /// From the correctly rounded result.
    Ulps(u32),
    /// These two are exponents of two.
    Absolute(f64),
    Relative(f64),
}

impl Bound {
    fn holds(self, found: f32, exact: f64) -> bool {
        let error = (f64::from(found) - exact).abs();
        match self {
            Bound::Ulps(most) => found.to_bits().abs_diff((exact as f32).to_bits()) <= most,
            Bound::Absolute(exponent) => error <= exponent.exp2(),
            Bound::Relative(exponent) => error <= exponent.exp2() * exact.abs(),
        }
    }
}

type Domain = fn(&mut Rng) -> f32;
type Case = (&'static str, Domain, fn(f64, f64) -> f64, Bound);

fn within(rng: &mut Rng, most: f32) -> f32 {
    most * (2.0 * rng.f32() - 1.0)
}

/// Evenly over the exponents up to `most`, either way.
fn positive(rng: &mut Rng, most: f32) -> f32 {
    within(rng, most - 1.0).round().exp2() * (1.0 + rng.f32())
}

fn signed(rng: &mut Rng, most: f32) -> f32 {
    positive(rng, most).copysign(within(rng, 1.0))
}

/// No argument or result is denormal, so each case holds with `.ftz` too.
const CASES: [Case; 15] = [
    ("sin.approx", |rng| within(rng, TAU), |a, _| a.sin(), Bound::Absolute(-20.5)),
    ("cos.approx", |rng| within(rng, TAU), |a, _| a.cos(), Bound::Absolute(-20.5)),
    ("sin.approx", |rng| within(rng, 50.0 * TAU), |a, _| a.sin(), Bound::Absolute(-14.7)),
    ("cos.approx", |rng| within(rng, 50.0 * TAU), |a, _| a.cos(), Bound::Absolute(-14.7)),
    ("ex2.approx", |rng| within(rng, 126.0), |a, _| a.exp2(), Bound::Ulps(2)),
    ("ex2.approx", |rng| signed(rng, 6.0), |a, _| a.exp2(), Bound::Ulps(2)),
    ("lg2.approx", |rng| within(rng, 1.0).exp2(), |a, _| a.log2(), Bound::Absolute(-22.0)),
    (
        "lg2.approx",
        |rng| (1.0 + 125.0 * rng.f32().powi(4)).exp2(),
        |a, _| a.log2(),
        Bound::Relative(-22.0),
    ),
    (
        "lg2.approx",
        |rng| (-1.0 - 124.0 * rng.f32().powi(4)).exp2(),
        |a, _| a.log2(),
        Bound::Relative(-22.0),
    ),
    ("rcp.approx", |rng| signed(rng, 125.0), |a, _| a.recip(), Bound::Ulps(1)),
    ("sqrt.approx", |rng| positive(rng, 126.0), |a, _| a.sqrt(), Bound::Relative(-23.0)),
    ("rsqrt.approx", |rng| positive(rng, 126.0), |a, _| a.sqrt().recip(), Bound::Relative(-22.9)),
    ("div.approx", |rng| signed(rng, 62.0), |a, b| a / b, Bound::Ulps(2)),
    ("div.full", |rng| signed(rng, 62.0), |a, b| a / b, Bound::Ulps(2)),
    ("tanh.approx", |rng| signed(rng, 12.0), |a, _| a.tanh(), Bound::Relative(-11.0)),
];

#[test]
fn approximate_instructions_keep_their_bounds() -> Result {
    let (mut device, rng) = (Device::open()?, &mut Rng::with_seed(1));
    let samples = CASES
        .iter()
        .enumerate()
        .flat_map(|(index, case)| std::iter::repeat_n((index, case), SAMPLES));
    let inputs: Vec<[u64; 2]> = samples
        .map(|(index, (_, domain, ..))| {
            [0, index as u64].map(|high| high << 32 | u64::from(domain(rng).to_bits()))
        })
        .collect();
    for flush in ["", ".ftz"] {
        let mut body = String::from("mov.b64 {%f0, _}, %a; mov.b64 {%f1, %r0}, %b;\n");
        for (index, (name, ..)) in CASES.iter().enumerate() {
            let second = if name.starts_with("div") { ", %f1" } else { "" };
            let flush = if name.starts_with("tanh") { "" } else { flush };
            body +=
                &format!("setp.eq.u32 %q, %r0, {index}; @%q {name}{flush}.f32 %f2, %f0{second};\n");
        }
        let module = HEADER.to_owned() + &function("programs", &(body + "mov.b64 %sum, {%f2, 0};"));
        let mut beyond = std::collections::BTreeMap::new();
        for (input, result) in inputs.iter().zip(device.run(&module, false, &inputs, 0)?) {
            let (name, _, exact, bound) = CASES[(input[1] >> 32) as usize];
            let [a, b, found] = [input[0], input[1], result].map(|it| f32::from_bits(it as u32));
            if !bound.holds(found, exact(a.into(), b.into())) {
                beyond.insert(name, (a, b, found));
            }
        }
        assert!(beyond.is_empty(), "arguments and results{flush}: {beyond:?}");
    }
    Ok(())
}
