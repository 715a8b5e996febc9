// Textures by id. `Texel` is float4, int4 or uint4.
#pragma once

#include "builtins.h"

enum RTtexturekind : unsigned {
    RT_TEXTURE_1D = 1,
    RT_TEXTURE_2D,
    RT_TEXTURE_3D,
    RT_TEXTURE_1D_LAYERED,
    RT_TEXTURE_2D_LAYERED,
    RT_TEXTURE_CUBE,
    RT_TEXTURE_CUBE_LAYERED,
};

#define RT_TEXEL(constraint, texel)                                                                \
    constraint((texel).x), constraint((texel).y), constraint((texel).z), constraint((texel).w)

#define RT_TYPED_LOOKUPS(Texel, letter, constraint)                                                \
    RT_INLINE void sample(Out<Texel> texel, int id, int dimensions, float3 at) {                   \
        asm volatile("call (%0, %1, %2, %3), _rt_texture_get_" letter                              \
                     "_id, (%4, %5, %6, %7, %8, %9);"                                              \
                     : RT_TEXEL(constraint, texel)                                                 \
                     : "r"(id), "r"(dimensions), "f"(at.x), "f"(at.y), "f"(at.z), "f"(0.0F));      \
    }                                                                                              \
    RT_INLINE void request(Out<Texel> texel, int id, int dimensions, float3 at, bool* resident) {  \
        asm volatile("call (%0, %1, %2, %3), _rt_texture_load_or_request_" letter                  \
                     "_id, (%4, %5, %6, %7, %8, %9, %10);"                                         \
                     : RT_TEXEL(constraint, texel)                                                 \
                     : "r"(id), "r"(dimensions), "f"(at.x), "f"(at.y), "f"(at.z), "f"(0.0F),       \
                       "l"(resident)                                                               \
                     : "memory");                                                                  \
    }                                                                                              \
    RT_INLINE void request(Out<Texel> texel, int id, int dimensions, float3 at, float level,       \
                           bool* resident) {                                                       \
        asm volatile("call (%0, %1, %2, %3), _rt_texture_lod_load_or_request_" letter              \
                     "_id, (%4, %5, %6, %7, %8, %9, %10, %11);"                                    \
                     : RT_TEXEL(constraint, texel)                                                 \
                     : "r"(id), "r"(dimensions), "f"(at.x), "f"(at.y), "f"(at.z), "f"(0.0F),       \
                       "f"(level), "l"(resident)                                                   \
                     : "memory");                                                                  \
    }

namespace optix {

template <typename T>
using Out = T&;

RT_TYPED_LOOKUPS(float4, "f", "=f")
RT_TYPED_LOOKUPS(int4, "i", "=r")
RT_TYPED_LOOKUPS(uint4, "u", "=r")

template <typename Texel>
RT_INLINE Texel sample(int id, int dimensions, float3 at) {
    Texel texel{};
    sample(texel, id, dimensions, at);
    return texel;
}

} // namespace optix

template <typename Texel>
RT_INLINE Texel rtTex1D(int id, float x) {
    return optix::sample<Texel>(id, 1, {x, 0, 0});
}
template <typename Texel>
RT_INLINE Texel rtTex2D(int id, float x, float y) {
    return optix::sample<Texel>(id, 2, {x, y, 0});
}
template <typename Texel>
RT_INLINE Texel rtTex3D(int id, float x, float y, float z) {
    return optix::sample<Texel>(id, 3, {x, y, z});
}

template <typename Texel>
RT_INLINE Texel rtTexLoadOrRequest(int id, int dimensions, float3 at, bool& resident) {
    Texel texel{};
    optix::request(texel, id, dimensions, at, &resident);
    return texel;
}

template <typename Texel>
RT_INLINE Texel rtTexLodLoadOrRequest(int id, int dimensions, float3 at, float level,
                                      bool& resident) {
    Texel texel{};
    optix::request(texel, id, dimensions, at, level, &resident);
    return texel;
}

RT_INLINE uint3 rtTexSize(int id) {
    uint3 size{};
    asm volatile("call (%0, %1, %2), _rt_texture_get_size_id, (%3);"
                 : "=r"(size.x), "=r"(size.y), "=r"(size.z)
                 : "r"(id));
    return size;
}

// The lookups below return integer texels as the bits of floats.

RT_INLINE float4 rtTexFetch(int id, int dimensions, int3 at) {
    float4 texel{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_get_fetch_id, (%4, %5, %6, %7, %8, %9);"
                 : RT_TEXEL("=f", texel)
                 : "r"(id), "r"(dimensions), "r"(at.x), "r"(at.y), "r"(at.z), "r"(0));
    return texel;
}

RT_INLINE float4 rtTex2DGather(int id, float x, float y, int channel) {
    float4 texels{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_get_gather_id, (%4, %5, %6, %7, %8);"
                 : RT_TEXEL("=f", texels)
                 : "r"(id), "r"(2), "f"(x), "f"(y), "r"(channel));
    return texels;
}

#define RT_LOOKUP_PLACE                                                                            \
    "r"(id), "r"(static_cast<unsigned>(kind)), "f"(at.x), "f"(at.y), "f"(at.z), "r"(layer)
#define RT_GRADIENTS "f"(dx.x), "f"(dx.y), "f"(dx.z), "f"(dy.x), "f"(dy.y), "f"(dy.z)

RT_INLINE float4 rtTexBase(int id, RTtexturekind kind, float3 at, int layer) {
    float4 texel{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_get_base_id, (%4, %5, %6, %7, %8, %9);"
                 : RT_TEXEL("=f", texel)
                 : RT_LOOKUP_PLACE);
    return texel;
}

RT_INLINE float4 rtTexLod(int id, RTtexturekind kind, float3 at, int layer, float level) {
    float4 texel{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_get_level_id, (%4, %5, %6, %7, %8, %9, %10);"
                 : RT_TEXEL("=f", texel)
                 : RT_LOOKUP_PLACE, "f"(level));
    return texel;
}

RT_INLINE float4 rtTexGrad(int id, RTtexturekind kind, float3 at, int layer, float3 dx, float3 dy) {
    float4 texel{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_get_grad_id, (%4, %5, %6, %7, %8, %9, %10, "
                 "%11, %12, %13, %14, %15);"
                 : RT_TEXEL("=f", texel)
                 : RT_LOOKUP_PLACE, RT_GRADIENTS);
    return texel;
}

RT_INLINE float4 rtTexGradLoadOrRequest(int id, int dimensions, float3 at, float3 dx, float3 dy,
                                        bool& resident) {
    float4 texel{};
    asm volatile("call (%0, %1, %2, %3), _rt_texture_grad_load_or_request_f_id, (%4, %5, %6, %7, "
                 "%8, %9, %10, %11, %12, %13, %14, %15, %16);"
                 : RT_TEXEL("=f", texel)
                 : "r"(id), "r"(dimensions), "f"(at.x), "f"(at.y), "f"(at.z), "f"(0.0F),
                   RT_GRADIENTS, "l"(&resident)
                 : "memory");
    return texel;
}
