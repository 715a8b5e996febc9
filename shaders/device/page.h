// The pages of demand-loaded buffers.
#pragma once

#include "runtime.h"

// Whether an element that exists is resident. If not, asks for its page. Threads that race here
// all write the same byte.
INLINE bool load_or_request(const BufferView& level, u32 x, u32 y, u32 z) {
    if (level.pages == 0) {
        return true;
    }
    const PageTable& table = entry<PageTable>(level.pages, 0);
    const u64 row = (u64{z >> table.shifts[2]} * table.counts[1]) + (y >> table.shifts[1]);
    const u64 index = (row * table.counts[0]) + (x >> table.shifts[0]);
    u8& state = *static_cast<u8*>(__zrt_within_global(level.pages + sizeof(PageTable) + index));
    const u8 found = state;
    if (found == page::ABSENT) {
        state = page::REQUESTED;
    }
    return found == page::RESIDENT;
}
