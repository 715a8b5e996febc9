// These programs never run. Each is here for the variables that it reads.
#include <optix_device.h>

rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(int, frame, , );
rtDeclareVariable(int, colour, , ) = 7;
rtDeclareVariable(int, result, rtPayload, );
rtDeclareVariable(int, label, attribute label, );
rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
rtDeclareVariable(rtCallableProgramX<int()>, bound, , );
rtBuffer<int> output;

RT_PROGRAM void start() {
    int payload = frame;
    rtTrace(top, make_Ray(make_float3(0, 0, 0), make_float3(0, 0, 1), 0, 0, 1), payload);
    output[0] = payload;
}

RT_PROGRAM void bounds(int /*primitive*/, float* box) { box[0] = 0; }

RT_PROGRAM void intersect(int primitive) {
    if (rtPotentialIntersection(1)) {
        label = primitive;
        rtReportIntersection(0);
    }
}

RT_PROGRAM void write_label() { label = 1; }
RT_PROGRAM void write_output() { output[0] = 1; }
RT_PROGRAM void shade() { result = colour + label + static_cast<int>(barycentrics.x); }
RT_PROGRAM void shade_plainly() { result = colour; }
RT_PROGRAM void shade_by_call() { result = bound(); }

RT_CALLABLE_PROGRAM int read_colour() { return colour + label; }
RT_CALLABLE_PROGRAM int call_again() { return frame == 0 ? 0 : bound(); }
