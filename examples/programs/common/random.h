// The generator of random.rs, number for number, so that both make the same picture.
#pragma once

#include <optix_device.h>

RT_INLINE unsigned scramble(unsigned bits) {
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits ^ (bits >> 16);
}

struct Random {
    unsigned state;

    RT_INLINE unsigned bits() { return state = state * 747796405U + 2891336453U; }

    // In [0, 1).
    RT_INLINE float uniform() { return static_cast<float>(bits() >> 8) * (1.0F / 16777216.0F); }

    RT_INLINE unsigned below(unsigned end) { return static_cast<size_t>(bits()) * end >> 32; }
};

RT_INLINE Random make_random(unsigned pixel, unsigned sample) {
    return {scramble(scramble(pixel) + sample)};
}
