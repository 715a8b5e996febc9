#include "probe.h"

rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtBuffer<unsigned> output;

RT_PROGRAM void swap_weights() {
    const float2 weights = rtGetTriangleBarycentrics();
    barycentrics = {weights.y, weights.x};
    label = rtGetPrimitiveIndex() + 10;
}

RT_PROGRAM void label_from_output() { label = output[0]; }

RT_PROGRAM void add_to_output() { output[0] += label + 1; }

RT_PROGRAM void describe_hit() {
    output[0] = rtIsTriangleHit();
    output[1] = rtIsTriangleHitFrontFace();
    output[2] = rtIsTriangleHitBackFace();
    output[3] = static_cast<unsigned>(floorf(distance + 0.5F));
}
