// Sampling the environment, the emitting triangles and the punctual lights; lights.rs makes the
// tables. Densities are per unit solid angle.
#pragma once

#include "scene.h"

// A slot of an alias table: it stands for itself with this probability, else for the other.
struct Alias {
    float probability;
    unsigned other;
};

// In world space.
struct Emitter {
    float3 corner, edge_u, edge_v;
    unsigned part, triangle;
};

// Laid out as in scene.rs.
struct PunctualLight {
    float3 position, direction, intensity;
    float range;
    float cone_scale, cone_offset;
    unsigned is_directional;
};

struct LightSample {
    float3 direction;
    float distance;
    float3 radiance;
    float density;
    // If set, `radiance` is an irradiance and `density` is a probability.
    bool is_punctual = false;
};

rtBuffer<Emitter> emitters;
rtBuffer<Alias> emitter_aliases;
rtBuffer<PunctualLight> punctual_lights;

// A texture in longitude and latitude, with y up and -z in the middle.
rtDeclareVariable(int, environment, , );
// The probability of each cell of a coarser grid.
rtBuffer<float, 2> environment_cells;
rtBuffer<Alias> environment_aliases;

RT_INLINE unsigned choose(optix::Buffer<Alias>& aliases, Random& random) {
    const unsigned slot = random.below(aliases.size());
    const Alias alias = aliases[slot];
    return random.uniform() < alias.probability ? slot : alias.other;
}

// The angle of a point, in turns from -0.5 to 0.5.
RT_INLINE float turns_of(float x, float y) {
    // Halving the angle twice leaves a tangent for which a short series is enough.
    const float x1 = fabsf(x) + sqrtf(x * x + y * y);
    const float t = y / fmaxf(x1 + sqrtf(x1 * x1 + y * y), 1e-30F);
    const float t2 = t * t;
    const float quarter = t * (1 - t2 * (1 / 3.0F - t2 * (1 / 5.0F - t2 * (1 / 7.0F - t2 / 9))));
    const float turns = quarter * (2 / RT_PI);
    return x < 0 ? copysignf(0.5F, y) - turns : turns;
}

RT_INLINE LightSample environment_towards(float3 direction) {
    const float across = sqrtf(direction.x * direction.x + direction.z * direction.z);
    const float2 at = {0.5F + turns_of(-direction.z, direction.x),
                       2 * turns_of(direction.y, across)};
    const uint2 size = environment_cells.size();
    const float2 cells = {static_cast<float>(size.x), static_cast<float>(size.y)};
    const uint2 cell = {min(static_cast<unsigned>(at.x * cells.x), size.x - 1),
                        min(static_cast<unsigned>(at.y * cells.y), size.y - 1)};
    const float solid_angle = 2 * RT_PI * RT_PI * fmaxf(across, 1e-6F) / (cells.x * cells.y);
    return {direction, RT_DEFAULT_MAX, make_float3(rtTex2D<float4>(environment, at.x, at.y)),
            environment_cells[cell] / solid_angle};
}

RT_INLINE LightSample sample_environment(Random& random) {
    const uint2 size = environment_cells.size();
    const unsigned cell = choose(environment_aliases, random);
    const unsigned row = cell / size.x;
    const float u =
        (static_cast<float>(cell % size.x) + random.uniform()) / static_cast<float>(size.x);
    const float v = (static_cast<float>(row) + random.uniform()) / static_cast<float>(size.y);
    const float3 local = on_sphere(cosf(RT_PI * v), u);
    return environment_towards({-local.y, local.z, local.x});
}

// Triangles emit from both sides.
RT_INLINE float emitter_density(const Material& material, float distance, float cosine) {
    return material.light_density * distance * distance / fabsf(cosine);
}

RT_INLINE LightSample sample_emitter(float3 from, Random& random) {
    const Emitter& emitter = emitters[choose(emitter_aliases, random)];
    float2 barycentrics = {random.uniform(), random.uniform()};
    if (barycentrics.x + barycentrics.y > 1) barycentrics = 1 - barycentrics;
    const float3 offset =
        emitter.corner + barycentrics.x * emitter.edge_u + barycentrics.y * emitter.edge_v - from;
    const float distance = length(offset);
    const float3 direction = offset / distance;
    const float cosine = dot(direction, normalize(cross(emitter.edge_u, emitter.edge_v)));

    const Part& part = parts[emitter.part];
    const Material& material = materials[part.material];
    const float4 texcoords = part.get_texcoords(emitter.triangle, barycentrics);
    const float opacity = part.get_colour(emitter.triangle, barycentrics).w;
    const float3 radiance =
        make_float3(material.emission.at(texcoords)) * material.get_coverage(texcoords, opacity);
    return {direction, distance, radiance, emitter_density(material, distance, cosine)};
}

// The attenuation is that of KHR_lights_punctual.
RT_INLINE LightSample evaluate_punctual_light(const PunctualLight& light, float3 from) {
    if (light.is_directional != 0) {
        return {-light.direction, RT_DEFAULT_MAX, light.intensity, 1, true};
    }
    const float distance = length(light.position - from);
    const float3 direction = (light.position - from) / distance;
    const float ratio = distance / light.range;
    const float window = fmaxf(1 - ratio * ratio * ratio * ratio, 0);
    const float cosine = -dot(light.direction, direction);
    const float cone = fminf(fmaxf(cosine * light.cone_scale + light.cone_offset, 0), 1);
    const float attenuation = window * cone * cone / (distance * distance);
    return {direction, distance, light.intensity * attenuation, 1, true};
}

// Selects one light by reservoir sampling, in proportion to its unshadowed irradiance.
RT_INLINE LightSample sample_punctual_light(float3 from, float3 normal, Random& random) {
    LightSample selected = {};
    float total_weight = 0;
    for (unsigned i = 0; i < punctual_lights.size(); ++i) {
        const LightSample light = evaluate_punctual_light(punctual_lights[i], from);
        const float weight = dot(light.radiance, make_float3(1));
        if (!(weight > 0 && dot(light.direction, normal) > 0)) continue;
        total_weight += weight;
        if (random.uniform() * total_weight <= weight) {
            selected = light;
            selected.density = weight;
        }
    }
    if (total_weight > 0) selected.density /= total_weight;
    return selected;
}
