// Reading texels of any format.
#pragma once

#include "runtime.h"

// Integers that are read as such travel as the bits of these floats.
struct alignas(16) Texel {
    f32 r, g, b, a;
};

// The bytes of a texel, with zeros after them.
struct Packed {
    u32 words[4];
};

INLINE bool has(const SamplerView& sampler, u32 flag) { return (sampler.flags & flag) != 0; }

// As in CUDA, 32-bit integers are never normalised.
INLINE bool gives_floats(const SamplerView& sampler) {
    const bool is_narrow = sampler.channel < channel::U32;
    return (sampler.channel <= channel::F16) |
           (is_narrow & has(sampler, sampler_flag::NORMALIZED_READ));
}

template <u32 size, class Unit>
INLINE Packed load_units(u64 address) {
    const Unit* units = static_cast<const Unit*>(__zrt_within_global(address));
    Packed texel = {};
#pragma unroll
    for (u32 at = 0; at < size; at += sizeof(Unit)) {
        texel.words[at / 4] |= u32{units[at / sizeof(Unit)]} << (at % 4 * 8);
    }
    return texel;
}

INLINE Packed load_texel(u64 address, u32 size) {
    if (size == 4) return load_units<4, u32>(address);
    if (size == 16) return load_units<16, u32>(address);
    if (size == 1) return load_units<1, u8>(address);
    if (size == 2) return load_units<2, u16>(address);
    if (size == 8) return load_units<8, u32>(address);
    if (size == 3) return load_units<3, u8>(address);
    return size == 6 ? load_units<6, u16>(address) : load_units<12, u32>(address);
}

// The corners of a square: two in a row, then the two below them.
struct Square {
    Packed corners[4];
};

template <u32 size, class Unit>
INLINE Square load_rows(u64 above, u64 below) {
    return {load_units<size, Unit>(above), load_units<size, Unit>(above + size),
            load_units<size, Unit>(below), load_units<size, Unit>(below + size)};
}

// The first `count` corners, given the left ones and the texels from there to the right ones.
// Neighbours of the usual sizes take one access, and all are asked for before any is needed.
INLINE Square load_square(u64 above, u64 below, i32 step, u32 size, u32 count) {
    if ((step == 1) & (count > 1)) {
        if (size == 4) return load_rows<4, u32>(above, below);
        if (size == 16) return load_rows<16, u32>(above, below);
        if (size == 1) return load_rows<1, u8>(above, below);
        if (size == 2) return load_rows<2, u16>(above, below);
        if (size == 8) return load_rows<8, u32>(above, below);
    }
    Square square = {};
    auto& [a, b, c, d] = square.corners;
    // A loop holds the loads once, which saves much time in compiling.
#pragma nounroll
    for (u32 corner = count; corner-- > 0;) {
        const i64 across = corner & 1 ? i64{step} * size : 0;
        square = {load_texel((corner & 2 ? below : above) + across, size), a, b, c};
    }
    return square;
}

// A polynomial fit with a relative error below 0.04%, exact at 0 and 1.
INLINE f32 linear_from_srgb(f32 encoded) {
    f32 curve = __builtin_fmaf(0.10675877F, encoded, -0.35079148F);
    curve = __builtin_fmaf(curve, encoded, 0.69915736F);
    curve = __builtin_fmaf(curve, encoded, 0.51033044F);
    curve = __builtin_fmaf(curve, encoded, 0.033653416F);
    curve = __builtin_fmaf(curve, encoded, 0.00089151715F);
    return encoded <= 0.04045F ? encoded * (1 / 12.92F) : curve;
}

template <class T>
INLINE T channel_of(const Packed& texel, u32 index) {
    const u32 at = index * sizeof(T);
    return static_cast<T>(texel.words[at / 4] >> (at % 4 * 8));
}

// The largest value reads as 1.
template <class T>
INLINE f32 normalised(const Packed& texel, u32 index) {
    constexpr bool is_signed = static_cast<T>(-1) < 0;
    constexpr f32 largest = (1U << ((8 * sizeof(T)) - is_signed)) - 1;
    const f32 value = static_cast<f32>(i32{channel_of<T>(texel, index)}) * (1 / largest);
    return is_signed ? __builtin_fmaxf(value, -1) : value;
}

INLINE f32 from_srgb(const Packed& texel, u32 index) {
    const f32 encoded = normalised<u8>(texel, index);
    return index < 3 ? linear_from_srgb(encoded) : encoded;
}

INLINE f32 from_half(const Packed& texel, u32 index) {
    return __builtin_bit_cast(_Float16, channel_of<u16>(texel, index));
}

template <class T>
INLINE f32 unchanged(const Packed& texel, u32 index) {
    return __builtin_bit_cast(f32, static_cast<i32>(channel_of<T>(texel, index)));
}

INLINE f32 from_srgb_to_integer(const Packed& texel, u32 index) {
    return __builtin_bit_cast(f32,
                              static_cast<i32>(__builtin_rintf(from_srgb(texel, index) * 255)));
}

// Turns a channel into a float. Channels that the format lacks are zero.
using Decoder = f32(const Packed& texel, u32 index);

template <Decoder decoder>
struct Decode {
    METHOD Texel operator()(const Packed& texel) const {
        return {decoder(texel, 0), decoder(texel, 1), decoder(texel, 2), decoder(texel, 3)};
    }
};

// Calls `use` with the `Decode` of a sampler that gives floats.
template <class Use>
INLINE Texel with_floats(const SamplerView& sampler, Use use) {
    if (sampler.channel == channel::U8) {
        return has(sampler, sampler_flag::SRGB) ? use(Decode<from_srgb>{})
                                                : use(Decode<normalised<u8>>{});
    }
    if (sampler.channel == channel::F32) return use(Decode<unchanged<u32>>{});
    if (sampler.channel == channel::F16) return use(Decode<from_half>{});
    if (sampler.channel == channel::U16) return use(Decode<normalised<u16>>{});
    return sampler.channel == channel::I8 ? use(Decode<normalised<signed char>>{})
                                          : use(Decode<normalised<short>>{});
}

INLINE Texel decode(const SamplerView& sampler, const Packed& texel) {
    if (gives_floats(sampler)) {
        return with_floats(sampler, [&](auto decode) LAMBDA { return decode(texel); });
    }
    if (sampler.channel == channel::U8) {
        return has(sampler, sampler_flag::SRGB) ? Decode<from_srgb_to_integer>{}(texel)
                                                : Decode<unchanged<u8>>{}(texel);
    }
    if (sampler.channel == channel::U16) return Decode<unchanged<u16>>{}(texel);
    if (sampler.channel == channel::I8) return Decode<unchanged<signed char>>{}(texel);
    return sampler.channel == channel::I16 ? Decode<unchanged<short>>{}(texel)
                                           : Decode<unchanged<u32>>{}(texel);
}

// A format without alpha is opaque.
INLINE Texel with_alpha(const SamplerView& sampler, Texel texel) {
    const f32 one = gives_floats(sampler) ? 1 : __builtin_bit_cast(f32, 1);
    const bool lacks_alpha = sampler.channel_count - 1 < 3;
    return {texel.r, texel.g, texel.b, lacks_alpha ? one : texel.a};
}
