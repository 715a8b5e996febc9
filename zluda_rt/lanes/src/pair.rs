//! A vector made of two that are half as wide.

use bytemuck::{Pod, Zeroable};

use super::{Lanes, Mask, Row};

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pair<V>(pub(crate) [V; 2]);

/// Defines methods whose operands are all vectors.
macro_rules! by_halves {
    ($($name:ident($($operand:ident),*);)*) => {$(
        #[inline(always)]
        fn $name(self, $($operand: Self),*) -> Self {
            Self([self.0[0].$name($($operand.0[0]),*), self.0[1].$name($($operand.0[1]),*)])
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<V: Lanes> std::ops::$operator for Pair<V> {
            type Output = Self;
            by_halves!($method(other););
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Mask {
            self.0[0].$name(other.0[0]) | self.0[1].$name(other.0[1]) << V::LANES
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<V: Lanes> Lanes for Pair<V> {
    by_halves! {
        min(other);
        max(other);
        add_int(other);
        sub_int(other);
        min_int(other);
        min_unsigned(other);
        max_int(other);
        shift_bits_left(counts);
        mul_add(factor, addend);
        if_negative(set, clear);
    }

    comparisons!(lt le lt_int eq_int);

    fn is_supported() -> bool {
        V::is_supported()
    }

    #[inline(always)]
    fn enabled<R>(work: impl FnOnce() -> R) -> R {
        V::enabled(work)
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([V::splat(value); 2])
    }

    #[inline(always)]
    fn biased_byte(self, byte: usize) -> Self {
        Self([self.0[0].biased_byte(byte), self.0[1].biased_byte(byte)])
    }

    #[inline(always)]
    fn shift_bits_right(self, count: u32) -> Self {
        Self([self.0[0].shift_bits_right(count), self.0[1].shift_bits_right(count)])
    }

    #[inline(always)]
    fn select(mask: Mask, Self(set): Self, Self(clear): Self) -> Self {
        Self([V::select(mask, set[0], clear[0]), V::select(mask >> V::LANES, set[1], clear[1])])
    }

    #[inline(always)]
    fn compress(self, mask: Mask, to: &mut [u32]) {
        let low = mask & V::ALL;
        self.0[0].compress(low, to);
        self.0[1].compress(mask >> V::LANES, &mut to[low.count_ones() as usize..]);
    }

    #[inline(always)]
    fn from_rows(row: impl Fn(usize) -> Row) -> [Self; 4] {
        let [a, b, c, d] = V::from_rows(&row);
        let [e, f, g, h] = V::from_rows(|lane| row(V::LANES + lane));
        [Self([a, e]), Self([b, f]), Self([c, g]), Self([d, h])]
    }

    #[inline(always)]
    fn for_rows([Self(a), Self(b), Self(c), Self(d)]: [Self; 4], mut take: impl FnMut(usize, Row)) {
        V::for_rows([a[0], b[0], c[0], d[0]], &mut take);
        V::for_rows([a[1], b[1], c[1], d[1]], |lane, row| take(V::LANES + lane, row));
    }
}
