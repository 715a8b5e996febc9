#pragma once

#include "random.h"

// A pinhole camera, laid out as in camera.rs.
struct Camera {
    float3 eye, forward, right, down;

    // Through a random point of the pixel.
    RT_INLINE float3 direction(uint2 pixel, uint2 size, Random& random) const {
        const float x =
            (static_cast<float>(pixel.x) + random.uniform()) / static_cast<float>(size.x);
        const float y =
            (static_cast<float>(pixel.y) + random.uniform()) / static_cast<float>(size.y);
        return normalize(forward + (2 * x - 1) * right + (2 * y - 1) * down);
    }
};
