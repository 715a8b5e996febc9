// Bindless callables that use the semantic variables of their callers.
#include "probe.h"

using Callee = rtCallableProgramId<void(int)>;

rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
// Sorts before `label`, which therefore has another offset than in the probe's programs.
rtDeclareVariable(float4, color, attribute color, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(Callee, outer, , );
rtDeclareVariable(Callee, inner, , );
rtBuffer<float> output;

enum : int { CLOSEST_HIT, ANY_HIT, MISS, RAY_GENERATION };

RT_CALLABLE_PROGRAM void record_view(int caller) {
    if (caller == RAY_GENERATION) {
        record.hit.runs = 1;
        output[0] = 1 + distance + ray.direction.z + static_cast<float>(label);
        return;
    }
    View& view = caller == CLOSEST_HIT ? record.hit
                 : caller == ANY_HIT   ? record.any_hit
                                       : record.miss;
    ++view.runs;
    view.ray = ray;
    view.t = distance;
    view.primitive = rtGetPrimitiveIndex();
    view.barycentrics[0] = barycentrics.x;
    view.barycentrics[1] = barycentrics.y;
    view.label = label;
    record.values[caller] = color.w;
}

RT_CALLABLE_PROGRAM void forward_call(int caller) { inner(caller); }

RT_PROGRAM void closest_hit() { outer(CLOSEST_HIT); }
RT_PROGRAM void any_hit() { outer(ANY_HIT); }
RT_PROGRAM void miss() { outer(MISS); }
RT_PROGRAM void ray_generation() { outer(RAY_GENERATION); }

RT_PROGRAM void set_attributes() {
    color = {0, 0, 0, 9};
    label = 42;
}
