// Programs that do next to nothing, so that what is timed is the library.

#include <optix_device.h>

rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(float3, origin, , );
rtDeclareVariable(unsigned, colour, , );
rtDeclareVariable(int, texture_id, , );
rtDeclareVariable(rtCallableProgramX<unsigned(unsigned)>, filter, , );
rtDeclareVariable(unsigned, seen, rtPayload, );
rtDeclareVariable(uint2, pixel, rtLaunchIndex, );
rtBuffer<unsigned> result;
rtBuffer<unsigned char, 2> image;

RT_PROGRAM void trace_ray() {
    unsigned payload = 0;
    rtTrace(top, make_Ray(origin, make_float3(0, 0, 1), 0, 0), payload);
    result[0] = payload;
}

RT_PROGRAM void shade() { seen = filter(colour); }

// The benchmark makes distinct programs of this one by replacing the number.
RT_PROGRAM void shade_by_number() { seen = 123456789; }

RT_CALLABLE_PROGRAM unsigned keep(unsigned value) { return value; }
RT_CALLABLE_PROGRAM unsigned twice(unsigned value) { return 2 * value; }

RT_PROGRAM void fill_image() { image[pixel] = 1; }

RT_PROGRAM void read_alpha() {
    result[0] = static_cast<unsigned>(255 * rtTex2D<float4>(texture_id, 0.5F, 0.5F).w);
}
