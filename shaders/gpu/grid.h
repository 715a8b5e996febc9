// The frame of a CUDA kernel, which comes after its `KernelThread`.
#pragma once

#include "wave.h"

#ifndef ZRT_HAS_KERNEL
// So that this file can be checked by itself.
struct KernelThread : Position {
    static constexpr u32 LOCAL_SIZE = 1, LOCAL_ALIGN = 16;
    static constexpr bool WAITS_APART = false;
    METHOD void run(const Place& /*in*/) { END; }
};
#endif

struct alignas(KernelThread::LOCAL_ALIGN) Local {
    u8 bytes[KernelThread::LOCAL_SIZE];
};

// Two warps in one wave cannot wait for each other, so those that might get a wave each.
constexpr u32 LANES_OF_A_WARP = KernelThread::WAITS_APART ? wave::size : compute::WARP_SIZE;

// Tells whether the lane with this index in its block holds a thread.
INLINE bool find_place(const Grid& grid, void* arena, Local& local, u32 index, Place& place) {
    place.launch = grid.launch;
    place.arena = reinterpret_cast<u64>(arena);
    place.shared = reinterpret_cast<u64>(&grid);
    place.resume = index / LANES_OF_A_WARP;
    place.local = reinterpret_cast<u64>(&local);
    place.lane = index % LANES_OF_A_WARP;
    place.first_lane = (index % wave::size) - place.lane;
    const u32 threads = grid.block_size[0] * grid.block_size[1] * grid.block_size[2];
    return place.lane < compute::WARP_SIZE &&
           (place.resume * compute::WARP_SIZE) + place.lane < threads;
}

#if !ZRT_HOST
extern "C" __global__ void __launch_bounds__(compute::MAX_THREADS) zrt_run(const Grid* grid) {
    extern __shared__ __attribute__((aligned(16))) u32 arena[];
    // The `Block` starts with its index.
    for (u32 word = threadIdx.x; word < sizeof(Block) / sizeof(u32); word += blockDim.x) {
        arena[word] = word == 0 ? blockIdx.x : word == 1 ? blockIdx.y : word == 2 ? blockIdx.z : 0;
    }
    __syncthreads();
    Local local;
    Place place;
    if (find_place(*grid, arena, local, threadIdx.x, place)) KernelThread().run(place);
}
#else
#include <algorithm>
#include <memory>
#include <vector>

struct Lane {
    KernelThread thread;
    Place place;
    Local local;
};

// The lanes that are furthest behind go first, and so a wave comes together wherever it can.
INLINE const Position& next_step(const Lane* wave) {
    const auto is_behind = [](const Lane& a, const Lane& b) {
        return a.thread.position < b.thread.position;
    };
    return std::min_element(wave, wave + wave::size, is_behind)->thread;
}

static void take_step(Lane* wave) {
    const u32 position = next_step(wave).position;
    if (position == Position::ENDED) return;
    wave::active = 0;
    for (u32 lane = 0; lane < wave::size; lane++) {
        wave::active |= u64{wave[lane].thread.position == position} << lane;
        wave::offers[lane] = wave[lane].thread.offer;
    }
    for (u32 lane = 0; lane < wave::size; lane++) {
        if ((wave::active >> lane) & 1) wave[lane].thread.run(wave[lane].place);
    }
}

// The waves take a step each in turn, so that they overtake each other as on a GPU.
static void run_waves(Lane* lanes, u32 count) {
    for (bool is_alive = true; is_alive;) {
        bool has_moved = false;
        is_alive = false;
        for (u32 first = 0; first < count; first += wave::size) {
            const Position& next = next_step(lanes + first);
            if (next.position == Position::ENDED) continue;
            is_alive = true;
            if (next.is_at_barrier) continue;
            has_moved = true;
            take_step(lanes + first);
        }
        for (u32 first = 0; !has_moved && first < count; first += wave::size) {
            take_step(lanes + first);
        }
    }
}

extern "C" void zrt_run_block(const Grid* grid, u64 block, u32 threads) {
    std::vector<Block> arena(1 +
                             ((compute::SHARED_MEMORY + grid->total_shared_size) / sizeof(Block)));
    for (u32 axis = 0; axis < 3; axis++) {
        arena[0].index[axis] = block % grid->size[axis];
        block /= grid->size[axis];
    }
    const u32 count = (threads + wave::size - 1) / wave::size * wave::size;
    const std::unique_ptr<Lane[]> lanes(new Lane[count]);
    for (u32 index = 0; index < count; index++) {
        Lane& lane = lanes[index];
        if (index >= threads || !find_place(*grid, arena.data(), lane.local, index, lane.place)) {
            lane.thread.position = Position::ENDED;
        }
    }
    run_waves(lanes.get(), count);
}
#endif
