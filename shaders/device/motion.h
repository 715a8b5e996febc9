// Where a time lies among the keys or steps of a motion.
#pragma once

#include "runtime.h"

INLINE const Dynamics& dynamics_of(const Hit& hit) {
    return entry<Dynamics>(launch().dynamics, hit.instance);
}

INLINE bool has_vanished(const Schedule& schedule, f32 time) {
    return (((schedule.vanishes & vanishes::BEFORE) != 0) & (time < schedule.begin)) |
           (((schedule.vanishes & vanishes::AFTER) != 0) & (time > schedule.end));
}

// A point between the key `key` and the next.
struct Moment {
    u32 key;
    f32 fraction;
};

// Outside the range the nearer end holds. A NaN, which an empty range gives too, is the first key.
INLINE Moment moment_of(const Schedule& schedule, f32 time) {
    const f32 progress = (time - schedule.begin) / (schedule.end - schedule.begin);
    const f32 position =
        (progress > 0 ? min(progress, 1.0F) : 0) * static_cast<f32>(schedule.segments);
    const u32 key = min(static_cast<u32>(position), schedule.segments - 1);
    return {key, position - static_cast<f32>(key)};
}

// `keys` holds `Width` floats of the moment's key, and then those of the next.
template <u32 Width>
INLINE void blend(const f32* keys, f32 fraction, f32* blended) {
#pragma unroll
    for (u32 index = 0; index < Width; index++) {
        blended[index] = __builtin_fmaf(keys[Width + index] - keys[index], fraction, keys[index]);
    }
}
