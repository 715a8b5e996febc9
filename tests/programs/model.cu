// Small programs that stay within their memory however they are attached.
#include "probe.h"

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(float, sum, rtPayload, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(float, gain, , );
rtDeclareVariable(int, image, , );
rtDeclareVariable(rtCallableProgramId<float(float)>, callee, , );
rtBuffer<float> output;

RT_PROGRAM void start() {
    float result = 0;
    rtTrace(top, make_Ray({1 + (8 * static_cast<float>(index)), 2, -3}, {0, 0, 1}, 0, 0), result);
    output[index] = callee.at("site")(result);
}

RT_CALLABLE_PROGRAM float amplify(float x) { return x * gain; }

RT_PROGRAM void hit() { sum += distance + gain; }

RT_PROGRAM void miss() { sum = rtTex2D<float4>(image, 0.5F, 0.5F).x - 1; }

RT_PROGRAM void ignore() { rtIgnoreIntersection(); }

RT_PROGRAM void bound(int, int, Aabb* box) { *box = {{8, 0, 1}, {12, 4, 1}}; }

RT_PROGRAM void intersect(int primitive) {
    if (rtPotentialIntersection(4)) rtReportIntersection(primitive);
}

RT_PROGRAM void visit() { rtIntersectChild(0); }
