// What every scene's programs share. The module `port` does the same on Embree.
#pragma once

#include "../common/directions.h"

enum : unsigned { RADIANCE_RAY, SHADOW_RAY };

constexpr float RAY_EPSILON = 1e-3F;

// What stays with one sample of a pixel, from ray to ray.
struct Sample {
    Random random;
    unsigned rays;
};

struct ShadowPayload {
    bool occluded;
};

rtDeclareVariable(rtObject, top_object, , );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, hit_distance, rtIntersectionDistance, );
rtDeclareVariable(ShadowPayload, shadow, rtPayload, );
rtDeclareVariable(float3, sun_direction, , );

RT_INLINE float3 hit_position() { return ray.origin + hit_distance * ray.direction; }

RT_INLINE bool is_occluded(Sample& sample, float3 origin, float3 direction,
                           float distance = RT_DEFAULT_MAX) {
    ShadowPayload payload = {false};
    ++sample.rays;
    rtTrace(top_object, make_Ray(origin, direction, SHADOW_RAY, RAY_EPSILON, distance), payload);
    return payload.occluded;
}

RT_INLINE float3 sky_radiance(float3 direction) {
    return lerp({0.9F, 0.85F, 0.8F}, {0.25F, 0.45F, 0.9F}, fabsf(direction.y));
}
