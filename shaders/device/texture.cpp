// The texture intrinsics. Each lookup is a subroutine, and the usual kinds have one of their own.
#include "filter.h"
#include "page.h"

// The geometry of a lookup: `rtTexLookupKind`. The first three equal their dimension count.
namespace lookup {
constexpr u32 LINE = 1;
constexpr u32 PLANE = 2;
constexpr u32 VOLUME = 3;
constexpr u32 LAYERED_LINE = 4;
constexpr u32 LAYERED_PLANE = 5;
constexpr u32 CUBE = 6;
} // namespace lookup

// A routine that others here call. The compiler still inlines it; the PTX just holds it once.
#define SHARED_ROUTINE ROUTINE __attribute__((noinline))

struct Vector {
    f32 x, y, z;
};

struct Size {
    u32 width, height, depth;
};

INLINE const SamplerView& sampler_of(u32 id) {
    return entry<SamplerView>(launch().samplers, id < launch().sampler_count ? id : 0);
}

INLINE const SamplerView& checked_sampler_of(u32 id) {
    const SamplerView& sampler = sampler_of(id);
    if (checks(exception::TEXTURE_ID) && sampler.level_count == 0) {
        if (id == ~0U) {
            constexpr u32 is_minus_one = 3;
            details().details[0] = id;
            details().details[1] = is_minus_one;
            raise(exception::TEXTURE_ID);
        }
        raise_bad_id(exception::TEXTURE_ID, id, launch().sampler_count);
    }
    return sampler;
}

INLINE const BufferView& level_of(const SamplerView& sampler, u32 level) {
    return entry<BufferView>(launch().levels, sampler.first_level + level);
}

INLINE Addressing addressing(const SamplerView& sampler, u32 axis, bool is_linear) {
    return {sampler.wrap[axis], has(sampler, sampler_flag::NORMALIZED_COORDINATES), is_linear};
}

INLINE f32 major_axis(Vector v) {
    return __builtin_fmaxf(__builtin_fabsf(v.x),
                           __builtin_fmaxf(__builtin_fabsf(v.y), __builtin_fabsf(v.z)));
}

struct CubePoint {
    u32 face;
    f32 s, t;
};

// Faces run +x -x +y -y +z -z, and are oriented as in CUDA and OpenGL.
INLINE CubePoint cube_point(Vector direction) {
    const auto [x, y, z] = direction;
    const f32 major = major_axis(direction);
    const bool along_z = __builtin_fabsf(z) == major;
    const bool along_y = !along_z & (__builtin_fabsf(y) == major);
    const bool is_negative = (along_z ? z : along_y ? y : x) < 0;
    const f32 sign = is_negative ? -1 : 1;
    const f32 s = along_z ? sign * x : along_y ? x : -sign * z;
    const f32 t = along_y ? sign * z : -y;
    const f32 scale = 0.5F / major;
    return {(along_z   ? 4U
             : along_y ? 2U
                       : 0U) +
                is_negative,
            __builtin_fmaf(s, scale, 0.5F), __builtin_fmaf(t, scale, 0.5F)};
}

// The texels of one level that a lookup blends: the first `corners` of a box.
struct Footprint {
    Span x, y, z;
    u32 corners;
};

INLINE Footprint footprint(const SamplerView& sampler, const BufferView& level, u32 kind, Vector at,
                           i32 layer, bool is_linear) {
    Addressing across = addressing(sampler, 0, is_linear);
    Addressing down = addressing(sampler, 1, is_linear);
    const u32 depth = max(level.size[2], 1U);
    u32 slice = max(layer, 0);
    if (kind >= lookup::CUBE) {
        const CubePoint point = cube_point(at);
        slice = (min(slice, (depth - 1) / 6) * 6) + point.face;
        at = {point.s, point.t, 0};
        across = down = {wrap::CLAMP_TO_EDGE, true, is_linear};
    }
    const bool is_line = (kind == lookup::LINE) | (kind == lookup::LAYERED_LINE);
    const bool is_volume = kind == lookup::VOLUME;
    const Span x = span_at(at.x, level.size[0], across);
    const Span y = is_line ? only(0) : span_at(at.y, level.size[1], down);
    const Span z = is_volume ? span_at(at.z, depth, addressing(sampler, 2, is_linear))
                             : only(min(slice, depth - 1));
    const u32 corners = is_line ? 2 : is_volume ? 8 : 4;
    return {x, y, z, is_linear ? corners : 1};
}

INLINE bool has_texels(const SamplerView& sampler) {
    if (sampler.level_count == 0) {
        return false;
    }
    const BufferView& base = level_of(sampler, 0);
    return (base.size[0] != 0) & (base.size[1] != 0) & (base.size[2] != 0);
}

// The one or two levels that a lookup reads, and how.
struct Levels {
    u32 finer, count;
    // The weight of the coarser one.
    f32 fraction;
    bool is_linear;
};

INLINE bool is_linear_at(const SamplerView& sampler, f32 detail) {
    return gives_floats(sampler) &
           has(sampler, detail > 0 ? sampler_flag::LINEAR_MINIFY : sampler_flag::LINEAR_MAGNIFY);
}

// `detail` is the level of detail after the sampler's bias and clamp.
INLINE Levels levels_at(const SamplerView& sampler, f32 detail) {
    const bool is_linear = is_linear_at(sampler, detail);
    const f32 last = static_cast<f32>(sampler.level_count - 1);
    detail = __builtin_fminf(__builtin_fmaxf(detail, 0), last);
    if (!(gives_floats(sampler) & has(sampler, sampler_flag::LINEAR_MIP))) {
        detail = __builtin_ceilf(detail - 0.5F);
    }
    const u32 finer = static_cast<u32>(detail);
    const f32 fraction = detail - static_cast<f32>(finer);
    return {finer, fraction > 0 ? 2U : 1U, fraction, is_linear};
}

SHARED_ROUTINE Texel __zrt_sample_level(u32 id, u32 number, u32 kind, f32 x, f32 y, f32 z,
                                        i32 layer, u32 is_linear) {
    const SamplerView& sampler = sampler_of(id);
    const BufferView& level = level_of(sampler, number);
    const Footprint box = footprint(sampler, level, kind, {x, y, z}, layer, is_linear != 0);
    return blend(sampler, level, box.x, box.y, box.z, box.corners);
}

INLINE Texel sample_base(u32 id, u32 kind, f32 x, f32 y, f32 z) {
    const SamplerView& sampler = sampler_of(id);
    if (!has_texels(sampler)) {
        return {};
    }
    return with_alpha(sampler,
                      __zrt_sample_level(id, 0, kind, x, y, z, 0, is_linear_at(sampler, 0)));
}

INLINE Texel sample(u32 id, u32 kind, Vector at, i32 layer, f32 detail) {
    const SamplerView& sampler = sampler_of(id);
    if (!has_texels(sampler)) {
        return {};
    }
    const auto [finer, levels, fraction, is_linear] = levels_at(sampler, detail);
    Texel sum = {};
#pragma nounroll
    for (u32 step = 0; step < levels; step++) {
        const Texel texel =
            __zrt_sample_level(id, finer + step, kind, at.x, at.y, at.z, layer, is_linear);
        sum = levels == 1 ? texel : add_scaled(sum, step == 0 ? 1 - fraction : fraction, texel);
    }
    return with_alpha(sampler, sum);
}

OUTLINED Texel __zrt_sub_line(u32 id, f32 x) { return sample_base(id, lookup::LINE, x, 0, 0); }

OUTLINED Texel __zrt_sub_plane(u32 id, f32 x, f32 y) {
    return sample_base(id, lookup::PLANE, x, y, 0);
}

OUTLINED Texel __zrt_sub_volume(u32 id, f32 x, f32 y, f32 z) {
    return sample_base(id, lookup::VOLUME, x, y, z);
}

OUTLINED Texel __zrt_sub_mipmapped_plane(u32 id, f32 x, f32 y, f32 detail) {
    return sample(id, lookup::PLANE, {x, y, 0}, 0, detail);
}

OUTLINED Texel __zrt_sub_sample(u32 id, u32 kind, f32 x, f32 y, f32 z, i32 layer, f32 detail) {
    return sample(id, kind, {x, y, z}, layer, detail);
}

// Programs give a constant `kind`, so that one of these calls remains.
SHARED_ROUTINE Texel _rt_texture_get_base_id(u32 id, u32 kind, f32 x, f32 y, f32 z, i32 layer) {
    checked_sampler_of(id);
    if (kind == lookup::LINE) return __zrt_sub_line(id, x);
    if (kind == lookup::PLANE) return __zrt_sub_plane(id, x, y);
    if (kind == lookup::VOLUME) return __zrt_sub_volume(id, x, y, z);
    return __zrt_sub_sample(id, kind, x, y, z, layer, 0);
}

INLINE f32 biased_and_clamped(const SamplerView& sampler, f32 detail) {
    detail = __builtin_fmaxf(detail + sampler.level_bias, sampler.level_clamp[0]);
    return __builtin_fminf(detail, sampler.level_clamp[1]);
}

SHARED_ROUTINE Texel _rt_texture_get_level_id(u32 id, u32 kind, f32 x, f32 y, f32 z, i32 layer,
                                              f32 detail) {
    detail = biased_and_clamped(checked_sampler_of(id), detail);
    return kind == lookup::PLANE ? __zrt_sub_mipmapped_plane(id, x, y, detail)
                                 : __zrt_sub_sample(id, kind, x, y, z, layer, detail);
}

ROUTINE Size _rt_texture_get_size_id(u32 id) {
    const SamplerView& sampler = checked_sampler_of(id);
    if (sampler.level_count == 0) {
        return {};
    }
    const BufferView& base = level_of(sampler, 0);
    return {base.size[0], base.size[1], base.size[2]};
}

INLINE f32 squared_length(Vector v, Vector scale) {
    const Vector scaled = {v.x * scale.x, v.y * scale.y, v.z * scale.z};
    return (scaled.x * scaled.x) + (scaled.y * scaled.y) + (scaled.z * scaled.z);
}

// The samples of a lookup with gradients: `count` of them, spread evenly along `axis`.
struct SampleLine {
    Vector axis;
    f32 count;
    // The level at which their spacing is one texel.
    f32 detail;
};

INLINE SampleLine get_sample_line(u32 id, u32 kind, Vector at, Vector dx, Vector dy) {
    const auto [width, height, depth] = _rt_texture_get_size_id(id);
    const SamplerView& sampler = sampler_of(id);
    Vector texels = {static_cast<f32>(width), static_cast<f32>(height), static_cast<f32>(depth)};
    if (kind >= lookup::CUBE) {
        const f32 on_face = texels.x * 0.5F / major_axis(at);
        texels = {on_face, on_face, on_face};
    } else if (!has(sampler, sampler_flag::NORMALIZED_COORDINATES)) {
        texels = {1, 1, 1};
    }
    const f32 along_x = squared_length(dx, texels);
    const f32 along_y = squared_length(dy, texels);
    const f32 longer = __builtin_fmaxf(along_x, along_y);
    const u32 max_count = 1 + (sampler.flags >> sampler_flag::ANISOTROPY_SHIFT);
    f32 count = 1;
    if (max_count > 1 && gives_floats(sampler)) {
        // Samples closer than one texel add nothing, and rounding errors must not add a sample.
        const f32 shorter = __builtin_fmaxf(__builtin_fminf(along_x, along_y), 1);
        const f32 ratio = __builtin_ceilf(__builtin_sqrtf(longer / shorter) - (1.F / 256));
        count = __builtin_fminf(__builtin_fmaxf(ratio, 1), static_cast<f32>(max_count));
    }
    const bool is_x = along_x > along_y;
    return {{is_x ? dx.x : dy.x, is_x ? dx.y : dy.y, is_x ? dx.z : dy.z},
            count,
            0.5F * __nvvm_lg2_approx_f(longer / (count * count))};
}

// A single sample is returned bit for bit.
template <class Sample>
INLINE Texel average_samples(const SampleLine& line, Vector center, Sample sample_at) {
    if (line.count == 1) {
        return sample_at(center);
    }
    Texel sum = {};
#pragma nounroll
    for (u32 index = 0; index < static_cast<u32>(line.count); index++) {
        const f32 step = ((static_cast<f32>(index) + 0.5F) / line.count) - 0.5F;
        const Vector at = {__builtin_fmaf(step, line.axis.x, center.x),
                           __builtin_fmaf(step, line.axis.y, center.y),
                           __builtin_fmaf(step, line.axis.z, center.z)};
        sum = add_scaled(sum, 1, sample_at(at));
    }
    return {sum.r / line.count, sum.g / line.count, sum.b / line.count, sum.a / line.count};
}

ROUTINE Texel _rt_texture_get_grad_id(u32 id, u32 kind, f32 x, f32 y, f32 z, i32 layer, f32 dx_x,
                                      f32 dx_y, f32 dx_z, f32 dy_x, f32 dy_y, f32 dy_z) {
    const SampleLine line =
        get_sample_line(id, kind, {x, y, z}, {dx_x, dx_y, dx_z}, {dy_x, dy_y, dy_z});
    return average_samples(line, {x, y, z}, [&](Vector at) LAMBDA {
        return _rt_texture_get_level_id(id, kind, at.x, at.y, at.z, layer, line.detail);
    });
}

OUTLINED Texel __zrt_sub_fetch(u32 id, u32 x, u32 y, u32 z) {
    const SamplerView& sampler = sampler_of(id);
    if (sampler.level_count == 0) {
        return {};
    }
    const BufferView& level = level_of(sampler, 0);
    const bool exists = (x < level.size[0]) & (y < level.size[1]) & (z < level.size[2]);
    return exists ? with_alpha(sampler, read(sampler, level, x, y, z)) : Texel{};
}

ROUTINE Texel _rt_texture_get_fetch_id(u32 id, u32 dimensions, u32 x, u32 y, u32 z, u32 /*w*/) {
    checked_sampler_of(id);
    return __zrt_sub_fetch(id, x, dimensions > 1 ? y : 0, dimensions > 2 ? z : 0);
}

OUTLINED Texel __zrt_sub_gather(u32 id, f32 u, f32 v, u32 channel) {
    const SamplerView& sampler = sampler_of(id);
    if (!has_texels(sampler)) {
        return {};
    }
    const BufferView& level = level_of(sampler, 0);
    const Span x = span_at(u, level.size[0], addressing(sampler, 0, true));
    const Span y = span_at(v, level.size[1], addressing(sampler, 1, true));
    Texel gathered = {};
#pragma nounroll
    for (u32 corner = 0; corner < 4; corner++) {
        const bool right = (corner == 1) | (corner == 2);
        const bool up = corner < 2;
        const bool exists = (right ? x.has_high : x.has_low) & (up ? y.has_high : y.has_low);
        const Texel texel = read(sampler, level, right ? x.high : x.low, up ? y.high : y.low, 0);
        const auto [r, g, b, a] = with_alpha(sampler, exists ? texel : Texel{});
        const f32 value = channel < 2 ? (channel == 0 ? r : g) : (channel == 2 ? b : a);
        gathered = {gathered.g, gathered.b, gathered.a, value};
    }
    return gathered;
}

ROUTINE Texel _rt_texture_get_gather_id(u32 id, u32 /*dimensions*/, f32 x, f32 y, u32 channel) {
    checked_sampler_of(id);
    return __zrt_sub_gather(id, x, y, channel);
}

// Asks for the pages of all the texels that count in a lookup, and says whether they are resident.
OUTLINED u32 __zrt_sub_request(u32 id, u32 kind, f32 x, f32 y, f32 z, i32 layer, f32 detail) {
    const SamplerView& sampler = sampler_of(id);
    if (!has_texels(sampler) || level_of(sampler, 0).pages == 0) {
        return 1;
    }
    const Levels levels = levels_at(sampler, detail);
    u32 is_resident = 1;
#pragma nounroll
    for (u32 step = 0; step < levels.count; step++) {
        const BufferView& level = level_of(sampler, levels.finer + step);
        const Footprint box = footprint(sampler, level, kind, {x, y, z}, layer, levels.is_linear);
#pragma nounroll
        for (u32 index = 0; index < box.corners; index++) {
            const Corner corner = corner_of(box.x, box.y, box.z, index);
            if (corner.weight > 0 && !load_or_request(level, corner.x, corner.y, corner.z)) {
                is_resident = 0;
            }
        }
    }
    return is_resident;
}

// The headers pass 2 as the dimension count of a 3D request, so the buffer's own shape decides. The
// third coordinate then picks a layer, or completes the direction into a cube.
INLINE u32 kind_of_request(const SamplerView& sampler) {
    if (has(sampler, sampler_flag::CUBE)) {
        return lookup::CUBE;
    }
    return has(sampler, sampler_flag::LAYERED) ? lookup::LAYERED_PLANE : sampler.dimensions;
}

// A lookup that is not resident gives zeros.
SHARED_ROUTINE Texel __zrt_sample_or_request(u32 id, f32 x, f32 y, f32 z, f32 detail,
                                             u8* is_resident) {
    const u32 kind = kind_of_request(checked_sampler_of(id));
    const i32 layer = kind == lookup::LAYERED_PLANE ? __nvvm_f2i_rm(z) : 0;
    const bool found = __zrt_sub_request(id, kind, x, y, z, layer, detail) != 0;
    *is_resident = found;
    return found ? __zrt_sub_sample(id, kind, x, y, z, layer, detail) : Texel{};
}

ROUTINE Texel _rt_texture_grad_load_or_request_f_id(u32 id, u32 /*dimensions*/, f32 x, f32 y, f32 z,
                                                    f32 /*w*/, f32 dx_x, f32 dx_y, f32 dx_z,
                                                    f32 dy_x, f32 dy_y, f32 dy_z, u8* is_resident) {
    const SamplerView& sampler = sampler_of(id);
    const u32 kind = kind_of_request(sampler);
    const SampleLine line =
        get_sample_line(id, kind, {x, y, z}, {dx_x, dx_y, dx_z}, {dy_x, dy_y, dy_z});
    const f32 detail = biased_and_clamped(sampler, line.detail);
    u8 are_all_resident = 1;
    const Texel mean = average_samples(line, {x, y, z}, [&](Vector at) LAMBDA {
        const f32 depth = kind == lookup::LAYERED_PLANE ? z : at.z;
        const Texel texel = __zrt_sample_or_request(id, at.x, at.y, depth, detail, is_resident);
        are_all_resident &= *is_resident;
        return texel;
    });
    *is_resident = are_all_resident;
    return are_all_resident != 0 ? mean : Texel{};
}

// The sampler alone decides whether a lookup gives floats or integers, whatever type it asks for.
#define TYPED_LOOKUPS(type)                                                                        \
    ROUTINE Texel _rt_texture_get_##type##_id(u32 id, u32 dimensions, f32 x, f32 y, f32 z, f32) {  \
        return _rt_texture_get_base_id(id, dimensions, x, y, z, 0);                                \
    }                                                                                              \
    ROUTINE Texel _rt_texture_load_or_request_##type##_id(u32 id, u32, f32 x, f32 y, f32 z, f32,   \
                                                          u8* is_resident) {                       \
        return __zrt_sample_or_request(id, x, y, z, 0, is_resident);                               \
    }                                                                                              \
    ROUTINE Texel _rt_texture_lod_load_or_request_##type##_id(u32 id, u32, f32 x, f32 y, f32 z,    \
                                                              f32, f32 detail, u8* is_resident) {  \
        detail = biased_and_clamped(sampler_of(id), detail);                                       \
        return __zrt_sample_or_request(id, x, y, z, detail, is_resident);                          \
    }

TYPED_LOOKUPS(f)
TYPED_LOOKUPS(i)
TYPED_LOOKUPS(u)
