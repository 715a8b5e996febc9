// Parallelograms, each a geometry with its own variables, under an area light.

#include "path.h"

constexpr unsigned FIRST_ROULETTE_DEPTH = 2;

struct Light {
    float3 corner, edge_u, edge_v, normal, emission;
    float area;
};

rtDeclareVariable(Light, light, , );
rtDeclareVariable(float3, albedo, , );

rtDeclareVariable(float4, plane, , );
rtDeclareVariable(float3, corner, , );
// The edges, each divided by its squared length.
rtDeclareVariable(float3, axis_u, , );
rtDeclareVariable(float3, axis_v, , );

rtDeclareVariable(float3, geometric_normal, attribute geometric_normal, );

RT_PROGRAM void bound_quad(int /*primitive*/, Aabb* box) {
    const float3 u = axis_u / dot(axis_u, axis_u);
    const float3 v = axis_v / dot(axis_v, axis_v);
    const float3 zero = {0, 0, 0};
    *box = {corner + fminf(u, zero) + fminf(v, zero), corner + fmaxf(u, zero) + fmaxf(v, zero)};
}

RT_PROGRAM void intersect_quad(int /*primitive*/) {
    const float3 normal = make_float3(plane);
    const float t = (plane.w - dot(normal, ray.origin)) / dot(normal, ray.direction);
    if (!(t > ray.tmin && t < ray.tmax)) return;
    const float3 offset = ray.origin + t * ray.direction - corner;
    const float u = dot(offset, axis_u);
    const float v = dot(offset, axis_v);
    if (u >= 0 && u <= 1 && v >= 0 && v <= 1 && rtPotentialIntersection(t)) {
        geometric_normal = normal;
        rtReportIntersection(0);
    }
}

// Later hits are counted by the shadow rays.
RT_PROGRAM void hit_light() {
    if (path.depth == 0) path.radiance += light.emission;
    path.ended = true;
}

RT_PROGRAM void hit_wall() {
    const float3 position = hit_position();
    const float3 normal =
        facing(normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, geometric_normal)), ray.direction);
    Random& random = path.sample.random;
    path.throughput *= albedo;

    const float u = random.uniform();
    const float v = random.uniform();
    const float3 offset = light.corner + u * light.edge_u + v * light.edge_v - position;
    const float distance = length(offset);
    const float3 to_light = offset / distance;
    const float cosine = dot(normal, to_light);
    const float light_cosine = -dot(light.normal, to_light);
    if (cosine > 0 && light_cosine > 0 &&
        !is_occluded(path.sample, position, to_light, distance - RAY_EPSILON)) {
        const float weight = cosine * light_cosine * light.area / (RT_PI * distance * distance);
        path.radiance += path.throughput * light.emission * weight;
    }

    if (path.depth >= FIRST_ROULETTE_DEPTH) {
        const float survival = fmaxf(albedo.x, fmaxf(albedo.y, albedo.z));
        path.ended = random.uniform() >= survival;
        if (path.ended) return;
        path.throughput /= survival;
    }
    bounce(position, normal);
}
