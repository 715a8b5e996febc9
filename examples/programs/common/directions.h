#pragma once

#include "random.h"

// The normal, or its opposite: the one on the side that `incoming` comes from.
RT_INLINE float3 facing(float3 normal, float3 incoming) {
    return dot(normal, incoming) > 0 ? -normal : normal;
}

// Three perpendicular unit vectors; the local z axis is `axis`.
struct Frame {
    float3 tangent, bitangent, axis;

    RT_INLINE float3 to_world(float3 v) const {
        return v.x * tangent + v.y * bitangent + v.z * axis;
    }
    RT_INLINE float3 to_local(float3 v) const {
        return {dot(v, tangent), dot(v, bitangent), dot(v, axis)};
    }
};

RT_INLINE Frame frame_about(float3 axis) {
    // The frame jumps where the sign does, so not at 0, where walls and floors would round either
    // way.
    const float sign = axis.z < -0.6F ? -1 : 1;
    const float a = -1 / (sign + axis.z);
    const float b = axis.x * axis.y * a;
    return {{1 + sign * axis.x * axis.x * a, sign * b, -sign * axis.x},
            {b, sign + axis.y * axis.y * a, -axis.y},
            axis};
}

// The unit vector at height `z`, so many `turns` about the z axis.
RT_INLINE float3 on_sphere(float z, float turns) {
    const float radius = sqrtf(fmaxf(1 - z * z, 0));
    return {radius * cosf(2 * RT_PI * turns), radius * sinf(2 * RT_PI * turns), z};
}

// A direction with a density that follows its cosine to `axis`, no further from that than the
// angle whose squared sine is `spread`.
RT_INLINE float3 cosine_direction(float3 axis, Random& random, float spread = 1) {
    const float squared_sine = spread * random.uniform();
    const float angle = 2 * RT_PI * random.uniform();
    const float sine = sqrtf(squared_sine);
    return frame_about(axis).to_world(
        {sine * cosf(angle), sine * sinf(angle), sqrtf(1 - squared_sine)});
}

template <typename T>
RT_INLINE T interpolate(T a, T b, T c, float2 barycentrics) {
    return a * (1 - barycentrics.x - barycentrics.y) + b * barycentrics.x + c * barycentrics.y;
}
