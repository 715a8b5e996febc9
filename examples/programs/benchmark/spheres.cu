// Spheres from a buffer, shaded by Whitted's method: hit programs trace the reflections.

#include "film.h"

struct Radiance {
    float3 colour;
    Sample sample;
    unsigned depth;
};

// Centre and radius.
rtBuffer<float4> spheres;
// Colour and reflectance.
rtBuffer<float4> finishes;

rtDeclareVariable(Radiance, radiance, rtPayload, );
rtDeclareVariable(float3, shading_normal, attribute shading_normal, );

RT_INLINE float3 trace(Sample& sample, float3 origin, float3 direction, unsigned depth) {
    ++sample.rays;
    Radiance payload = {{0, 0, 0}, sample, depth};
    rtTrace(top_object, make_Ray(origin, direction, RADIANCE_RAY, RAY_EPSILON), payload);
    sample = payload.sample;
    return payload.colour;
}

RT_PROGRAM void trace_pixel() {
    expose_pixel([](Sample& sample, float3 origin, float3 direction) {
        return trace(sample, origin, direction, 0);
    });
}

RT_PROGRAM void reach_sky() { radiance.colour = sky_radiance(ray.direction); }

RT_PROGRAM void bound_sphere(int primitive, Aabb* box) {
    const float4 sphere = spheres[primitive];
    *box = {make_float3(sphere) - sphere.w, make_float3(sphere) + sphere.w};
}

// Rays never start inside a sphere, so the far root is not needed.
RT_PROGRAM void intersect_sphere(int primitive) {
    const float4 sphere = spheres[primitive];
    const float3 to_centre = make_float3(sphere) - ray.origin;
    const float nearest = dot(to_centre, ray.direction);
    const float3 miss = to_centre - nearest * ray.direction;
    const float squared_half_chord = sphere.w * sphere.w - dot(miss, miss);
    if (squared_half_chord <= 0) return;
    const float t = nearest - sqrtf(squared_half_chord);
    if (rtPotentialIntersection(t)) {
        shading_normal = t * ray.direction - to_centre;
        rtReportIntersection(0);
    }
}

RT_PROGRAM void hit_sphere() {
    const float4 finish = finishes[rtGetPrimitiveIndex()];
    const float3 position = hit_position();
    const float3 normal = normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, shading_normal));
    const float3 mirrored = reflect(ray.direction, normal);

    float3 colour = make_float3(finish) * 0.1F;
    const float cosine = dot(normal, sun_direction);
    if (cosine > 0 && !is_occluded(radiance.sample, position, sun_direction)) {
        float highlight = fmaxf(dot(mirrored, sun_direction), 0);
        for (int i = 0; i < 5; ++i)
            highlight *= highlight;
        colour += make_float3(finish) * cosine * (1 - finish.w) + highlight;
    }
    if (radiance.depth + 1 < max_depth) {
        colour += finish.w * trace(radiance.sample, position, mirrored, radiance.depth + 1);
    }
    radiance.colour = colour;
}
