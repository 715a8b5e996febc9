#include <optix_device.h>

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtBuffer<unsigned> numbers;

RT_PROGRAM void raise() { numbers[index] += 100; }
