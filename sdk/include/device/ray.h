// Rays, what programs do with hits, and transforms. An intrinsic that may run other programs, or
// that changes what a semantic variable reads, clobbers memory.
#pragma once

#include "variable.h"
#include "vector_math.h"

constexpr float RT_DEFAULT_MAX = 1e27F;
constexpr unsigned RT_VISIBILITY_ALL = 0xFF;

enum RTrayflags : unsigned {
    RT_RAY_FLAG_NONE = 0,
    RT_RAY_FLAG_DISABLE_ANYHIT = 1,
    RT_RAY_FLAG_FORCE_ANYHIT = 2,
    RT_RAY_FLAG_TERMINATE_ON_FIRST_HIT = 4,
    RT_RAY_FLAG_DISABLE_CLOSESTHIT = 8,
    RT_RAY_FLAG_CULL_BACK_FACING_TRIANGLES = 16,
    RT_RAY_FLAG_CULL_FRONT_FACING_TRIANGLES = 32,
    RT_RAY_FLAG_CULL_DISABLED_ANYHIT = 64,
    RT_RAY_FLAG_CULL_ENABLED_ANYHIT = 128,
};

enum RTtransformkind : unsigned { RT_WORLD_TO_OBJECT = 0xF00, RT_OBJECT_TO_WORLD = 0xF01 };

struct Ray {
    float3 origin, direction;
    unsigned ray_type;
    float tmin, tmax;
};

RT_INLINE Ray make_Ray(float3 origin, float3 direction, unsigned ray_type, float tmin,
                       float tmax = RT_DEFAULT_MAX) {
    return {origin, direction, ray_type, tmin, tmax};
}

template <typename Payload>
RT_INLINE void rtTrace(rtObject top, Ray ray, Payload& payload, unsigned mask = RT_VISIBILITY_ALL,
                       unsigned flags = RT_RAY_FLAG_NONE) {
    asm volatile("call _rt_trace_mask_flags_64, (%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
                 "%12, %13);"
                 :
                 : "r"(top.handle), "f"(ray.origin.x), "f"(ray.origin.y), "f"(ray.origin.z),
                   "f"(ray.direction.x), "f"(ray.direction.y), "f"(ray.direction.z),
                   "r"(ray.ray_type), "f"(ray.tmin), "f"(ray.tmax), "r"(mask), "r"(flags),
                   "l"(&payload), "r"(static_cast<unsigned>(sizeof(Payload)))
                 : "memory");
}

template <typename Payload>
RT_INLINE void rtTrace(rtObject top, Ray ray, float time, Payload& payload,
                       unsigned mask = RT_VISIBILITY_ALL, unsigned flags = RT_RAY_FLAG_NONE) {
    asm volatile("call _rt_trace_time_mask_flags_64, (%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, "
                 "%11, %12, %13, %14);"
                 :
                 : "r"(top.handle), "f"(ray.origin.x), "f"(ray.origin.y), "f"(ray.origin.z),
                   "f"(ray.direction.x), "f"(ray.direction.y), "f"(ray.direction.z),
                   "r"(ray.ray_type), "f"(ray.tmin), "f"(ray.tmax), "f"(time), "r"(mask),
                   "r"(flags), "l"(&payload), "r"(static_cast<unsigned>(sizeof(Payload)))
                 : "memory");
}

RT_INLINE bool rtPotentialIntersection(float t) {
    unsigned inside = 0;
    asm volatile("call (%0), _rt_potential_intersection, (%1);" : "=r"(inside) : "f"(t) : "memory");
    return inside != 0;
}

RT_INLINE bool rtReportIntersection(unsigned material) {
    unsigned accepted = 0;
    asm volatile("call (%0), _rt_report_intersection, (%1);"
                 : "=r"(accepted)
                 : "r"(material)
                 : "memory");
    return accepted != 0;
}

RT_INLINE void rtIgnoreIntersection() {
    asm volatile("call _rt_ignore_intersection, ();" ::: "memory");
}
RT_INLINE void rtTerminateRay() { asm volatile("call _rt_terminate_ray, ();" ::: "memory"); }

RT_INLINE void rtIntersectChild(unsigned child) {
    asm volatile("call _rt_intersect_child, (%0);" : : "r"(child) : "memory");
}

#define RT_QUERY(Result, function, call)                                                           \
    RT_INLINE Result function() {                                                                  \
        unsigned value = 0;                                                                        \
        asm volatile("call (%0), " call ";" : "=r"(value));                                        \
        return static_cast<Result>(value);                                                         \
    }

RT_QUERY(unsigned, rtGetPrimitiveIndex, "_rt_get_primitive_index, ()")
RT_QUERY(unsigned, rtGetGroupChildIndex, "_rt_get_lowest_group_child_index, ()")
RT_QUERY(unsigned, rtGetRayFlags, "_rt_get_ray_flags, ()")
RT_QUERY(unsigned, rtGetRayMask, "_rt_get_ray_mask, ()")
RT_QUERY(unsigned, rtGetEntryPointIndex, "_rt_get_entry_point_index")
RT_QUERY(bool, rtIsTriangleHit, "_rt_is_triangle_hit, ()")
RT_QUERY(bool, rtIsTriangleHitFrontFace, "_rt_is_triangle_hit_front_face, ()")
RT_QUERY(bool, rtIsTriangleHitBackFace, "_rt_is_triangle_hit_back_face, ()")

RT_INLINE float2 rtGetTriangleBarycentrics() {
    float2 weights{};
    asm volatile("call (%0, %1), _rt_get_triangle_barycentrics, ();"
                 : "=f"(weights.x), "=f"(weights.y));
    return weights;
}

namespace optix {

constexpr unsigned INVERSE_TRANSPOSE = 0x1000;

RT_INLINE float4 transform_tuple(unsigned kind, float3 v, float w) {
    float4 r{};
    asm volatile("call (%0, %1, %2, %3), _rt_transform_tuple, (%4, %5, %6, %7, %8);"
                 : "=f"(r.x), "=f"(r.y), "=f"(r.z), "=f"(r.w)
                 : "r"(kind), "f"(v.x), "f"(v.y), "f"(v.z), "f"(w));
    return r;
}

} // namespace optix

RT_INLINE float3 rtTransformPoint(RTtransformkind kind, float3 point) {
    const float4 result = optix::transform_tuple(kind, point, 1);
    return make_float3(result) / result.w;
}

RT_INLINE float3 rtTransformVector(RTtransformkind kind, float3 vector) {
    return make_float3(optix::transform_tuple(kind, vector, 0));
}

RT_INLINE float3 rtTransformNormal(RTtransformkind kind, float3 normal) {
    return make_float3(optix::transform_tuple(kind | optix::INVERSE_TRANSPOSE, normal, 0));
}

// Stores 16 floats, row by row.
RT_INLINE void rtGetTransform(RTtransformkind kind, float* m) {
    asm volatile("call (%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15), "
                 "_rt_get_transform, (%16);"
                 : "=f"(m[0]), "=f"(m[1]), "=f"(m[2]), "=f"(m[3]), "=f"(m[4]), "=f"(m[5]),
                   "=f"(m[6]), "=f"(m[7]), "=f"(m[8]), "=f"(m[9]), "=f"(m[10]), "=f"(m[11]),
                   "=f"(m[12]), "=f"(m[13]), "=f"(m[14]), "=f"(m[15])
                 : "r"(static_cast<unsigned>(kind)));
}
