// Wrapping and filtering within one level of a texture.
#pragma once

#include "texel.h"

// The two neighbouring texels that a coordinate falls between. Both indices are in range.
struct Span {
    u32 low, high;
    // False on the border.
    bool has_low, has_high;
    f32 fraction;

    f32 low_weight() const { return has_low ? 1 - fraction : 0; }
    f32 high_weight() const { return has_high ? fraction : 0; }
};

// How a coordinate becomes a span.
struct Addressing {
    u32 wrap;
    bool is_normalised;
    bool is_linear;
};

INLINE Span only(u32 index) { return {index, index, true, true, 0}; }

// Any coordinate is safe, NaN and infinities too.
INLINE Span span_at(f32 coordinate, u32 size, Addressing how) {
    const f32 extent = static_cast<f32>(size);
    const bool repeats = how.is_normalised & (how.wrap == wrap::REPEAT);
    if (how.is_normalised & (how.wrap == wrap::MIRROR)) {
        const f32 phase = __builtin_fmaf(-2, __builtin_floorf(coordinate * 0.5F), coordinate);
        coordinate = __builtin_fminf(phase, 2 - phase);
    }
    coordinate -= repeats ? __builtin_floorf(coordinate) : 0;
    f32 position =
        __builtin_fmaf(coordinate, how.is_normalised ? extent : 1, how.is_linear ? -0.5F : 0);
    position = __builtin_fminf(__builtin_fmaxf(position, -1), extent);

    // Texture units keep eight bits of the fraction.
    const f32 whole = __builtin_floorf(position);
    const f32 fraction =
        how.is_linear ? __builtin_rintf((position - whole) * 256) * (1.F / 256) : 0;
    const i32 signed_low = static_cast<i32>(whole);
    const u32 low = signed_low;
    const u32 high = low + 1;
    const u32 last = size - 1;
    const bool is_endless = (how.wrap != wrap::BORDER) & (size != 0);
    return {min(signed_low < 0 && !repeats ? 0 : low, last),
            high > last && repeats ? 0 : min(high, last), is_endless || low < size,
            is_endless || high < size, fraction};
}

INLINE u64 texel_address(const BufferView& level, u32 x, u32 y, u32 z) {
    const u32 row = (z * level.size[1]) + y;
    const u32 pitch = level.size[0] * level.element_size;
    return level.address + (u64{x} * level.element_size) + (u64{row} * pitch);
}

INLINE Texel read(const SamplerView& sampler, const BufferView& level, u32 x, u32 y, u32 z) {
    return decode(sampler, load_texel(texel_address(level, x, y, z), level.element_size));
}

// A texel that does not count is left out, so that an infinity in it cannot spread.
INLINE Texel add_scaled(const Texel& sum, f32 weight, const Texel& texel) {
    const auto add = [&](f32 value, f32 to)
                         LAMBDA { return weight > 0 ? __builtin_fmaf(weight, value, to) : to; };
    return {add(texel.r, sum.r), add(texel.g, sum.g), add(texel.b, sum.b), add(texel.a, sum.a)};
}

struct Corner {
    u32 x, y, z;
    f32 weight;
};

// The bits of `index` choose the high side along x, y and z.
INLINE Corner corner_of(const Span& x, const Span& y, const Span& z, u32 index) {
    const bool right = index & 1;
    const bool up = index & 2;
    const bool back = index & 4;
    return {right ? x.high : x.low, up ? y.high : y.low, back ? z.high : z.low,
            (right ? x.high_weight() : x.low_weight()) * (up ? y.high_weight() : y.low_weight()) *
                (back ? z.high_weight() : z.low_weight())};
}

// Blends the first `corners` texels of the box. A single one is returned bit for bit.
INLINE Texel blend(const SamplerView& sampler, const BufferView& level, const Span& x,
                   const Span& y, const Span& z, u32 corners) {
    Texel sum = {};
    u32 first = 0;
#pragma nounroll
    do {
        const u32 slice = first == 0 ? z.low : z.high;
        const Square square = load_square(
            texel_address(level, x.low, y.low, slice), texel_address(level, x.low, y.high, slice),
            static_cast<i32>(x.high - x.low), level.element_size, min(corners, 4U));
        if (corners == 1) {
            const bool counts = corner_of(x, y, z, 0).weight > 0;
            return counts ? decode(sampler, square.corners[0]) : Texel{};
        }
        sum = with_floats(sampler, [&](auto decode) LAMBDA {
            Texel more = sum;
#pragma unroll
            for (u32 corner = 0; corner < 4; corner++) {
                const f32 weight = corner_of(x, y, z, (first & 4) | corner).weight;
                more = add_scaled(more, weight, decode(square.corners[corner]));
            }
            return more;
        });
        first += 4;
    } while (first < corners);
    return sum;
}
