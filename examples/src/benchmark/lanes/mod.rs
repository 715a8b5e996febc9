//! Numbers with a value for each ray, so that one text of shading serves single rays and packets.
//!
//! Code that is generic over [`Lanes`] must be `#[inline(always)]` and run inside
//! [`Lanes::natively`]; otherwise each operation becomes a call.

/// Marks each function of a table `#[inline(always)]`.
macro_rules! inlined {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($input:tt)*) -> $output:ty $body:block)*) => {
        $($(#[$doc])* #[inline(always)] $vis fn $name($($input)*) -> $output $body)*
    };
}

/// Implements operators for a type with lanes. The right operand is whatever converts to it.
macro_rules! operators {
    ($ty:ident, |$a:ident, $b:ident| $($operator:ident $method:ident $result:expr;)*) => {$(
        impl<L: Lanes, T: Into<Self>> std::ops::$operator<T> for $ty<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let ($a, $b): (Self, Self) = (self, other.into());
                $result
            }
        }
    )*};
}

/// [`Lanes::gather`] on the lanes `L`, with a closure that is sure to be inlined.
macro_rules! gather {
    ($mask:expr, |$lane:ident| $rows:expr) => {
        L::gather(
            $mask,
            #[inline(always)]
            |$lane| $rows,
        )
    };
}

pub(super) use gather;

mod numbers;
mod packet;
mod single;
mod vector;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shr, Sub};

use glam::Vec4;

pub use numbers::{Float, Int, Mask};
pub use packet::Packet;
pub use single::Single;
pub use vector::Vector;

/// The instructions of one width on one instruction set. Shading uses them through [`Float`],
/// [`Int`], [`Mask`] and [`Vector`].
pub trait Lanes: Copy + 'static {
    const WIDTH: usize;

    /// One lane on the same instruction set.
    type One: Lanes;
    /// Laid out as an array of `f32`.
    type Floats: Copy
        + Add<Output = Self::Floats>
        + Sub<Output = Self::Floats>
        + Mul<Output = Self::Floats>
        + Div<Output = Self::Floats>
        + Neg<Output = Self::Floats>;
    /// Laid out as an array of `u32`.
    type Ints: Copy
        + BitAnd<Output = Self::Ints>
        + BitXor<Output = Self::Ints>
        + Shr<u32, Output = Self::Ints>;
    type Flags: Copy
        + BitAnd<Output = Self::Flags>
        + BitOr<Output = Self::Flags>
        + Not<Output = Self::Flags>;

    /// Runs `work` as a function compiled for the instruction set.
    fn natively<R>(work: impl FnOnce() -> R) -> R;

    fn splat(value: f32) -> Self::Floats;
    fn min(a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn max(a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn sqrt(a: Self::Floats) -> Self::Floats;
    fn floor(a: Self::Floats) -> Self::Floats;
    /// Fused where the processor can.
    fn mul_add(a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    fn less(a: Self::Floats, b: Self::Floats) -> Self::Flags;
    fn less_or_equal(a: Self::Floats, b: Self::Floats) -> Self::Flags;
    fn select(flags: Self::Flags, set: Self::Floats, clear: Self::Floats) -> Self::Floats;

    fn to_bits(a: Self::Floats) -> Self::Ints;
    fn from_bits(a: Self::Ints) -> Self::Floats;
    /// These two take integers as signed. Out of range, the result is any number.
    fn to_int(a: Self::Floats) -> Self::Ints;
    fn to_float(a: Self::Ints) -> Self::Floats;

    fn lane_numbers() -> Self::Ints;
    fn lane(a: &Self::Floats, lane: usize) -> f32;
    fn int_lane(a: &Self::Ints, lane: usize) -> u32;
    fn wrapping_add(a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn wrapping_mul(a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn equal(a: Self::Ints, b: Self::Ints) -> Self::Flags;

    fn to_bitmask(flags: Self::Flags) -> u32;
    fn from_bitmask(bits: u32) -> Self::Flags;

    /// Moves the flagged lanes to the front.
    fn compress(a: Self::Floats, flags: Self::Flags) -> Self::Floats;
    /// Deals the front lanes of `a` to the flagged lanes of `onto`.
    fn expand(a: Self::Floats, flags: Self::Flags, onto: Self::Floats) -> Self::Floats;

    /// Transposes the rows of each lane in `mask`, which is not empty. The other lanes are zero.
    fn gather<const ROWS: usize>(
        mask: Mask<Self>,
        rows: impl Fn(usize) -> [Vec4; ROWS],
    ) -> [[Float<Self>; 4]; ROWS];

    /// Adds the row of each lane in `mask`, which is not empty, to the sum at its `index`.
    fn accumulate(mask: Mask<Self>, row: [Float<Self>; 4], index: Int<Self>, sums: &mut [Vec4]);
}
