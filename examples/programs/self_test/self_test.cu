// Traces a list of rays, and records the closest hit of each.

#include <optix_device.h>

// The layouts are those of self_test.rs.
struct Query {
    float3 origin, direction;
};

struct Hit {
    unsigned object, primitive;
    float t;
};

rtBuffer<Query> queries;
rtBuffer<Hit> hits;

rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(unsigned, object, , );
// The centre and the radius.
rtDeclareVariable(float4, sphere, , );
rtDeclareVariable(unsigned, launch_index, rtLaunchIndex, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, hit_distance, rtIntersectionDistance, );
rtDeclareVariable(Hit, payload, rtPayload, );

RT_PROGRAM void trace_query() {
    const Query query = queries[launch_index];
    Hit hit = {0, 0, 0};
    rtTrace(top, make_Ray(query.origin, query.direction, 0, 0), hit);
    hits[launch_index] = hit;
}

RT_PROGRAM void record_hit() { payload = {object, rtGetPrimitiveIndex(), hit_distance}; }

RT_PROGRAM void ignore_first_primitive() {
    if (rtGetPrimitiveIndex() == 0) rtIgnoreIntersection();
}

RT_PROGRAM void bound_sphere(int /*primitive*/, Aabb* box) {
    *box = {make_float3(sphere) - sphere.w, make_float3(sphere) + sphere.w};
}

RT_PROGRAM void intersect_sphere(int /*primitive*/) {
    const float3 to_centre = make_float3(sphere) - ray.origin;
    const float projection = dot(to_centre, ray.direction);
    const float discriminant =
        sphere.w * sphere.w - dot(to_centre, to_centre) + projection * projection;
    if (discriminant > 0 && rtPotentialIntersection(projection - sqrtf(discriminant))) {
        rtReportIntersection(0);
    }
}
