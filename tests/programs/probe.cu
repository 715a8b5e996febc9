#include "probe.h"

struct Plate {
    float3 low, high;
    unsigned material;
};

rtDeclareVariable(unsigned, launch_index, rtLaunchIndex, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(int, tag, , );
rtDeclareVariable(unsigned, ignored_labels, , );
rtDeclareVariable(unsigned, terminating_labels, , );
rtBuffer<Query> queries;
rtBuffer<Record> records;
rtBuffer<Plate> plates;
rtBuffer<float> offers;

RT_PROGRAM void trace_queries() {
    const Query query = queries[launch_index];
    Record result{};
    rtTrace(top, query.ray, result, query.mask, query.flags);
    records[launch_index] = result;
}

RT_PROGRAM void record_exception() { records[launch_index].exception = rtGetExceptionCode(); }

static RT_INLINE void note_ray(View& view) {
    ++view.runs;
    view.ray = ray;
    view.t = distance;
    view.tag = tag;
    view.mask = rtGetRayMask();
    view.flags = rtGetRayFlags();
}

static RT_INLINE void note_primitive(View& view) {
    note_ray(view);
    view.primitive = rtGetPrimitiveIndex();
    view.facing = {rtIsTriangleHit(), rtIsTriangleHitFrontFace(), rtIsTriangleHitBackFace()};
    view.group_child = rtGetGroupChildIndex();
}

static RT_INLINE void note_hit(View& view) {
    note_primitive(view);
    view.barycentrics[0] = barycentrics.x;
    view.barycentrics[1] = barycentrics.y;
    view.label = label;
}

static RT_INLINE void note_candidate() {
    note_hit(record.any_hit);
    record.labels_seen |= 1U << (label % 32);
}

RT_PROGRAM void record_miss() { note_ray(record.miss); }

RT_PROGRAM void record_hit() { note_hit(record.hit); }

RT_PROGRAM void accept() { note_candidate(); }

RT_PROGRAM void ignore() {
    note_candidate();
    rtIgnoreIntersection();
}

// Neither call returns, so `values` stays zero for the labels that they apply to.
RT_PROGRAM void judge_by_label() {
    note_candidate();
    const unsigned candidate = label;
    if (((ignored_labels >> candidate) & 1) != 0) rtIgnoreIntersection();
    if (((terminating_labels >> candidate) & 1) != 0) rtTerminateRay();
    record.values[candidate] = 1;
}

RT_PROGRAM void bound_plate(int primitive, Aabb* box) {
    *box = {plates[primitive].low, plates[primitive].high};
}

RT_PROGRAM void intersect_plate(int primitive) {
    note_primitive(record.intersection);
    const Plate plate = plates[primitive];
    const float t = (plate.low.z - ray.origin.z) / ray.direction.z;
    const float3 p = ray.origin + (ray.direction * t);
    const bool inside =
        p.x >= plate.low.x && p.x <= plate.high.x && p.y >= plate.low.y && p.y <= plate.high.y;
    if (inside && rtPotentialIntersection(t)) {
        label = primitive;
        rtReportIntersection(plate.material);
    }
}

RT_PROGRAM void bound_everything(int, Aabb* box) {
    *box = {make_float3(-RT_DEFAULT_MAX), make_float3(RT_DEFAULT_MAX)};
}

// Offers each distance in turn, labelled with its index.
RT_PROGRAM void intersect_offers(int) {
    for (unsigned i = 0; i < offers.size(); ++i) {
        if (rtPotentialIntersection(offers[i])) {
            record.offers_in_range |= 1U << i;
            label = i;
            if (rtReportIntersection(0)) record.offers_accepted |= 1U << i;
        }
    }
    note_primitive(record.intersection);
}
