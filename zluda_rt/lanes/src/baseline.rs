//! Plain arrays, for any processor.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::pair::Pair;
use super::{BYTE_BIAS, Lanes, Mask, Row, WIDTH, Wide, operators};

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Quad(Row);

pub type Baseline = Pair<Pair<Quad>>;

impl Quad {
    #[inline]
    fn zip<T: Pod>(self, other: Self, operation: impl Fn(T, T) -> T) -> Self {
        let (a, b): ([T; 4], [T; 4]) = (bytemuck::cast(self), bytemuck::cast(other));
        bytemuck::cast::<[T; 4], _>(from_fn(|lane| operation(a[lane], b[lane])))
    }

    #[inline]
    fn compare<T: Pod>(self, other: Self, holds: impl Fn(T, T) -> bool) -> Mask {
        let (a, b): ([T; 4], [T; 4]) = (bytemuck::cast(self), bytemuck::cast(other));
        (0..4).fold(0, |mask, lane| mask | Mask::from(holds(a[lane], b[lane])) << lane)
    }
}

macro_rules! binary {
    ($($name:ident $operation:expr;)*) => {$(
        #[inline]
        fn $name(self, other: Self) -> Self {
            self.zip(other, $operation)
        }
    )*};
}

operators! { Quad:
    Add add f32::add;
    Sub sub f32::sub;
    Mul mul f32::mul;
    Div div f32::div;
    BitAnd bitand u32::bitand;
    BitOr bitor u32::bitor;
    BitXor bitxor u32::bitxor;
}

impl Lanes for Quad {
    binary! {
        min |a: f32, b| if a < b { a } else { b };
        max |a: f32, b| if a > b { a } else { b };
        add_int i32::wrapping_add;
        sub_int i32::wrapping_sub;
        min_int i32::min;
        min_unsigned u32::min;
        max_int i32::max;
        shift_bits_left u32::unbounded_shl;
    }

    #[inline]
    fn is_supported() -> bool {
        true
    }

    #[inline]
    fn enabled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline]
    fn splat(value: f32) -> Self {
        Self([value.to_bits(); 4])
    }

    #[inline]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    #[inline]
    fn lt(self, other: Self) -> Mask {
        self.compare(other, |a: f32, b| a < b)
    }

    #[inline]
    fn le(self, other: Self) -> Mask {
        self.compare(other, |a: f32, b| a <= b)
    }

    #[inline]
    fn lt_int(self, other: Self) -> Mask {
        self.compare(other, |a: i32, b| a < b)
    }

    #[inline]
    fn eq_int(self, other: Self) -> Mask {
        self.compare(other, |a: i32, b| a == b)
    }

    #[inline]
    fn select(mask: Mask, set: Self, clear: Self) -> Self {
        Self(from_fn(|lane| if mask & 1 << lane != 0 { set.0[lane] } else { clear.0[lane] }))
    }

    #[inline]
    fn if_negative(self, set: Self, clear: Self) -> Self {
        Self(from_fn(|lane| if self.0[lane] >> 31 != 0 { set.0[lane] } else { clear.0[lane] }))
    }

    #[inline]
    fn biased_byte(self, byte: usize) -> Self {
        Self(self.0.map(|word| BYTE_BIAS.to_bits() | (word >> (8 * byte) & 255) << 8))
    }

    #[inline]
    fn shift_bits_right(self, count: u32) -> Self {
        Self(self.0.map(|word| word >> count))
    }

    #[inline]
    fn from_rows(row: impl Fn(usize) -> Row) -> [Self; 4] {
        let rows: [Row; 4] = from_fn(row);
        from_fn(|column| Self(rows.map(|row| row[column])))
    }

    #[inline]
    fn for_rows(columns: [Self; 4], mut take: impl FnMut(usize, Row)) {
        (0..4).for_each(|lane| take(lane, columns.map(|column| column.0[lane])));
    }

    #[inline]
    fn compress(self, mask: Mask, to: &mut [u32]) {
        let mut kept = 0;
        for (lane, word) in self.0.into_iter().enumerate() {
            to[kept] = word;
            kept += usize::from(mask >> lane & 1);
        }
    }
}

impl Wide for Baseline {
    type Register = Quad;

    #[inline]
    fn from_bytes(bytes: &[u8; WIDTH]) -> Self {
        bytemuck::cast(bytes.map(f32::from))
    }

    #[inline]
    fn swap_halves(self) -> Self {
        Self([self.0[1], self.0[0]])
    }

    #[inline]
    fn greatest(self) -> f32 {
        self.to_floats().into_iter().fold(f32::NEG_INFINITY, f32::max)
    }

    #[inline]
    fn sort_low_half(self) -> Self {
        let mut words = self.to_bits();
        words[..WIDTH / 2].sort_unstable_by_key(|&word| !word as i32);
        Self::from_bits(&words)
    }

    #[inline]
    fn interleave(self, other: Self) -> Self {
        let both = [self.to_bits(), other.to_bits()];
        Self::from_bits(&from_fn::<_, WIDTH, _>(|lane| both[lane % 2][lane / 2]))
    }
}
