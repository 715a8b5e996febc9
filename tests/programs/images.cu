#include <optix_device.h>

rtDeclareVariable(uint2, index, rtLaunchIndex, );
rtDeclareVariable(unsigned, subframe, rtSubframeIndex, );
rtDeclareVariable(float, brightness, , "How bright the image is");
rtBuffer<float4, 2> image;

// The mean of the first four subframes has a red of 0.25.
RT_PROGRAM void paint() {
    const float red = subframe % 4 == 3 ? 1.0F : 0.0F;
    image[index] = make_float4(red, brightness, 2.0F * static_cast<float>(index.x), 1.0F);
}

RT_PROGRAM void brighten() { image[index].y += brightness; }
