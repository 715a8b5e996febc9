//! AVX2 registers.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::pair::Pair;
use super::{
    Lanes, Mask, Row, WIDTH, Wide, bias_by_shuffle, features, intrinsics, operators, unrolled,
};

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Ymm(__m256);

pub type Avx2 = Pair<Ymm>;

/// For each mask of eight lanes, the numbers of its lanes, one to a byte.
static SET_LANES: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

macro_rules! binary {
    ($($name:ident $intrinsic:expr;)*) => {
        intrinsics! {$(
            fn $name(self, other: Self) -> Self { cast($intrinsic(cast(self), cast(other))) }
        )*}
    };
}

macro_rules! comparisons {
    ($($name:ident $intrinsic:expr;)*) => {
        intrinsics! {$(
            fn $name(self, other: Self) -> Mask {
                _mm256_movemask_ps(cast($intrinsic(cast(self), cast(other)))) as Mask
            }
        )*}
    };
}

operators! { Ymm:
    Add add _mm256_add_ps;
    Sub sub _mm256_sub_ps;
    Mul mul _mm256_mul_ps;
    Div div _mm256_div_ps;
    BitAnd bitand _mm256_and_ps;
    BitOr bitor _mm256_or_ps;
    BitXor bitxor _mm256_xor_ps;
}

/// One stage of a sorting network: the lanes of `$greater` take the greater of their pair.
macro_rules! exchange {
    ($keys:ident, $partners:expr, $greater:literal) => {{
        let partners = $partners;
        let least = _mm256_min_epi32($keys, partners);
        _mm256_blend_epi32::<$greater>(least, _mm256_max_epi32($keys, partners))
    }};
}

/// Puts eight integers in descending order.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn sort_eight(keys: __m256i) -> __m256i {
    let reversed = cast([7, 6, 5, 4, 3, 2, 1, 0]);
    let keys = exchange!(keys, _mm256_shuffle_epi32::<0xB1>(keys), 0x55);
    let keys = exchange!(keys, _mm256_shuffle_epi32::<0x1B>(keys), 0x33);
    let keys = exchange!(keys, _mm256_shuffle_epi32::<0xB1>(keys), 0x55);
    let keys = exchange!(keys, _mm256_permutevar8x32_epi32(keys, reversed), 0x0F);
    let keys = exchange!(keys, _mm256_shuffle_epi32::<0x4E>(keys), 0x33);
    exchange!(keys, _mm256_shuffle_epi32::<0xB1>(keys), 0x55)
}

impl Ymm {
    comparisons! {
        gt_int _mm256_cmpgt_epi32;
    }

    intrinsics! {
        fn widen(bytes: u64) -> __m256i {
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes as i64))
        }

        fn shuffle_bytes(self, picks: Row) -> Self {
            cast(_mm256_shuffle_epi8(cast(self), cast([picks; 2])))
        }

        // Transposes the low and the high 4 x 4 words, each for itself.
        fn transpose(a: __m256, b: __m256, c: __m256, d: __m256) -> [__m256; 4] {
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            [
                _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                _mm256_shuffle_ps::<0xEE>(ab_low, cd_low),
                _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm256_shuffle_ps::<0xEE>(ab_high, cd_high),
            ]
        }

        fn halves(low: Row, high: Row) -> __m256 {
            _mm256_set_m128(cast(high), cast(low))
        }
    }
}

impl Lanes for Ymm {
    features!("avx2", "fma", "bmi1", "bmi2", "popcnt");

    binary! {
        min _mm256_min_ps;
        max _mm256_max_ps;
        add_int _mm256_add_epi32;
        sub_int _mm256_sub_epi32;
        min_int _mm256_min_epi32;
        min_unsigned _mm256_min_epu32;
        max_int _mm256_max_epi32;
        shift_bits_left _mm256_sllv_epi32;
    }

    comparisons! {
        lt _mm256_cmp_ps::<_CMP_LT_OQ>;
        le _mm256_cmp_ps::<_CMP_LE_OQ>;
        eq_int _mm256_cmpeq_epi32;
    }

    #[inline(always)]
    fn lt_int(self, other: Self) -> Mask {
        other.gt_int(self)
    }

    #[inline(always)]
    fn select(mask: Mask, set: Self, clear: Self) -> Self {
        let to_sign = Self::splat_bits(31) ^ Self::lane_numbers();
        Self::splat_bits(mask.into()).shift_bits_left(to_sign).if_negative(set, clear)
    }

    #[inline(always)]
    fn biased_byte(self, byte: usize) -> Self {
        bias_by_shuffle(self, byte, Self::shuffle_bytes)
    }

    #[inline(always)]
    fn from_rows(row: impl Fn(usize) -> Row) -> [Self; 4] {
        cast(Self::transpose(
            Self::halves(row(0), row(4)),
            Self::halves(row(1), row(5)),
            Self::halves(row(2), row(6)),
            Self::halves(row(3), row(7)),
        ))
    }

    #[inline(always)]
    fn for_rows([a, b, c, d]: [Self; 4], mut take: impl FnMut(usize, Row)) {
        let rows: [[Row; 2]; 4] = cast(Self::transpose(a.0, b.0, c.0, d.0));
        unrolled!(lane in 0 1 2 3 4 5 6 7 {
            take(lane, rows[lane % 4][lane / 4]);
        });
    }

    intrinsics! {
        fn splat(value: f32) -> Self {
            Self(_mm256_set1_ps(value))
        }

        fn mul_add(self, factor: Self, addend: Self) -> Self {
            Self(_mm256_fmadd_ps(self.0, factor.0, addend.0))
        }

        fn if_negative(self, set: Self, clear: Self) -> Self {
            Self(_mm256_blendv_ps(clear.0, set.0, self.0))
        }

        fn compress(self, mask: Mask, to: &mut [u32]) {
            let lanes = Self::widen(SET_LANES[usize::from(mask as u8)]);
            Self(_mm256_permutevar8x32_ps(self.0, lanes)).store(to);
        }

        fn shift_bits_right(self, count: u32) -> Self {
            cast(_mm256_srlv_epi32(cast(self), _mm256_set1_epi32(count as i32)))
        }
    }
}

impl Wide for Avx2 {
    type Register = Ymm;

    #[inline(always)]
    fn swap_halves(self) -> Self {
        Self([self.0[1], self.0[0]])
    }

    intrinsics! {
        fn from_bytes(bytes: &[u8; WIDTH]) -> Self {
            let [low, high]: [u64; 2] = cast(*bytes);
            cast([_mm256_cvtepi32_ps(Ymm::widen(low)), _mm256_cvtepi32_ps(Ymm::widen(high))])
        }

        fn greatest(self) -> f32 {
            let Ymm(eight) = self.0[0].max(self.0[1]);
            let four = _mm_max_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        }

        fn sort_low_half(self) -> Self {
            Self([cast(sort_eight(cast(self.0[0]))), self.0[1]])
        }

        fn interleave(self, other: Self) -> Self {
            let (Ymm(a), Ymm(b)) = (self.0[0], other.0[0]);
            let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            cast([_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high)])
        }
    }
}
