// A mesh as OptiX 5 and earlier have it: custom primitives that are triangles.
#include "probe.h"

rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(unsigned, label, attribute label, );
// How far past its triangle each primitive reaches, in barycentric coordinates.
rtDeclareVariable(float, fringe, , );
rtBuffer<float3> vertex_buffer;
rtBuffer<uint3> index_buffer;

RT_PROGRAM void bound_triangle(int primitive, Aabb* box) {
    const auto [first, second, third] = index_buffer[primitive];
    const float3 a = vertex_buffer[first];
    const float3 b = vertex_buffer[second];
    const float3 c = vertex_buffer[third];
    *box = {fminf(fminf(a, b), c) - fringe, fmaxf(fmaxf(a, b), c) + fringe};
}

RT_PROGRAM void intersect_triangle(int primitive) {
    const auto [first, second, third] = index_buffer[primitive];
    const float3 a = vertex_buffer[first];
    const float3 to_b = vertex_buffer[second] - a;
    const float3 to_c = vertex_buffer[third] - a;
    const float3 normal = cross(to_b, to_c);
    const float3 offset = (ray.origin - a) / -dot(normal, ray.direction);
    const float3 turn = cross(offset, ray.direction);
    const float u = dot(turn, to_c);
    const float v = -dot(turn, to_b);
    if (fminf(fminf(u, v), 1 - u - v) >= -fringe && rtPotentialIntersection(dot(offset, normal))) {
        label = primitive;
        rtReportIntersection(0);
    }
}

// An axis-aligned rectangle with the same bounding box as the primitive's triangle.
RT_PROGRAM void intersect_rectangle(int primitive) {
    const float3 low = vertex_buffer[index_buffer[primitive].x];
    const float t = (low.z - ray.origin.z) / ray.direction.z;
    const float3 point = ray.origin + (ray.direction * t) - low;
    if (fminf(point.x, point.y) >= 0 && fmaxf(point.x, point.y) <= 1 &&
        rtPotentialIntersection(t)) {
        rtReportIntersection(0);
    }
}
