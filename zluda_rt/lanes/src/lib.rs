//! Vectors on each instruction set: of one register, and of 16 lanes.
//!
//! Code that is generic over [`Lanes`] must be `#[inline(always)]` and run inside
//! [`Lanes::enabled`]; otherwise each operation becomes a call.

mod avx2;
mod avx512;
mod baseline;
mod pair;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

pub use avx2::Avx2;
pub use avx512::Avx512;
pub use baseline::Baseline;
use bytemuck::{Pod, Zeroable};

/// The most lanes that a vector has. Arrays with something for each lane are this long.
pub const WIDTH: usize = 16;

/// The float in which a byte can be dropped into the second byte to be added to it.
pub const BYTE_BIAS: f32 = 32768.0;

/// One bit for each lane.
pub type Mask = u16;

/// The instructions that traversal uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Avx512,
    Avx2,
    Baseline,
}

impl Isa {
    /// From the fastest to the slowest.
    pub const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Baseline];

    /// The fastest that this processor has.
    pub fn detect() -> Self {
        Self::ALL.into_iter().find(|isa| isa.is_supported()).unwrap_or(Self::Baseline)
    }

    pub fn is_supported(self) -> bool {
        match self {
            Self::Avx512 => Avx512::is_supported(),
            Self::Avx2 => Avx2::is_supported(),
            Self::Baseline => Baseline::is_supported(),
        }
    }
}

/// The contents of a vector, in memory.
#[repr(C, align(64))]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Words(pub [u32; WIDTH]);

/// Four consecutive words that belong to one lane.
pub type Row = [u32; 4];

/// A word in each lane. They are floats, except to the operations that say `int` or `bits`, where
/// they are signed integers. An implementation may be used only where it [is supported].
///
/// [is supported]: Lanes::is_supported
pub trait Lanes:
    Pod
    + Send
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    const LANES: usize = size_of::<Self>() / 4;
    const ALL: Mask = Mask::MAX >> (WIDTH - Self::LANES);

    fn is_supported() -> bool;

    /// Runs `work`, which must inline, as a function compiled for this instruction set.
    fn enabled<R>(work: impl FnOnce() -> R) -> R;

    fn splat(value: f32) -> Self;
    /// One byte of each word, plus `BYTE_BIAS`.
    fn biased_byte(self, byte: usize) -> Self;
    /// May round once or twice.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Both give `other` if either operand is a NaN.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn lt(self, other: Self) -> Mask;
    fn le(self, other: Self) -> Mask;

    fn add_int(self, other: Self) -> Self;
    fn sub_int(self, other: Self) -> Self;
    fn min_int(self, other: Self) -> Self;
    fn min_unsigned(self, other: Self) -> Self;
    fn max_int(self, other: Self) -> Self;
    fn lt_int(self, other: Self) -> Mask;
    fn eq_int(self, other: Self) -> Mask;
    /// Shifts in zeros, by any unsigned count.
    fn shift_bits_left(self, counts: Self) -> Self;
    fn shift_bits_right(self, count: u32) -> Self;

    fn select(mask: Mask, set: Self, clear: Self) -> Self;
    /// Like `select`, by the sign bits of `self`.
    fn if_negative(self, set: Self, clear: Self) -> Self;

    /// Writes the lanes of `mask` to the start of `to`, and anything to the rest of one vector.
    fn compress(self, mask: Mask, to: &mut [u32]);

    /// One lane in all lanes.
    #[inline(always)]
    fn broadcast(self, lane: usize) -> Self {
        Self::splat_bits(self.lane(lane))
    }

    /// Transposes the row of each lane into four vectors.
    fn from_rows(row: impl Fn(usize) -> Row) -> [Self; 4];
    /// The reverse: gives `take` each lane with its row.
    fn for_rows(columns: [Self; 4], take: impl FnMut(usize, Row));

    #[inline(always)]
    fn to_rows(columns: [Self; 4]) -> [Row; WIDTH] {
        let mut rows = [[0; 4]; WIDTH];
        Self::for_rows(
            columns,
            #[inline(always)]
            |lane, row| rows[lane] = row,
        );
        rows
    }

    #[inline(always)]
    fn from_double_rows<'a>(rows: impl Fn(usize) -> &'a [Row; 2]) -> [Self; 8] {
        let [a, b, c, d] = Self::from_rows(|lane| rows(lane)[0]);
        let [e, f, g, h] = Self::from_rows(|lane| rows(lane)[1]);
        [a, b, c, d, e, f, g, h]
    }

    /// Transposes the cache line of each lane into vectors. Those that go unused cost little.
    #[inline(always)]
    fn from_lines<'a>(line: impl Fn(usize) -> &'a Words) -> [Self; WIDTH] {
        let rows = |lane| bytemuck::cast_ref::<_, [Row; 4]>(line(lane));
        bytemuck::cast([
            Self::from_rows(|lane| rows(lane)[0]),
            Self::from_rows(|lane| rows(lane)[1]),
            Self::from_rows(|lane| rows(lane)[2]),
            Self::from_rows(|lane| rows(lane)[3]),
        ])
    }

    #[inline(always)]
    fn to_lines(columns: &[Self; WIDTH]) -> [Words; WIDTH] {
        let mut lines = [[[0; 4]; 4]; WIDTH];
        for (quarter, &columns) in columns.as_chunks().0.iter().enumerate() {
            Self::for_rows(
                columns,
                #[inline(always)]
                |lane, row| lines[lane][quarter] = row,
            );
        }
        bytemuck::cast(lines)
    }

    #[inline(always)]
    fn splat_bits(bits: u32) -> Self {
        Self::splat(f32::from_bits(bits))
    }

    /// From the start of `bits`.
    #[inline(always)]
    fn from_bits(bits: &[u32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bits[..Self::LANES]))
    }

    /// Writes to the start of `bits`.
    #[inline(always)]
    fn store(self, bits: &mut [u32]) {
        bits[..Self::LANES].copy_from_slice(bytemuck::cast_slice(&[self]));
    }

    #[inline(always)]
    fn to_bits(self) -> [u32; WIDTH] {
        // Reading lanes from memory is cheaper than the extractions that the compiler would choose.
        let mut words = Words::default();
        self.store(&mut words.0);
        std::hint::black_box(&mut words).0
    }

    #[inline(always)]
    fn to_floats(self) -> [f32; WIDTH] {
        bytemuck::cast(self.to_bits())
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> u32 {
        bytemuck::cast_slice(&[self])[lane % Self::LANES]
    }

    #[inline(always)]
    fn lane_numbers() -> Self {
        Self::from_bits(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// `self & mask | bits`, which the compiler does not always make one instruction of.
    #[inline(always)]
    fn and_or(self, mask: Self, bits: Self) -> Self {
        self & mask | bits
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self & Self::splat_bits(i32::MAX as u32)
    }

    /// The lanes that share a bit with `bits`.
    #[inline(always)]
    fn has_bits(self, bits: Self) -> Mask {
        (self & bits).eq_int(Self::zeroed()) ^ Self::ALL
    }
}

/// A vector of [`WIDTH`] lanes, which may take several registers.
pub trait Wide: Lanes {
    /// Work that needs many vectors at once is faster on these.
    type Register: Lanes;

    fn from_bytes(bytes: &[u8; WIDTH]) -> Self;
    fn swap_halves(self) -> Self;
    /// The greatest lane, if none is a NaN.
    fn greatest(self) -> f32;
    /// Puts the first eight integers in descending order.
    fn sort_low_half(self) -> Self;
    /// The first eight lanes of both, in turn.
    fn interleave(self, other: Self) -> Self;
}

/// The numbers of the bits that are set, in order.
#[inline(always)]
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        first
    })
}

/// The lanes of a mask, in order. The remainder spares their users a bounds check.
#[inline(always)]
pub fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> {
    members(mask.into()).map(|lane| lane % WIDTH)
}

/// The first `count` lanes.
#[inline(always)]
pub fn first_lanes(count: usize) -> Mask {
    ((1u32 << count.min(WIDTH)) - 1) as Mask
}

/// Implements `is_supported` and `enabled` for a list of target features.
macro_rules! features {
    ($($feature:tt),*) => {
        fn is_supported() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }

        #[inline(always)]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            $(#[target_feature(enable = $feature)])*
            fn run<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: This type is used only where it is supported.
            unsafe { run(work) }
        }
    };
}

/// Defines methods whose bodies use the intrinsics of their type's instruction set.
macro_rules! intrinsics {
    ($(fn $name:ident($($parameter:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) $(-> $result)? {
            // SAFETY: This type is used only where it is supported.
            unsafe { $body }
        }
    )*};
}

/// Implements operators by the type's macro `binary`.
macro_rules! operators {
    ($ty:ty: $($operator:ident $method:ident $operation:expr;)*) => {$(
        impl std::ops::$operator for $ty {
            type Output = Self;
            binary!($method $operation;);
        }
    )*};
}

/// Evaluates an expression in a function that is compiled for the instruction set of `$lanes`.
#[macro_export]
macro_rules! outlined {
    ($lanes:ty, $work:expr) => {
        <$lanes>::enabled(
            #[inline(always)]
            || $work,
        )
    };
}

/// A closure that is sure to be inlined, and so has the instruction set of its caller.
#[macro_export]
macro_rules! inlined {
    ($closure:expr) => {{
        #[inline(always)]
        $closure
    }};
}

/// A loop that is sure to be unrolled, so that the vectors it indexes stay in registers.
#[macro_export]
macro_rules! unrolled {
    ($index:ident in $($value:literal)* $body:block) => {
        let mut body = {
            #[inline(always)]
            |$index: usize| $body
        };
        $(body($value);)*
    };
}

/// What `biased_byte` shuffles, in each group of four words: the byte goes second, and the second
/// byte, which is the top of `BYTE_BIAS` by then, goes last. A set top bit gives a zero.
#[inline(always)]
fn bias_picks(byte: usize) -> Row {
    std::array::from_fn(|word| {
        u32::from_le_bytes([128, (4 * word + byte) as u8, 128, 4 * word as u8 + 1])
    })
}

/// `shuffle` takes a vector and [`bias_picks`].
#[inline(always)]
fn bias_by_shuffle<V: Lanes>(words: V, byte: usize, shuffle: impl Fn(V, Row) -> V) -> V {
    let bias = BYTE_BIAS.to_bits();
    match byte {
        1 => words.and_or(V::splat_bits(0xFF00), V::splat_bits(bias)),
        _ => shuffle(
            words.and_or(V::splat_bits(!0xFF00), V::splat_bits(bias >> 16)),
            bias_picks(byte),
        ),
    }
}

use {features, intrinsics, operators};
