#include <optix_device.h>

rtDeclareVariable(uint3, index, rtLaunchIndex, );
rtDeclareVariable(uint3, size, rtLaunchDim, );
rtBuffer<uint4> output;

// Adds, so that an index which runs twice shows.
RT_PROGRAM void sign_in() {
    uint4& cell = output[index.x + (size.x * (index.y + (size.y * index.z)))];
    atomicAdd(&cell.x, index.x);
    atomicAdd(&cell.y, index.y);
    atomicAdd(&cell.z, index.z);
    atomicAdd(&cell.w, 1 + rtGetEntryPointIndex());
}
