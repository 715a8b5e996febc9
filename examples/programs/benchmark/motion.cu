#include "outdoors.h"

rtDeclareVariable(float, now, rtCurrentTime, );
// The buffers hold the vertices of each motion step in turn.
rtDeclareVariable(unsigned, step_count, , );
rtDeclareVariable(unsigned, vertex_count, , );
rtBuffer<uint3> triangles;
rtBuffer<float3> positions;
rtBuffer<float3> normals;

RT_PROGRAM void moving_attributes() {
    const float position = now * static_cast<float>(step_count - 1);
    const auto step = static_cast<unsigned>(position);
    const float fraction = position - static_cast<float>(step);
    const auto blend = [&](auto& values, unsigned vertex) {
        const unsigned first = (step * vertex_count) + vertex;
        return lerp(values[first], values[first + vertex_count], fraction);
    };
    const uint3 i = triangles[rtGetPrimitiveIndex()];
    const float3 first = blend(positions, i.x);
    geometric_normal = cross(blend(positions, i.y) - first, blend(positions, i.z) - first);
    shading_normal = interpolate(blend(normals, i.x), blend(normals, i.y), blend(normals, i.z),
                                 rtGetTriangleBarycentrics());
}
