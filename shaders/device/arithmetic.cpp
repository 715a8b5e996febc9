// The arithmetic that PTX has and CPUs lack: the approximate functions, and directed rounding.
// Nothing here loops or reads memory, so that all of it runs across SIMD lanes.

#include "runtime.h"

namespace {

constexpr f32 INFINITE = __builtin_inff();
// Adding this rounds a small float to an integer, which then lies in the sum's low bits.
constexpr f32 ROUNDER = 0x1.8p23F;

INLINE u32 bits_of(f32 x) { return __builtin_bit_cast(u32, x); }
INLINE u64 bits_of(f64 x) { return __builtin_bit_cast(u64, x); }
INLINE f32 float_of(u32 bits) { return __builtin_bit_cast(f32, bits); }
INLINE f64 float_of(u64 bits) { return __builtin_bit_cast(f64, bits); }

// Keeps a NaN.
template <class T>
INLINE T limited(T x, T low, T high) {
    return min(max(x, low), high);
}

// The constant term comes first.
INLINE f32 polynomial(f32 /*x*/, f32 last) { return last; }
template <class... Rest>
INLINE f32 polynomial(f32 x, f32 first, Rest... rest) {
    return __builtin_fmaf(polynomial(x, rest...), x, first);
}

// An angle less its nearest multiple of pi.
struct Angle {
    f32 rest;
    u32 sign_flip;
};

INLINE Angle reduced(f32 x) {
    const f32 rounded = __builtin_fmaf(x, 0.318309886F, ROUNDER);
    const f32 half_turns = rounded - ROUNDER;
    // Both parts of pi are positive, which keeps the sign of a zero.
    const f32 coarse = __builtin_fmaf(half_turns, -3.1415925F, x);
    return {__builtin_fmaf(half_turns, -1.50995799e-07F, coarse), bits_of(rounded) << 31};
}

// Huge angles have no meaningful sine, but programs rely on its range.
INLINE f32 unreduced(f32 value, Angle angle) {
    return float_of(bits_of(limited(value, -1.0F, 1.0F)) ^ angle.sign_flip);
}

INLINE f32 power_of_two(i32 exponent) { return float_of(static_cast<u32>(exponent + 127) << 23); }

// As `Rounding` in `ptx/src/lower/rounding.rs`.
enum class Direction : u32 { TOWARD_ZERO, DOWN, UP };

// Corrects a value that was rounded to nearest. Only the sign of the excess counts: that of the
// exact result less the value. A NaN stands for zero.
template <class Bits, class Float>
INLINE Bits stepped(Bits nearest, bool is_negative, Float excess, Direction direction) {
    const Float outward = is_negative ? -excess : excess;
    const bool rounds_outward = direction == (is_negative ? Direction::DOWN : Direction::UP);
    return nearest + (rounds_outward ? Bits{outward > 0} : -Bits{outward < 0});
}

template <class Float>
INLINE Float stepped(Float nearest, f64 excess, Direction direction) {
    const auto bits = bits_of(nearest);
    return float_of(stepped(bits, (bits >> (8 * sizeof bits - 1)) != 0, excess, direction));
}

// A sum, and what its rounding lost.
struct Sum {
    f64 high;
    f64 low;
};

INLINE Sum exact_sum(f64 a, f64 b) {
    const f64 high = a + b;
    const f64 b_part = high - a;
    return {high, (a - (high - b_part)) + (b - b_part)};
}

INLINE f32 narrowed(Sum sum, Direction direction) {
    const f32 nearest = static_cast<f32>(sum.high);
    return stepped(nearest, (sum.high - nearest) + sum.low, direction);
}

// Terms that cancel give -0 when rounding down, and else +0 as they do when rounding to nearest.
// So a sum is rounded down by rounding its negative up.
template <class Float, class Fma>
INLINE Float with_signed_zero(Fma fma, Float a, Float b, Float c, Direction direction) {
    const bool is_down = direction == Direction::DOWN;
    const Float result =
        fma(is_down ? -a : a, b, is_down ? -c : c, is_down ? Direction::UP : direction);
    return is_down ? -result : result;
}

// The sign of `a - b * c`. A residue that underflows to zero still has its sign.
INLINE f64 residue_sign(f64 a, f64 b, f64 c) {
    const f64 residue = __builtin_fma(-b, c, a);
    const bool is_negative = bits_of(residue) >> 63;
    const bool is_positive = bits_of(__builtin_fma(b, c, -a)) >> 63;
    return (a == 0) | __builtin_isnan(residue) ? 0 : is_positive - is_negative;
}

// For a finite number: `fraction * 2^exponent`, with a fraction of zero or from 1 to 2 in size.
struct Split {
    f64 fraction;
    i32 exponent;
};

INLINE Split split(f64 x) {
    constexpr u64 exponent_bits = u64{0x7ff} << 52;
    const bool is_denormal = (bits_of(x) & exponent_bits) == 0;
    const u64 bits = bits_of(is_denormal ? x * 0x1p54 : x);
    const i32 exponent =
        static_cast<i32>((bits & exponent_bits) >> 52) - (is_denormal ? 1077 : 1023);
    return {x == 0 ? x : float_of((bits & ~exponent_bits) | bits_of(1.0)), exponent};
}

// `x / 2^exponent`, except that sizes too far from 1 to overlap a product of fractions are alike.
INLINE f64 rescaled(f64 x, i32 exponent) {
    const Split parts = split(x);
    const i32 difference = limited(parts.exponent - exponent, -300, 300);
    return parts.fraction * float_of(static_cast<u64>(difference + 1023) << 52);
}

// The sign of `a * b + c - nearest` for finite numbers, by Boldo and Muller's exact error of an
// FMA. That needs a range without overflow and underflow.
INLINE f64 fma_excess(f64 a, f64 b, f64 c, f64 nearest) {
    const Split x = split(a);
    const Split y = split(b);
    const f64 addend = rescaled(c, x.exponent + y.exponent);
    const f64 product = x.fraction * y.fraction;
    const Sum small = exact_sum(addend, __builtin_fma(x.fraction, y.fraction, -product));
    const Sum large = exact_sum(product, small.high);
    const f64 unbounded = __builtin_fma(x.fraction, y.fraction, addend);
    const f64 error = ((large.high - unbounded) + large.low) + small.low;
    return (unbounded - rescaled(nearest, x.exponent + y.exponent)) + error;
}

} // namespace

// The coefficients are minimax fits over the reduced ranges.

ROUTINE f32 __zrt_sin(f32 x) {
    const Angle angle = reduced(x);
    const f32 ratio = polynomial(angle.rest * angle.rest, 1.0F, -0.166666597F, 0.00833306462F,
                                 -0.000198094727F, 2.60547699e-06F);
    return unreduced(angle.rest * ratio, angle);
}

ROUTINE f32 __zrt_cos(f32 x) {
    const Angle angle = reduced(x);
    const f32 cosine = polynomial(angle.rest * angle.rest, 1.0F, -0.499999315F, 0.0416639745F,
                                  -0.00138557958F, 2.31912181e-05F);
    return unreduced(cosine, angle);
}

ROUTINE f32 __zrt_exp2(f32 x) {
    const f32 exponent = limited(x, -152.0F, 129.0F);
    const f32 rounded = exponent + ROUNDER;
    const f32 power = polynomial(exponent - (rounded - ROUNDER), 1.0F, 0.693147182F, 0.240226477F,
                                 0.0555033237F, 0.00961843692F, 0.00133988785F, 0.000153533751F);
    // With two factors, overflow and underflow come about by themselves.
    const i32 whole = static_cast<i32>(bits_of(rounded) - bits_of(ROUNDER));
    return power * power_of_two(whole >> 1) * power_of_two(whole - (whole >> 1));
}

ROUTINE f32 __zrt_log2(f32 x) {
    const bool is_denormal = x < 0x1p-126F;
    const u32 bits = bits_of(is_denormal ? x * 0x1p23F : x);
    // A fraction between the roots of 1/2 and 2 keeps the result precise around 1.
    const i32 exponent = static_cast<i32>(bits - bits_of(0.707106781F)) >> 23;
    const f32 rest = float_of(bits - (static_cast<u32>(exponent) << 23)) - 1.0F;
    const f32 ratio = polynomial(rest, 1.4426949F, -0.721352816F, 0.480923235F, -0.360239595F,
                                 0.287098497F, -0.248877347F, 0.234044462F, -0.145812809F);
    const f32 result =
        __builtin_fmaf(rest, ratio, static_cast<f32>(exponent - (is_denormal ? 23 : 0)));
    const f32 not_positive = x == 0 ? -INFINITE : __builtin_nanf("");
    const f32 positive = x == INFINITE ? x : result;
    return x > 0 ? positive : not_positive;
}

ROUTINE u32 __zrt_directed_step_f16(u32 nearest, f32 excess, Direction direction) {
    return stepped(nearest, (nearest >> 15) != 0, excess, direction);
}

ROUTINE f32 __zrt_directed_narrow_f32(f64 x, Direction direction) {
    return narrowed({x, -0.0}, direction);
}

ROUTINE f32 __zrt_directed_fma_f32(f32 a, f32 b, f32 c, Direction direction) {
    // The product of two floats is exact as a double.
    const auto fma = [](f64 a, f64 b, f64 c, Direction direction) {
        return narrowed(exact_sum(a * b, c), direction);
    };
    return with_signed_zero(fma, a, b, c, direction);
}

ROUTINE f64 __zrt_directed_fma_f64(f64 a, f64 b, f64 c, Direction direction) {
    const auto fma = [](f64 a, f64 b, f64 c, Direction direction) {
        const f64 nearest = __builtin_fma(a, b, c);
        const bool is_finite =
            __builtin_isfinite(a) & __builtin_isfinite(b) & __builtin_isfinite(c);
        const f64 excess = __builtin_isinf(nearest) ? -nearest : fma_excess(a, b, c, nearest);
        return stepped(nearest, is_finite ? excess : 0, direction);
    };
    return with_signed_zero(fma, a, b, c, direction);
}

ROUTINE f64 __zrt_directed_div_f64(f64 a, f64 b, Direction direction) {
    const f64 nearest = a / b;
    return stepped(nearest, residue_sign(a, nearest, b) * b, direction);
}

ROUTINE f64 __zrt_directed_sqrt_f64(f64 x, Direction direction) {
    const f64 nearest = __builtin_sqrt(x);
    return stepped(nearest, residue_sign(x, nearest, nearest), direction);
}
