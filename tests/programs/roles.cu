// What programs of each role may read and call.
#include "probe.h"

enum Slot { GENERATION, MISS, EXCEPTION, CLOSEST_HIT, ANY_HIT, INTERSECTION, ATTRIBUTE, SLOTS };

struct Place {
    unsigned index1;
    uint3 index3, size3;
    unsigned index2[2], size1, subframe, entry_point, called;
    float time;
};

rtDeclareVariable(int, index1, rtLaunchIndex, );
rtDeclareVariable(int2, index2, rtLaunchIndex, );
rtDeclareVariable(uint3, index3, rtLaunchIndex, );
rtDeclareVariable(unsigned, size1, rtLaunchDim, );
rtDeclareVariable(uint3, size3, rtLaunchDim, );
rtDeclareVariable(unsigned, subframe, rtSubframeIndex, );
rtDeclareVariable(float, ray_time, rtCurrentTime, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(rtCallableProgramId<unsigned(unsigned)>, callee, , );
rtBuffer<Place> places;
rtBuffer<float> output;

RT_CALLABLE_PROGRAM unsigned add_hundred(unsigned x) { return x + 100; }

static RT_INLINE void note(Slot slot) {
    const unsigned thread = index3.x + (size3.x * (index3.y + (size3.y * index3.z)));
    places[(thread * SLOTS) + slot] = {
        static_cast<unsigned>(index1),
        index3,
        size3,
        {static_cast<unsigned>(index2.x), static_cast<unsigned>(index2.y)},
        size1,
        subframe,
        rtGetEntryPointIndex(),
        callee(slot),
        ray_time};
}

RT_PROGRAM void generation() {
    note(GENERATION);
    int unused = 0;
    rtTrace(top, base_ray(), 0.25F, unused);
    rtTrace(top, stray_ray(), 0.25F, unused);
    rtThrow(RT_EXCEPTION_USER);
}

RT_PROGRAM void miss() { note(MISS); }
RT_PROGRAM void exception() { note(EXCEPTION); }
RT_PROGRAM void closest_hit() { note(CLOSEST_HIT); }
RT_PROGRAM void any_hit() { note(ANY_HIT); }
RT_PROGRAM void attribute() { note(ATTRIBUTE); }
RT_PROGRAM void intersection(int) { note(INTERSECTION); }

RT_PROGRAM void read_without_a_ray() {
    store(&output[0], ray.direction);
    output[3] = ray.tmax;
    output[4] = distance;
    output[5] = static_cast<float>(label + rtGetPrimitiveIndex() + rtGetExceptionCode());
    output[6] = static_cast<float>(rtIsTriangleHit()) + rtGetTriangleBarycentrics().x;
    output[7] = 1;
}

RT_PROGRAM void transform_without_a_ray() {
    store(&output[0], rtTransformPoint(RT_OBJECT_TO_WORLD, {1, 2, 3}));
    store(&output[3], rtTransformNormal(RT_WORLD_TO_OBJECT, {4, 5, 6}));
}

RT_PROGRAM void transform_in_miss() { rtGetTransform(RT_OBJECT_TO_WORLD, record.values); }

RT_PROGRAM void transform_in_bounds(int, Aabb* box) {
    const float3 low = rtTransformPoint(RT_OBJECT_TO_WORLD, {1, 2, 3});
    store(&output[0], low);
    *box = {low, low + 1};
}

RT_PROGRAM void call_in_bounds(int, Aabb* box) {
    output[0] = static_cast<float>(callee(5));
    *box = {{0, 0, 0}, {1, 1, 1}};
}

RT_PROGRAM void traces() { rtTrace(top, base_ray(), output[0]); }
RT_PROGRAM void traces_per_primitive(int) { rtTrace(top, base_ray(), output[0]); }
RT_PROGRAM void ignores() { rtIgnoreIntersection(); }
RT_PROGRAM void terminates() { rtTerminateRay(); }
RT_PROGRAM void visits() { rtIntersectChild(0); }

RT_PROGRAM void reports() {
    if (rtPotentialIntersection(1)) rtReportIntersection(0);
}
