// The part of ray generation that every scene shares.
#pragma once

#include "../common/camera.h"
#include "rays.h"

rtDeclareVariable(uint2, launch_index, rtLaunchIndex, );
rtDeclareVariable(uint2, launch_size, rtLaunchDim, );
rtDeclareVariable(Camera, camera, , );
rtDeclareVariable(unsigned, sample_count, , );
rtDeclareVariable(unsigned, max_depth, , );

// The mean radiance, and the number of rays.
rtBuffer<float4, 2> output;

template <typename Radiance>
RT_INLINE void expose_pixel(Radiance radiance) {
    float3 sum = {0, 0, 0};
    unsigned rays = 0;
    for (unsigned i = 0; i < sample_count; ++i) {
        Sample sample = {make_random(launch_index.y * launch_size.x + launch_index.x, i), 0};
        const float3 direction = camera.direction(launch_index, launch_size, sample.random);
        sum += radiance(sample, camera.eye, direction);
        rays += sample.rays;
    }
    output[launch_index] =
        make_float4(sum / static_cast<float>(sample_count), static_cast<float>(rays));
}
