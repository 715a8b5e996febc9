use std::f32::consts::TAU;
use std::ops::{Neg, Not, Shr};

use super::Lanes;
use crate::common::Bits;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Float<L: Lanes>(pub L::Floats);

/// Its arithmetic wraps.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Int<L: Lanes>(pub L::Ints);

#[derive(Clone, Copy)]
pub struct Mask<L: Lanes>(pub L::Flags);

operators! {
    Float, |a, b|
    Add add Self(a.0 + b.0);
    Sub sub Self(a.0 - b.0);
    Mul mul Self(a.0 * b.0);
    Div div Self(a.0 / b.0);
}

operators! {
    Int, |a, b|
    Add add Self(L::wrapping_add(a.0, b.0));
    Mul mul Self(L::wrapping_mul(a.0, b.0));
    BitAnd bitand Self(a.0 & b.0);
    BitXor bitxor Self(a.0 ^ b.0);
}

operators! {
    Mask, |a, b|
    BitAnd bitand Self(a.0 & b.0);
    BitOr bitor Self(a.0 | b.0);
}

impl<L: Lanes> From<f32> for Float<L> {
    inlined! { fn from(value: f32) -> Self { Self(L::splat(value)) } }
}

impl<L: Lanes> From<u32> for Int<L> {
    inlined! { fn from(value: u32) -> Self { Float::from(f32::from_bits(value)).to_bits() } }
}

impl<L: Lanes> std::ops::Sub<Float<L>> for f32 {
    type Output = Float<L>;

    inlined! { fn sub(self, other: Float<L>) -> Float<L> { Float::from(self) - other } }
}

impl<L: Lanes> Neg for Float<L> {
    type Output = Self;

    inlined! { fn neg(self) -> Self { Self(-self.0) } }
}

impl<L: Lanes> Shr<u32> for Int<L> {
    type Output = Self;

    inlined! { fn shr(self, count: u32) -> Self { Self(self.0 >> count) } }
}

impl<L: Lanes> Not for Mask<L> {
    type Output = Self;

    inlined! { fn not(self) -> Self { Self(!self.0) } }
}

impl<L: Lanes> Float<L> {
    inlined! {
        pub fn min(self, other: impl Into<Self>) -> Self { Self(L::min(self.0, other.into().0)) }
        pub fn max(self, other: impl Into<Self>) -> Self { Self(L::max(self.0, other.into().0)) }
        pub fn abs(self) -> Self { (self.to_bits() & (u32::MAX >> 1)).reinterpret() }
        pub fn sqrt(self) -> Self { Self(L::sqrt(self.0)) }
        pub fn recip(self) -> Self { Self::from(1.0) / self }
        pub fn floor(self) -> Self { Self(L::floor(self.0)) }
        pub fn fract(self) -> Self { self - self.floor() }
        pub fn mul_add(self, factor: impl Into<Self>, addend: impl Into<Self>) -> Self {
            Self(L::mul_add(self.0, factor.into().0, addend.into().0))
        }
        pub fn lerp(self, to: Self, share: Self) -> Self { (to - self).mul_add(share, self) }

        pub fn lt(self, other: impl Into<Self>) -> Mask<L> { Mask(L::less(self.0, other.into().0)) }
        pub fn gt(self, other: impl Into<Self>) -> Mask<L> { other.into().lt(self) }
        pub fn le(self, other: impl Into<Self>) -> Mask<L> {
            Mask(L::less_or_equal(self.0, other.into().0))
        }
        pub fn ge(self, other: impl Into<Self>) -> Mask<L> { other.into().le(self) }

        pub fn to_int(self) -> Int<L> { Int(L::to_int(self.0)) }
        pub fn to_bits(self) -> Int<L> { Int(L::to_bits(self.0)) }
        pub fn lane(&self, lane: usize) -> f32 { L::lane(&self.0, lane) }
    }

    /// This to the power of two to the power of `count`.
    #[inline(always)]
    pub fn squared_times(mut self, count: u32) -> Self {
        for _ in 0..count {
            self = self * self;
        }
        self
    }

    /// `exp(-self)`, to 1e-4, if this is not negative.
    #[inline(always)]
    pub fn decay(self) -> Self {
        let x = self * (1.0 / 16.0);
        x.mul_add(1.0 / 6.0, 0.5).mul_add(x, 1.0).mul_add(x, 1.0).recip().squared_times(4)
    }

    /// The sine of an angle in turns, to 4e-6.
    #[inline(always)]
    pub fn sin_turns(self) -> Self {
        const ROUNDER: f32 = 12_582_912.0;
        let within_half = self - ((self + ROUNDER) - ROUNDER);
        let x = within_half.min(0.5 - within_half).max(-0.5 - within_half) * TAU;
        let x2 = x * x;
        let series = x2.mul_add(1.0 / 362_880.0, -1.0 / 5040.0).mul_add(x2, 1.0 / 120.0);
        x * series.mul_add(x2, -1.0 / 6.0).mul_add(x2, 1.0)
    }
}

impl<L: Lanes> Int<L> {
    inlined! {
        /// `first` in the first lane, and one more in each next.
        pub fn counting_from(first: u32) -> Self { Self(L::lane_numbers()) + first }
        pub fn equals(self, other: u32) -> Mask<L> { Mask(L::equal(self.0, Self::from(other).0)) }
        pub fn reinterpret(self) -> Float<L> { Float(L::from_bits(self.0)) }
        pub fn lane(&self, lane: usize) -> u32 { L::int_lane(&self.0, lane) }
        pub fn index(&self, lane: usize) -> usize { self.lane(lane) as usize }
    }
}

impl<L: Lanes> Bits for Int<L> {
    type Float = Float<L>;

    inlined! {
        fn mul_add(self, factor: u32, addend: Self) -> Self { self * factor + addend }
        fn to_float(self) -> Float<L> { Float(L::to_float(self.0)) }
    }
}

impl<L: Lanes> Mask<L> {
    inlined! {
        /// The first `count` lanes, or all if there are fewer.
        pub fn first(count: usize) -> Self { Self(L::from_bitmask((1 << count.min(L::WIDTH)) - 1)) }
        pub fn any(self) -> bool { L::to_bitmask(self.0) != 0 }
        pub fn if_any(self) -> Option<Self> { if self.any() { Some(self) } else { None } }
        pub fn count(self) -> usize { L::to_bitmask(self.0).count_ones() as usize }
        pub fn select(self, set: impl Into<Float<L>>, clear: impl Into<Float<L>>) -> Float<L> {
            Float(L::select(self.0, set.into().0, clear.into().0))
        }
        pub fn select_int(self, set: u32, clear: Int<L>) -> Int<L> {
            self.select(f32::from_bits(set), clear.reinterpret()).to_bits()
        }
    }

    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut rest = L::to_bitmask(self.0);
        std::iter::from_fn(move || {
            let lane = (rest != 0).then_some(rest.trailing_zeros() as usize % L::WIDTH);
            rest &= rest.wrapping_sub(1);
            lane
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::benchmark::lanes::Packet;
    use crate::benchmark::processor::with_target;

    fn check_series<L: Lanes>() {
        for first in (0..2000).step_by(L::WIDTH) {
            let x = Int::<L>::counting_from(first).to_float() * 0.0051;
            let (sine, decay) = ((x - 5.0).sin_turns(), x.decay());
            for lane in 0..L::WIDTH {
                let x = x.lane(lane);
                assert!((sine.lane(lane) - (TAU * (x - 5.0).fract()).sin()).abs() < 5e-6, "{x}");
                assert!((decay.lane(lane) - (-x).exp()).abs() < 1e-4, "{x}");
            }
        }
    }

    #[test]
    fn the_series_keep_their_bounds() {
        with_target!(T => check_series::<Packet<T>>());
    }
}
