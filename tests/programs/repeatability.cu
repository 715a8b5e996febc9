#include "mix.h"
#include "probe.h"

struct History {
    unsigned hash;
    float sum;
};

rtDeclareVariable(uint2, index, rtLaunchIndex, );
rtDeclareVariable(uint2, size, rtLaunchDim, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(History, history, rtPayload, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(unsigned, ray_flags, , );
rtBuffer<History> output;

// A first ray beside its neighbours', and then up to three that scatter, so batches keep changing.
RT_PROGRAM void wander() {
    const unsigned thread = index.x + (size.x * index.y);
    const float x = 32.0F * static_cast<float>(index.x) / static_cast<float>(size.x);
    const float y = 32.0F * static_cast<float>(index.y) / static_cast<float>(size.y);
    History seen{};
    float3 direction{0.01F, 0.02F, 1};
    for (unsigned turn = 0; turn <= mix(thread) % 4; ++turn) {
        rtTrace(top, make_Ray({x, y, -3}, direction, 0, 0), seen, RT_VISIBILITY_ALL, ray_flags);
        const unsigned bits = mix((thread * 4) + turn);
        direction = {(static_cast<float>(bits % 256) / 128) - 1,
                     (static_cast<float>(bits / 256 % 256) / 128) - 1, 1};
    }
    output[thread] = seen;
}

// Both fields depend on the order of the calls.
static RT_INLINE void remember() {
    history.hash = mix(history.hash ^ rtGetPrimitiveIndex() ^ (rtGetGroupChildIndex() << 16));
    history.sum = (history.sum * 0.75F) + distance;
}

RT_PROGRAM void remember_and_accept() { remember(); }

RT_PROGRAM void remember_and_ignore() {
    remember();
    rtIgnoreIntersection();
}

RT_PROGRAM void remember_and_tire() {
    remember();
    if (history.hash % 4 == 0) rtTerminateRay();
    rtIgnoreIntersection();
}

RT_PROGRAM void bound_tile(int primitive, Aabb* box) {
    const unsigned bits = mix(primitive);
    const float3 low{static_cast<float>(bits % 32), static_cast<float>(bits / 32 % 32),
                     static_cast<float>(bits / 1024 % 4)};
    *box = {low, low + make_float3(4, 4, 0)};
}

// Tiles overlap in four planes, so most hits tie.
RT_PROGRAM void intersect_tile(int primitive) {
    const unsigned bits = mix(primitive);
    const float t = (static_cast<float>(bits / 1024 % 4) - ray.origin.z) / ray.direction.z;
    const float3 p = ray.origin + (ray.direction * t);
    const float u = p.x - static_cast<float>(bits % 32);
    const float v = p.y - static_cast<float>(bits / 32 % 32);
    if (u > 0.1F && u < 3.9F && v > 0.1F && v < 3.9F && rtPotentialIntersection(t))
        rtReportIntersection(0);
}
