//! Random numbers, with a liking for the edges of their types.

use fastrand::Rng;

pub fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let bit = 1u64 << rng.u32(..bits);
    let choices = [rng.u64(..), rng.u64(..), rng.u64(..4), rng.u64(..70), bit, bit - 1, !(bit - 1)];
    choices[rng.usize(..choices.len())] & u64::MAX >> (64 - bits)
}

pub fn single(rng: &mut Rng) -> u32 {
    let edges = [0.0, 0.5, 1.0, 2.5, 1e-40, f32::MIN_POSITIVE, 65520.0, 2f32.powi(31), f32::MAX];
    let choices = [
        f32::from_bits(rng.u32(..)),
        rng.f32() * 8.0,
        edges[rng.usize(..edges.len())],
        [f32::INFINITY, f32::NAN, rng.f32() * 1e-19, rng.f32() * 2e19][rng.usize(..4)],
    ];
    choices[rng.usize(..choices.len())].to_bits() ^ rng.u32(..2) << 31
}

pub fn double(rng: &mut Rng) -> u64 {
    let near_single =
        f64::from(f32::from_bits(single(rng))).to_bits() ^ rng.u64(..2) << rng.u32(..30);
    [near_single, (rng.f64() * 8.0 - 4.0).to_bits(), rng.u64(..)][rng.usize(..3)]
}

/// A program takes it apart into an integer and a float, and also uses it whole.
pub fn input(rng: &mut Rng) -> u64 {
    let parts = integer(rng, 32) << 32 | u64::from(single(rng));
    [parts, parts, integer(rng, 64), double(rng)][rng.usize(..4)]
}
