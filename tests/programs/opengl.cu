#include <optix_device.h>

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(int, output_id, , );
rtBuffer<int> input;
rtBuffer<int> output;

RT_PROGRAM void add() { output[index] += input[index]; }
RT_PROGRAM void count() { output[index] = static_cast<int>(index) + 1; }
RT_PROGRAM void count_by_id() { rtBufferId<int>{output_id}[index] = static_cast<int>(index) + 1; }
