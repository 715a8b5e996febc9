// What the routines of CUDA kernels build on.
#pragma once

#include "runtime.h"

#define TOGETHER __attribute__((convergent))

// The primitives of a warp, whose threads move together. `ptx/src/kernel/compute` names them.
extern "C" {
PURE u64 __zrt_grid();
PURE u32 __zrt_warp_number();
PURE u32 __zrt_warp_lane();
TOGETHER u32 __zrt_warp_ballot(u32 is_set);
TOGETHER u32 __zrt_warp_shuffle(u32 value, u32 lane);
// Returns when every warp of the block has ended or has called it, from anywhere.
TOGETHER void __zrt_warp_sync();
// Keeps memory accesses on their side of it.
TOGETHER void __zrt_warp_order();
[[noreturn]] void __zrt_warp_stop();
}

INLINE const Grid& grid() { return fixed<Grid>(__zrt_grid()); }
INLINE u32 lane() { return __zrt_warp_lane(); }
INLINE u32 block_index(u32 axis) { return fixed<Block>(__zrt_arena()).index[axis]; }
INLINE Report& report() { return *static_cast<Report*>(__zrt_within_global(grid().report)); }

[[noreturn]] INLINE void fail(u32 code, u64 condition = 0, u64 file = 0, u32 line = 0) {
    Report& first = report();
    u32 none = fault::NONE;
    if (__atomic_compare_exchange_n(&first.fault, &none, code, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
        for (u32 axis = 0; axis < 3; axis++) {
            first.block[axis] = block_index(axis);
        }
        first.condition = condition;
        first.file = file;
        first.line = line;
    }
    // No lane may stop the warp before the winner has written.
    __zrt_warp_order();
    __zrt_warp_stop();
}
