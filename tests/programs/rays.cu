#include "probe.h"

struct Nested {
    unsigned depth;
    float times[4];
};

rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(rtObject, other_top, , );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, ray_time, rtCurrentTime, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(Nested, nested, rtPayload, );
rtDeclareVariable(int, tag, , );
rtBuffer<float> output;

RT_PROGRAM void trace_without_time() {
    Nested payload{};
    rtTrace(top, stray_ray(), payload);
    for (int i = 0; i < 4; ++i)
        output[i] = payload.times[i];
}

// Only the second trace has a time of its own.
RT_PROGRAM void note_time_and_go_on() {
    nested.times[nested.depth++] = ray_time;
    if (nested.depth == 1) {
        rtTrace(top, ray, 0.75F, nested);
        nested.times[3] = ray_time + 10;
    } else if (nested.depth == 2) {
        rtTrace(top, ray, nested);
    }
}

// Reads everything about its own hit only after another ray has hit something else.
RT_PROGRAM void look_around_first() {
    Record inner{};
    rtTrace(other_top, make_Ray({1, 1, -7}, {0, 0, 2}, 0, 0), inner, 0x0F,
            RT_RAY_FLAG_FORCE_ANYHIT);
    record.miss = inner.hit;
    record.hit.ray = ray;
    record.hit.t = distance;
    record.hit.tag = tag;
    record.hit.mask = rtGetRayMask();
    record.hit.flags = rtGetRayFlags();
    record.hit.primitive = rtGetPrimitiveIndex();
    record.hit.barycentrics[0] = barycentrics.x;
    record.hit.barycentrics[1] = barycentrics.y;
    store(record.values, rtTransformPoint(RT_OBJECT_TO_WORLD, {0, 0, 0}));
}
