// Arithmetic on float vectors.
#pragma once

#include "builtins.h"

constexpr float RT_PI = 3.14159265F;

RT_INLINE float2 make_float2(float s) { return {s, s}; }
RT_INLINE float3 make_float3(float s) { return {s, s, s}; }
RT_INLINE float4 make_float4(float s) { return {s, s, s, s}; }
RT_INLINE float3 make_float3(float4 v) { return {v.x, v.y, v.z}; }
RT_INLINE float4 make_float4(float3 v, float w) { return {v.x, v.y, v.z, w}; }

#define RT_SCALAR_FORMS(V, op)                                                                     \
    RT_INLINE V operator op(V a, float b) { return a op make_##V(b); }                             \
    RT_INLINE V operator op(float a, V b) { return make_##V(a) op b; }

#define RT_OPERATOR(op)                                                                            \
    RT_INLINE float2 operator op(float2 a, float2 b) { return {a.x op b.x, a.y op b.y}; }          \
    RT_INLINE float3 operator op(float3 a, float3 b) {                                             \
        return {a.x op b.x, a.y op b.y, a.z op b.z};                                               \
    }                                                                                              \
    RT_INLINE float4 operator op(float4 a, float4 b) {                                             \
        return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w};                                   \
    }

RT_OPERATOR(+)
RT_OPERATOR(-)
RT_OPERATOR(*)
RT_OPERATOR(/)
RT_SCALAR_FORMS(float2, +)
RT_SCALAR_FORMS(float2, -)
RT_SCALAR_FORMS(float2, *)
RT_SCALAR_FORMS(float2, /)
RT_SCALAR_FORMS(float3, +)
RT_SCALAR_FORMS(float3, -)
RT_SCALAR_FORMS(float3, *)
RT_SCALAR_FORMS(float3, /)
RT_SCALAR_FORMS(float4, +)
RT_SCALAR_FORMS(float4, -)
RT_SCALAR_FORMS(float4, *)
RT_SCALAR_FORMS(float4, /)

template <typename V, typename Other>
RT_INLINE V& operator+=(V& a, Other b) {
    return a = a + b;
}
template <typename V, typename Other>
RT_INLINE V& operator-=(V& a, Other b) {
    return a = a - b;
}
template <typename V, typename Other>
RT_INLINE V& operator*=(V& a, Other b) {
    return a = a * b;
}
template <typename V, typename Other>
RT_INLINE V& operator/=(V& a, Other b) {
    return a = a / b;
}

RT_INLINE float3 operator-(float3 v) { return {-v.x, -v.y, -v.z}; }

RT_INLINE float3 fminf(float3 a, float3 b) {
    return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z)};
}
RT_INLINE float3 fmaxf(float3 a, float3 b) {
    return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z)};
}
RT_INLINE float clamp(float x, float low, float high) { return fminf(fmaxf(x, low), high); }
RT_INLINE float3 lerp(float3 a, float3 b, float t) { return a + ((b - a) * t); }

RT_INLINE float dot(float3 a, float3 b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
RT_INLINE float length(float3 v) { return sqrtf(dot(v, v)); }
RT_INLINE float3 normalize(float3 v) { return v * (1.0F / length(v)); }
RT_INLINE float3 reflect(float3 v, float3 normal) { return v - (normal * (2.0F * dot(v, normal))); }

RT_INLINE float3 cross(float3 a, float3 b) {
    return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
}

// What a bounding box program stores. Its parameter is `float result[6]` or `Aabb *result`.
struct Aabb {
    float3 low, high;
};
