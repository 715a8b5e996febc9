#include <optix_device.h>

rtDeclareVariable(float, gain, , );
rtDeclareVariable(float2, offset, , );
rtDeclareVariable(unsigned int, count, , );
rtDeclareVariable(int2, position, , );
rtBuffer<float> output;

RT_PROGRAM void sum_variables() {
    output[0] = gain + offset.y + static_cast<float>(count + position.y);
}
