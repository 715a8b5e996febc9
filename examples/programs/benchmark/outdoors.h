// Diffuse triangles under sun and sky. A material's program supplies the albedo.
#pragma once

#include "path.h"

constexpr float SUN_SPREAD = 0.002F;

rtDeclareVariable(float3, geometric_normal, attribute geometric_normal, );
rtDeclareVariable(float3, shading_normal, attribute shading_normal, );
rtDeclareVariable(float2, texcoord, attribute texcoord, );

rtDeclareVariable(unsigned, sun_samples, , );
rtDeclareVariable(float3, tint, , );

// Both are on the side that the ray comes from.
struct Surface {
    float3 position, normal;
};

RT_INLINE Surface surface_at_hit() {
    const float3 side =
        facing(normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, geometric_normal)), ray.direction);
    const float3 normal =
        facing(normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, shading_normal)), -side);
    return {hit_position() + RAY_EPSILON * side, normal};
}

RT_INLINE void shade_diffuse(float3 albedo) {
    const auto [position, normal] = surface_at_hit();
    path.throughput *= tint * albedo;

    for (unsigned i = 0; i < sun_samples; ++i) {
        const float3 to_sun = cosine_direction(sun_direction, path.sample.random, SUN_SPREAD);
        const float cosine = dot(normal, to_sun);
        if (cosine > 0 && !is_occluded(path.sample, position, to_sun)) {
            path.radiance += path.throughput * (cosine / static_cast<float>(sun_samples));
        }
    }
    bounce(position, normal);
}
