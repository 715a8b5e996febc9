// Whitted's glass in the manner of OptiX 5: triangles are custom primitives, and a hit program
// traces both the refracted and the reflected ray.

#include "film.h"

constexpr float REFRACTIVE_INDEX = 1.5F;
constexpr float HEAD_ON_REFLECTANCE = 0.04F;
constexpr float LEAST_IMPORTANCE = 0.01F;
constexpr float AMBIENT = 0.3F;

struct Radiance {
    float3 colour;
    // The share of the colour that reaches the eye.
    float3 importance;
    Sample sample;
    unsigned depth;
};

rtBuffer<uint3> triangles;
rtBuffer<float3> positions;
rtBuffer<float3> normals;

rtDeclareVariable(Radiance, radiance, rtPayload, );
rtDeclareVariable(float3, extinction, , );
rtDeclareVariable(float3, geometric_normal, attribute geometric_normal, );
rtDeclareVariable(float3, shading_normal, attribute shading_normal, );

RT_INLINE float3 trace(Sample& sample, float3 origin, float3 direction, float3 importance,
                       unsigned depth) {
    ++sample.rays;
    Radiance payload = {{0, 0, 0}, importance, sample, depth};
    rtTrace(top_object, make_Ray(origin, direction, RADIANCE_RAY, RAY_EPSILON), payload);
    sample = payload.sample;
    return payload.colour;
}

RT_PROGRAM void trace_pixel() {
    expose_pixel([](Sample& sample, float3 origin, float3 direction) {
        return trace(sample, origin, direction, {1, 1, 1}, 0);
    });
}

RT_PROGRAM void reach_sky() { radiance.colour = sky_radiance(ray.direction); }

RT_PROGRAM void bound_triangle(int primitive, Aabb* box) {
    const uint3 i = triangles[primitive];
    const float3 a = positions[i.x];
    const float3 b = positions[i.y];
    const float3 c = positions[i.z];
    *box = {fminf(fminf(a, b), c), fmaxf(fmaxf(a, b), c)};
}

// By Cramer's rule.
RT_PROGRAM void intersect_triangle(int primitive) {
    const uint3 i = triangles[primitive];
    const float3 corner = positions[i.x];
    const float3 edge_u = positions[i.y] - corner;
    const float3 edge_v = positions[i.z] - corner;
    const float3 normal = cross(edge_u, edge_v);
    const float3 to_corner = (corner - ray.origin) * (1 / dot(normal, ray.direction));
    const float3 across = cross(to_corner, ray.direction);
    const float2 weights = {dot(across, edge_v), -dot(across, edge_u)};
    if (weights.x >= 0 && weights.y >= 0 && weights.x + weights.y <= 1 &&
        rtPotentialIntersection(dot(normal, to_corner))) {
        geometric_normal = normalize(normal);
        shading_normal = normalize(interpolate(normals[i.x], normals[i.y], normals[i.z], weights));
        rtReportIntersection(0);
    }
}

RT_PROGRAM void hit_floor() {
    const float3 position = hit_position();
    const bool is_lit = !is_occluded(radiance.sample, position, sun_direction);
    const bool is_light = (static_cast<int>(floorf(position.x) + floorf(position.z)) & 1) != 0;
    const float light = is_lit ? sun_direction.y + AMBIENT : AMBIENT;
    radiance.colour = make_float3((is_light ? 0.8F : 0.3F) * light);
}

// What a ray that leaves the hit adds to its colour, if that matters.
RT_INLINE float3 branch(float3 share, float3 origin, float3 direction) {
    const float3 importance = radiance.importance * share;
    if (fmaxf(importance.x, fmaxf(importance.y, importance.z)) <= LEAST_IMPORTANCE) return {};
    return share * trace(radiance.sample, origin, direction, importance, radiance.depth + 1);
}

RT_PROGRAM void hit_glass() {
    if (radiance.depth + 1 >= max_depth) return;
    const float3 outward = normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, geometric_normal));
    const bool is_inside = dot(outward, ray.direction) > 0;
    const float3 side = facing(outward, ray.direction);
    const float3 normal =
        facing(normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, shading_normal)), -side);
    const float3 loss = extinction * (is_inside ? hit_distance : 0);
    const float3 kept = {expf(-loss.x), expf(-loss.y), expf(-loss.z)};

    const float ratio = is_inside ? REFRACTIVE_INDEX : 1 / REFRACTIVE_INDEX;
    const float cosine = fmaxf(-dot(normal, ray.direction), 0);
    const float refracted_cosine = sqrtf(fmaxf(1 - ratio * ratio * (1 - cosine * cosine), 0));
    // Schlick's formula, which gives 1 where the reflection is total.
    const float grazing = fmaxf(1 - (is_inside ? refracted_cosine : cosine), 0);
    const float reflectance = HEAD_ON_REFLECTANCE + (1 - HEAD_ON_REFLECTANCE) * powf(grazing, 5);
    const float3 refracted =
        normalize(ratio * ray.direction + (ratio * cosine - refracted_cosine) * normal);

    const float3 position = hit_position();
    const float3 mirrored = reflect(ray.direction, normal);
    const float3 behind =
        branch(kept * (1 - reflectance), position - RAY_EPSILON * side, refracted);
    radiance.colour = behind + branch(kept * reflectance, position + RAY_EPSILON * side, mirrored);
}
