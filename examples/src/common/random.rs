use std::ops::{BitXor, Mul, Range, Shr};

use glam::Vec3;

/// One 32-bit word, or one for each ray of a packet.
pub trait Bits: Copy + From<u32> + BitXor<Output = Self> + Shr<u32, Output = Self> {
    type Float: Mul<f32, Output = Self::Float>;

    /// Wraps.
    fn mul_add(self, factor: u32, addend: Self) -> Self;

    /// The top bit is clear.
    fn to_float(self) -> Self::Float;
}

impl Bits for u32 {
    type Float = f32;

    fn mul_add(self, factor: u32, addend: u32) -> u32 {
        self.wrapping_mul(factor).wrapping_add(addend)
    }

    fn to_float(self) -> f32 {
        self as f32
    }
}

/// The generator of `random.h`, number for number, so that both make the same picture.
#[derive(Clone, Copy)]
pub struct Random<B = u32>(pub B);

impl<B: Bits> Random<B> {
    #[inline(always)]
    pub fn of_sample(pixel: B, sample: B) -> Self {
        Self(scramble(scramble(pixel).mul_add(1, sample)))
    }

    /// In `0.0..1.0`.
    #[inline(always)]
    pub fn uniform(&mut self) -> B::Float {
        self.0 = self.0.mul_add(747_796_405, 2_891_336_453.into());
        (self.0 >> 8).to_float() * (1.0 / 16_777_216.0)
    }
}

impl Random {
    pub fn new(pixel: u32, sample: u32) -> Self {
        Self::of_sample(pixel, sample)
    }

    pub fn between(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * self.uniform()
    }

    /// A point with each coordinate in `range`.
    pub fn point(&mut self, range: Range<f32>) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|_| self.between(range.clone())))
    }
}

#[inline(always)]
fn scramble<B: Bits>(mut bits: B) -> B {
    bits = (bits ^ (bits >> 16)).mul_add(0x85eb_ca6b, 0.into());
    bits = (bits ^ (bits >> 13)).mul_add(0xc2b2_ae35, 0.into());
    bits ^ (bits >> 16)
}
