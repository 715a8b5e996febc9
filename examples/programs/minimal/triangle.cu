// Traces one ray for each character of a picture. Both programs in examples/minimal run this.

#include <optix_device.h>

rtDeclareVariable(uint2, cell, rtLaunchIndex, );
rtDeclareVariable(unsigned char, seen, rtPayload, );
rtDeclareVariable(rtObject, scene, , );
rtBuffer<unsigned char, 2> picture;

RT_PROGRAM void look() {
    const float3 origin{static_cast<float>(cell.x) + 0.5F, static_cast<float>(cell.y) + 0.5F, 1};
    unsigned char character = '.';
    rtTrace(scene, make_Ray(origin, float3{0, 0, -1}, 0, 0), character);
    picture[cell] = character;
}

RT_PROGRAM void shade() { seen = '#'; }
