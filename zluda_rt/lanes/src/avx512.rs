//! One AVX-512 register.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{
    Lanes, Mask, Row, WIDTH, Wide, Words, bias_by_shuffle, features, intrinsics, operators,
    unrolled,
};

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Avx512(__m512);

macro_rules! binary {
    ($($name:ident $intrinsic:expr;)*) => {
        intrinsics! {$(
            fn $name(self, other: Self) -> Self { cast($intrinsic(cast(self), cast(other))) }
        )*}
    };
}

operators! { Avx512:
    Add add _mm512_add_ps;
    Sub sub _mm512_sub_ps;
    Mul mul _mm512_mul_ps;
    Div div _mm512_div_ps;
    BitAnd bitand _mm512_and_si512;
    BitOr bitor _mm512_or_si512;
    BitXor bitxor _mm512_xor_si512;
}

impl Avx512 {
    intrinsics! {
        // Transposes the 4 x 4 words of each quarter for itself.
        fn transpose(a: __m512, b: __m512, c: __m512, d: __m512) -> [Self; 4] {
            let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
            [
                Self(_mm512_shuffle_ps::<0x44>(ab_low, cd_low)),
                Self(_mm512_shuffle_ps::<0xEE>(ab_low, cd_low)),
                Self(_mm512_shuffle_ps::<0x44>(ab_high, cd_high)),
                Self(_mm512_shuffle_ps::<0xEE>(ab_high, cd_high)),
            ]
        }

        // Transposes 4 x 4 quarters.
        fn transpose_quarters(a: &Words, b: &Words, c: &Words, d: &Words) -> [__m512; 4] {
            let (a, b, c, d) = (cast(*a), cast(*b), cast(*c), cast(*d));
            let (ab_low, ab_high) = (_mm512_shuffle_f32x4::<0x44>(a, b), _mm512_shuffle_f32x4::<0xEE>(a, b));
            let (cd_low, cd_high) = (_mm512_shuffle_f32x4::<0x44>(c, d), _mm512_shuffle_f32x4::<0xEE>(c, d));
            [
                _mm512_shuffle_f32x4::<0x88>(ab_low, cd_low),
                _mm512_shuffle_f32x4::<0xDD>(ab_low, cd_low),
                _mm512_shuffle_f32x4::<0x88>(ab_high, cd_high),
                _mm512_shuffle_f32x4::<0xDD>(ab_high, cd_high),
            ]
        }

        // The first rows of all four, and the second rows.
        fn sort_halves(a: &[Row; 2], b: &[Row; 2], c: &[Row; 2], d: &[Row; 2]) -> [__m512; 2] {
            let ab = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(cast(*a)), cast(*b));
            let cd = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(cast(*c)), cast(*d));
            [_mm512_shuffle_f32x4::<0x88>(ab, cd), _mm512_shuffle_f32x4::<0xDD>(ab, cd)]
        }

        fn shuffle_bytes(self, picks: Row) -> Self {
            cast(_mm512_shuffle_epi8(cast(self), cast([picks; 4])))
        }

        fn quarters(a: Row, b: Row, c: Row, d: Row) -> __m512 {
            let all = _mm512_insertf32x4::<1>(_mm512_castps128_ps512(cast(a)), cast(b));
            _mm512_insertf32x4::<3>(_mm512_insertf32x4::<2>(all, cast(c)), cast(d))
        }
    }
}

impl Lanes for Avx512 {
    features!("avx512f", "avx512vl", "avx512dq", "avx512bw", "bmi1", "bmi2", "popcnt");

    #[inline(always)]
    fn from_rows(row: impl Fn(usize) -> Row) -> [Self; 4] {
        Self::transpose(
            Self::quarters(row(0), row(4), row(8), row(12)),
            Self::quarters(row(1), row(5), row(9), row(13)),
            Self::quarters(row(2), row(6), row(10), row(14)),
            Self::quarters(row(3), row(7), row(11), row(15)),
        )
    }

    #[inline(always)]
    fn from_lines<'a>(line: impl Fn(usize) -> &'a Words) -> [Self; WIDTH] {
        let a = Self::transpose_quarters(line(0), line(4), line(8), line(12));
        let b = Self::transpose_quarters(line(1), line(5), line(9), line(13));
        let c = Self::transpose_quarters(line(2), line(6), line(10), line(14));
        let d = Self::transpose_quarters(line(3), line(7), line(11), line(15));
        cast([
            Self::transpose(a[0], b[0], c[0], d[0]),
            Self::transpose(a[1], b[1], c[1], d[1]),
            Self::transpose(a[2], b[2], c[2], d[2]),
            Self::transpose(a[3], b[3], c[3], d[3]),
        ])
    }

    #[inline(always)]
    fn from_double_rows<'a>(rows: impl Fn(usize) -> &'a [Row; 2]) -> [Self; 8] {
        let a = Self::sort_halves(rows(0), rows(4), rows(8), rows(12));
        let b = Self::sort_halves(rows(1), rows(5), rows(9), rows(13));
        let c = Self::sort_halves(rows(2), rows(6), rows(10), rows(14));
        let d = Self::sort_halves(rows(3), rows(7), rows(11), rows(15));
        cast([Self::transpose(a[0], b[0], c[0], d[0]), Self::transpose(a[1], b[1], c[1], d[1])])
    }

    #[inline(always)]
    fn for_rows([a, b, c, d]: [Self; 4], mut take: impl FnMut(usize, Row)) {
        let rows: [[Row; 4]; 4] = cast(Self::transpose(a.0, b.0, c.0, d.0));
        unrolled!(lane in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 {
            take(lane, rows[lane % 4][lane / 4]);
        });
    }

    #[inline(always)]
    fn to_lines(columns: &[Self; WIDTH]) -> [Words; WIDTH] {
        let lines: [Words; WIDTH] = cast(*columns);
        cast(Self::from_lines(|lane| &lines[lane]))
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> u32 {
        cast::<_, [u32; WIDTH]>(self.broadcast(lane % WIDTH))[0]
    }

    #[inline(always)]
    fn biased_byte(self, byte: usize) -> Self {
        bias_by_shuffle(self, byte, Self::shuffle_bytes)
    }

    binary! {
        min _mm512_min_ps;
        max _mm512_max_ps;
        add_int _mm512_add_epi32;
        sub_int _mm512_sub_epi32;
        min_int _mm512_min_epi32;
        min_unsigned _mm512_min_epu32;
        max_int _mm512_max_epi32;
        shift_bits_left _mm512_sllv_epi32;
    }

    intrinsics! {
        fn splat(value: f32) -> Self {
            Self(_mm512_set1_ps(value))
        }

        fn mul_add(self, factor: Self, addend: Self) -> Self {
            Self(_mm512_fmadd_ps(self.0, factor.0, addend.0))
        }

        fn and_or(self, mask: Self, bits: Self) -> Self {
            cast(_mm512_ternarylogic_epi32::<0xEA>(cast(self), cast(mask), cast(bits)))
        }

        fn lt(self, other: Self) -> Mask {
            _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0)
        }

        fn le(self, other: Self) -> Mask {
            _mm512_cmp_ps_mask::<_CMP_LE_OQ>(self.0, other.0)
        }

        fn lt_int(self, other: Self) -> Mask {
            _mm512_cmplt_epi32_mask(cast(self), cast(other))
        }

        fn eq_int(self, other: Self) -> Mask {
            _mm512_cmpeq_epi32_mask(cast(self), cast(other))
        }

        fn select(mask: Mask, set: Self, clear: Self) -> Self {
            Self(_mm512_mask_blend_ps(mask, clear.0, set.0))
        }

        fn if_negative(self, set: Self, clear: Self) -> Self {
            Self::select(_mm512_movepi32_mask(cast(self)), set, clear)
        }

        fn compress(self, mask: Mask, to: &mut [u32]) {
            Self(_mm512_mask_compress_ps(self.0, mask, self.0)).store(to);
        }

        fn broadcast(self, lane: usize) -> Self {
            Self(_mm512_permutexvar_ps(_mm512_set1_epi32(lane as i32), self.0))
        }

        fn shift_bits_right(self, count: u32) -> Self {
            cast(_mm512_srlv_epi32(cast(self), _mm512_set1_epi32(count as i32)))
        }

        fn to_rows(columns: [Self; 4]) -> [Row; WIDTH] {
            let [Self(a), Self(b), Self(c), Self(d)] = columns;
            let low = cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            let (ac_low, ac_high) =
                (_mm512_permutex2var_ps(a, low, c), _mm512_permutex2var_ps(a, high, c));
            let (bd_low, bd_high) =
                (_mm512_permutex2var_ps(b, low, d), _mm512_permutex2var_ps(b, high, d));
            cast([
                _mm512_permutex2var_ps(ac_low, low, bd_low),
                _mm512_permutex2var_ps(ac_low, high, bd_low),
                _mm512_permutex2var_ps(ac_high, low, bd_high),
                _mm512_permutex2var_ps(ac_high, high, bd_high),
            ])
        }
    }
}

impl Wide for Avx512 {
    type Register = Self;

    intrinsics! {
        fn from_bytes(bytes: &[u8; WIDTH]) -> Self {
            Self(_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(cast(*bytes))))
        }

        fn swap_halves(self) -> Self {
            Self(_mm512_shuffle_f32x4::<0x4E>(self.0, self.0))
        }

        fn greatest(self) -> f32 {
            _mm512_reduce_max_ps(self.0)
        }

        fn sort_low_half(self) -> Self {
            let sorted = super::avx2::sort_eight(_mm512_castsi512_si256(cast(self)));
            cast(_mm512_zextsi256_si512(sorted))
        }

        fn interleave(self, other: Self) -> Self {
            let picks = cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
            Self(_mm512_permutex2var_ps(self.0, picks, other.0))
        }
    }
}
