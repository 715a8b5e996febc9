// Barriers with numbers, counts and votes, made of the one plain barrier that every device has.
//
// A kernel that needs any of these runs in rounds. In the first half of a round the warps run until
// they wait, and say so in the `Block`. In the second half they look at what the others said.
#include "grid.h"

INLINE Block& block() { return changing<Block>(__zrt_arena()); }
INLINE u32 this_round() { return block().round + 1; }
INLINE bool is_first_lane() {
    return lane() == static_cast<u32>(__builtin_ctz(__zrt_warp_ballot(1)));
}
INLINE u32 add(u32& word, u32 term) { return __atomic_fetch_add(&word, term, __ATOMIC_RELAXED); }

template <class Look>
INLINE bool finish_round(Look look) {
    const u32 round = this_round();
    __zrt_warp_sync();
    block().round = round;
    const bool is_done = look(round);
    __zrt_warp_sync();
    return is_done;
}

// Warps that have ended are not waited for.
INLINE u32 wait_for_all(u32 votes) {
    const u32 openings = block().openings;
    if (votes != 0 && is_first_lane()) add(block().votes[openings % 2], votes);
    const auto opens = [&](u32 round) {
        if (block().last_apart == round) return false;
        votes = block().votes[openings % 2];
        block().votes[(openings + 1) % 2] = 0;
        block().openings = openings + 1;
        return true;
    };
    while (!finish_round(opens)) {
    }
    return votes;
}

INLINE Barrier& numbered(u32 number) { return block().barriers[number % compute::BARRIERS]; }

INLINE void arrive(Barrier& barrier, u32 threads, u32 votes) {
    const u32 warps = (threads + compute::WARP_SIZE - 1) / compute::WARP_SIZE;
    if (!is_first_lane()) return;
    add(barrier.votes, votes);
    if (add(barrier.arrivals, 1) + 1 == warps) {
        add(barrier.arrivals, -warps);
        barrier.result = __atomic_exchange_n(&barrier.votes, 0, __ATOMIC_RELAXED);
        add(barrier.openings, 1);
        block().last_progress = this_round();
    }
}

// Gives the sum of the votes. No count of threads means all.
INLINE u32 wait(u32 number, u32 threads, u32 votes) {
    if (threads == 0) return wait_for_all(votes);
    Barrier& barrier = numbered(number);
    const u32 openings = barrier.openings;
    arrive(barrier, threads, votes);
    const auto opens = [&](u32 round) {
        votes = barrier.result;
        if (barrier.openings != openings) return true;
        if (block().last_progress != round) fail(fault::DEADLOCK);
        return false;
    };
    do {
        block().last_apart = this_round();
    } while (!finish_round(opens));
    return votes;
}

// For a loop that polls memory: the thread that it waits for may have failed.
ROUTINE void __zrt_watch_for_fault() {
    if (*static_cast<volatile u32*>(&report().fault) != fault::NONE) __zrt_warp_stop();
}

// The same, where the other warps must also be let run.
ROUTINE void __zrt_take_turn() {
    __zrt_watch_for_fault();
    block().last_apart = block().last_progress = this_round();
    finish_round([](u32 /*round*/) { return true; });
}

ROUTINE void __zrt_cuda_bar_warp_sync() { __zrt_warp_order(); }
ROUTINE void __zrt_cuda_bar_sync(u32 number, u32 threads) { wait(number, threads, 0); }
ROUTINE void __zrt_cuda_bar_arrive(u32 number, u32 threads) {
    arrive(numbered(number), threads, 0);
}

ROUTINE u32 __zrt_cuda_bar_red_popc_u32(u32 number, u32 threads, u32 is_set) {
    return wait(number, threads, __builtin_popcount(__zrt_warp_ballot(is_set)));
}

ROUTINE u32 __zrt_cuda_bar_red_or_pred(u32 number, u32 threads, u32 is_set) {
    return __zrt_cuda_bar_red_popc_u32(number, threads, is_set) != 0;
}

ROUTINE u32 __zrt_cuda_bar_red_and_pred(u32 number, u32 threads, u32 is_set) {
    return __zrt_cuda_bar_red_popc_u32(number, threads, is_set == 0) == 0;
}
