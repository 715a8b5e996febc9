// Photons that bounce until they are absorbed, and add their energy into the cells of a plan.

#include "film.h"

struct Photon {
    float3 energy, origin, direction;
    Random random;
    bool ended;
};

rtDeclareVariable(Photon, photon, rtPayload, );
rtDeclareVariable(float3, geometric_normal, attribute geometric_normal, );

rtDeclareVariable(float3, tube_start, , );
rtDeclareVariable(float3, tube_end, , );
rtDeclareVariable(float3, reflectance, , );
rtDeclareVariable(float, gloss, , );

rtDeclareVariable(float, cells_per_metre, , );
rtBuffer<float4, 2> cells;

RT_PROGRAM void emit_photons() {
    Random random = make_random(launch_index.y * launch_size.x + launch_index.x, 0);
    const float3 origin = lerp(tube_start, tube_end, random.uniform());
    const float z = 2 * random.uniform() - 1;
    const float3 direction = on_sphere(z, random.uniform());
    Photon photon = {{1, 1, 1}, origin, direction, random, false};
    unsigned rays = 0;
    for (; !photon.ended && rays < max_depth; ++rays) {
        rtTrace(top_object, make_Ray(photon.origin, photon.direction, RADIANCE_RAY, RAY_EPSILON),
                photon);
    }
    output[launch_index] = {0, 0, 0, static_cast<float>(rays)};
}

RT_PROGRAM void escape() { photon.ended = true; }

RT_INLINE unsigned cell_at(float metres, unsigned count) {
    return static_cast<unsigned>(clamp(metres * cells_per_metre, 0, static_cast<float>(count - 1)));
}

RT_PROGRAM void absorb() {
    const float3 normal =
        facing(normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, geometric_normal)), ray.direction);
    photon.origin = hit_position() + RAY_EPSILON * normal;

    const uint2 size = cells.size();
    float4& cell = cells[{cell_at(photon.origin.x, size.x), cell_at(photon.origin.z, size.y)}];
    const float3 absorbed = photon.energy * (1 - reflectance);
    atomicAdd(&cell.x, absorbed.x);
    atomicAdd(&cell.y, absorbed.y);
    atomicAdd(&cell.z, absorbed.z);

    const float survival = fmaxf(reflectance.x, fmaxf(reflectance.y, reflectance.z));
    photon.ended = photon.random.uniform() >= survival;
    if (photon.ended) return;
    const bool is_mirrored = photon.random.uniform() < gloss;
    const float3 scattered = cosine_direction(normal, photon.random);
    photon.direction = is_mirrored ? reflect(ray.direction, normal) : scattered;
    photon.energy *= reflectance / survival;
}
