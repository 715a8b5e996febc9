// What the probe's programs exchange with the host; `conformance/support/probe.rs` explains it.
#pragma once

#include <optix_device.h>

struct Query {
    Ray ray;
    unsigned mask, flags;
};

struct View {
    unsigned runs;
    Ray ray;
    float t;
    unsigned primitive;
    float barycentrics[2];
    unsigned label;
    int tag;
    uint3 facing;
    unsigned group_child, mask, flags;
};

struct Record {
    View hit, any_hit, miss, intersection;
    unsigned labels_seen, offers_in_range, offers_accepted, exception;
    float values[16];
};

// The ray that meets the suite's triangle and its plates, and one that passes beside them.
RT_INLINE Ray base_ray() { return make_Ray({1, 2, -3}, {0, 0, 1}, 0, 0); }
RT_INLINE Ray stray_ray() { return make_Ray({-50, 2, -3}, {0, 0, 1}, 0, 0); }

RT_INLINE void store(float* values, float3 v) {
    values[0] = v.x;
    values[1] = v.y;
    values[2] = v.z;
}
