// What the threads of a CUDA kernel do together.
//
// A GPU's wave moves as one, and holds one warp or two. On the host a thread is a function that
// returns at each `STEP` and goes on from there, and `grid.h` keeps waves of 64 in step.
#pragma once

// Shared and local memory lie among a kernel's addresses.
#define ZRT_ANY_SPACE
#include "atomics.h"

#if ZRT_HOST
namespace wave {
constexpr u32 size = 64;

// The lanes that are at the running step, and what each of them has brought.
inline thread_local u64 active;
inline thread_local u32 offers[size];

INLINE u64 ballot(bool /*is_set*/) {
    u64 ayes = 0;
    for (u32 lane = 0; lane < size; lane++) {
        ayes |= u64{offers[lane] != 0} << lane;
    }
    return ayes & active;
}
INLINE u32 shuffle(u32 /*value*/, u32 lane) { return offers[lane]; }
INLINE void order() {}
} // namespace wave

struct Position {
    static constexpr u32 ENDED = ~0U;
    u32 position = 0;
    u32 offer = 0;
    bool is_at_barrier = false;
};

#define STEP(number, value)                                                                        \
    position = (number), offer = (value);                                                          \
    return;                                                                                        \
    case number:
#define SYNC(number)                                                                               \
    is_at_barrier = true;                                                                          \
    STEP(number, 0) is_at_barrier = false
#define END                                                                                        \
    position = ENDED;                                                                              \
    return
#else
namespace wave {
constexpr u32 size = warp::size;

#if defined(__CUDACC_RTC__)
// This is compiled for compute capability 6.1, and so the lanes that are here are all that will be.
INLINE u64 ballot(bool is_set) { return __ballot_sync(__activemask(), is_set); }
INLINE u32 shuffle(u32 value, u32 lane) { return __shfl_sync(__activemask(), value, lane); }
INLINE void order() { __syncwarp(__activemask()); }
#else
INLINE u64 ballot(bool is_set) { return __ballot(is_set); }
INLINE u32 shuffle(u32 value, u32 lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, value); }
INLINE void order() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#endif
} // namespace wave

struct Position {
    static constexpr u32 position = 0;
};

#define STEP(number, value)
#define SYNC(number) __syncthreads()
#define END return
#endif

struct Place : Inputs {
    u64 local;
    u32 lane;
    // Where the warp starts in its wave.
    u32 first_lane;

    [[nodiscard]] METHOD u32 ballot(u32 is_set) const {
        return wave::ballot(is_set != 0) >> first_lane;
    }
    [[nodiscard]] METHOD u32 shuffle(u32 value, u32 source) const {
        return wave::shuffle(value, first_lane + (source % compute::WARP_SIZE));
    }
};
