#pragma once

#include <optix_device.h>

// An integer hash, equal to `mix` in the suite's support module.
RT_INLINE unsigned mix(unsigned x) {
    x = ((x ^ (x >> 15)) * 0x2c1b3c6dU) + 1;
    return x ^ (x >> 13);
}
