// Two small scenes whose results are known from NVIDIA's library.
#include <optix_device.h>

rtDeclareVariable(uint2, launch_index, rtLaunchIndex, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float2, weights, attribute rtTriangleBarycentrics, );
rtDeclareVariable(rtObject, bvh, , );
rtDeclareVariable(float4, sphere, , );
rtDeclareVariable(rtCallableProgramId<void()>, program, , );
rtBuffer<rtBufferId<unsigned>> buffers;
rtBuffer<float2> output_buffer1;
rtBuffer<float2> output_buffer2;
rtBuffer<unsigned> output_buffer3;

RT_CALLABLE_PROGRAM void callable() {
    const rtBufferId<unsigned> target = buffers[0];
    target[1] = target.size();
    target[2] = 0x0118378c;
}

RT_PROGRAM void call_by_id() { program(); }

RT_PROGRAM void trace_row() {
    int unused = 0;
    rtTrace(bvh, make_Ray({static_cast<float>(launch_index.x), 0, -1}, {0, 0, 1}, 0, 0), unused);
}

RT_PROGRAM void bounds(int, Aabb* box) {
    *box = {make_float3(sphere) - sphere.w, make_float3(sphere) + sphere.w};
}

RT_PROGRAM void intersect(int) {
    const float3 offset = ray.origin - make_float3(sphere);
    const float nearest = -dot(offset, ray.direction);
    const float half_chord =
        sqrtf((nearest * nearest) - dot(offset, offset) + (sphere.w * sphere.w));
    if (rtPotentialIntersection(nearest - half_chord) ||
        rtPotentialIntersection(nearest + half_chord)) {
        weights = {100, 200};
        rtReportIntersection(0);
    }
}

RT_PROGRAM void attribute_program() { weights = {rtGetTriangleBarycentrics().x, 0.1F}; }

RT_PROGRAM void closest_hit() {
    output_buffer1[launch_index.x] = weights;
    output_buffer2[launch_index.x] = rtGetTriangleBarycentrics();
    output_buffer3[launch_index.x] = rtGetPrimitiveIndex();
}
