#include "probe.h"

struct Corners {
    float3 low, high;
};

rtDeclareVariable(unsigned, launch_index, rtLaunchIndex, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, now, rtCurrentTime, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(rtObject, other, , );
rtDeclareVariable(unsigned, steps, , );
rtBuffer<Query> queries;
rtBuffer<float> times;
rtBuffer<Record> records;
// By primitive, then by step.
rtBuffer<Corners> boxes;

RT_PROGRAM void trace_at_times() {
    const Query query = queries[launch_index];
    Record result{};
    rtTrace(top, query.ray, times[launch_index], result, query.mask, query.flags);
    records[launch_index] = result;
}

RT_PROGRAM void trace_other() { rtTrace(other, ray, record); }

RT_PROGRAM void label_by_primitive() { label = rtGetPrimitiveIndex(); }

RT_PROGRAM void bound_step(int primitive, int step, Aabb* box) {
    const Corners corners = boxes[(primitive * steps) + step];
    *box = {corners.low, corners.high};
}

// Hits whatever it is offered, at a distance that tells the time.
RT_PROGRAM void intersect_at_time(int) {
    if (rtPotentialIntersection(10 + now)) rtReportIntersection(0);
}
