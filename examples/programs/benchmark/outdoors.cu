#include "outdoors.h"

rtBuffer<uint3> triangles;
rtBuffer<float3> positions;
rtBuffer<float3> normals;
rtBuffer<float2> texcoords;

RT_PROGRAM void triangle_attributes() {
    const uint3 i = triangles[rtGetPrimitiveIndex()];
    const float2 barycentrics = rtGetTriangleBarycentrics();
    const float3 first = positions[i.x];
    geometric_normal = cross(positions[i.y] - first, positions[i.z] - first);
    shading_normal = interpolate(normals[i.x], normals[i.y], normals[i.z], barycentrics);
    texcoord = interpolate(texcoords[i.x], texcoords[i.y], texcoords[i.z], barycentrics);
}

RT_PROGRAM void hit_plain() { shade_diffuse({1, 1, 1}); }
