// The megakernel's frame: resident threads take work, and go from stage to stage.
#pragma once

#include "traversal.h"

template <class T>
INLINE T& in_arena(const Job& job, u32 offset) {
    return aligned_entry<T>(job.arena + offset, 0);
}

// Sets up a thread's first frame.
INLINE Next start_program(const Job& job, u32 thread, Call program) {
    const u32 frame = thread + sizeof(Thread);
    in_arena<Frame>(job, frame) = {frame, stage::NONE, thread, frame, program.record, 0};
    return {program.stage, frame};
}

INLINE BoundsRun bounds_run_of(const Job& job, u32 box) {
    u32 first = 0;
    for (u32 count = job.bounds_run_count; count > 1;) {
        const u32 half = count / 2;
        const BoundsRun& middle = global<BoundsRun>(job.bounds_runs)[first + half];
        first += middle.first_box <= box ? half : 0;
        count -= half;
    }
    return global<BoundsRun>(job.bounds_runs)[first];
}

// A number past the work, or past the launch's edge in its tile, has nothing to run.
INLINE Next start_thread(const Job& job, u32 thread, u64 number) {
    const u64 tile = number / megakernel::BLOCK_SIZE;
    const u32 in_tile = number % megakernel::BLOCK_SIZE;
    const u64 band = tile / job.columns;
    const u64 x = ((tile % job.columns) << job.tile_shift) + (in_tile % (1U << job.tile_shift));
    const u64 y = (((band % job.rows) * megakernel::BLOCK_SIZE) + in_tile) >> job.tile_shift;
    if (number >= job.item_count || x >= job.launch.size[0] || y >= job.launch.size[1]) {
        return {stage::NONE, 0};
    }
    Thread& state = in_arena<Thread>(job, thread);
    state.launch_index[0] = x;
    state.launch_index[1] = y;
    state.launch_index[2] = band / job.rows;
    state.exception = state.is_handling = 0;
    if (job.bounds_run_count == 0) return start_program(job, thread, job.launch.start);
    const BoundsRun run = bounds_run_of(job, x);
    state.launch_index[0] = run.first_primitive + ((x - run.first_box) / run.steps);
    state.launch_index[2] = (x - run.first_box) % run.steps;
    state.launch_index[1] = x;
    return start_program(job, thread, run.program);
}

INLINE Next start_exception_program(const Job& job, u32 thread) {
    Thread& state = in_arena<Thread>(job, thread);
    if (state.is_handling) return {stage::NONE, 0};
    state.is_handling = 1;
    return start_program(job, thread, job.launch.exception);
}

// Runs one stage, or a traversal up to its next candidate.
INLINE Next run_step(const Job& job, u32 thread, Next next, Traversals& traversals) {
    const bool is_new = next.stage == stage::TRAVERSE;
    if (has_traversal() && (is_new || next.stage == stage::CONTINUE_TRAVERSAL)) {
        next.stage = traversals.advance(in_arena<Trace>(job, next.frame), is_new);
    } else if (next.stage == stage::YIELD) {
        const Frame& frame = in_arena<Frame>(job, next.frame);
        next = {frame.return_stage, frame.parent};
    } else {
        const StageEntry entry = aligned_entry<StageEntry>(job.stages, next.stage);
        const Inputs inputs = {reinterpret_cast<u64>(&job.launch),
                               job.arena,
                               job.launch.records + entry.shared,
                               entry.first_stage,
                               entry.resume,
                               next.frame};
        next = run_function(entry.function, inputs);
    }
    if (next.stage == stage::RAISE || next.stage == stage::NONE) traversals.abandon();
    return next.stage == stage::RAISE ? start_exception_program(job, thread) : next;
}

// Claims a work item for each lane in `idle_lanes`. Returns false if no unclaimed item remains.
INLINE bool refill_lanes(Job& job, u32 thread, u64 idle_lanes, Next& next) {
    const u32 lane = threadIdx.x % warp::size;
    const u64 count = native::count_ones(idle_lanes);
    const u64 first = warp::first(lane == 0 ? atomicAdd(&job.progress.next_item, count) : 0);
    const u32 rank = native::count_ones(idle_lanes & ((u64{1} << lane) - 1));
    if (next.stage == stage::NONE) next = start_thread(job, thread, first + rank);
    return first + count < job.item_count;
}

// A warp claims more work once this many of its lanes are idle.
constexpr u32 MIN_IDLE_LANES = (warp::size + 1) / 2;

// Runs a warp until the job or the time slice ends, and returns where its thread resumes.
//
// The warp alternates between two phases, as a hand-written kernel would: lanes that start a trace
// wait for the programs of the others, and lanes that finish one wait for the other traversals.
// Outside a traversal all state of a thread is in its frames, so the warp can be preempted there.
INLINE Next run_warp(Job& job, u32 thread, Next next, Traversals& traversals) {
    const u64 deadline = native::read_timer() + job.slice_duration;
    bool has_unclaimed_items = true;
    while (true) {
        const bool is_traversing = !traversals.is_empty();
        const bool is_shading = next.stage >= stage::FIRST;
        bool may_run = is_traversing;
        if (!warp::any(is_traversing)) {
            may_run = is_shading;
            if (!warp::any(is_shading)) {
                const u64 idle_lanes = warp::ballot(next.stage == stage::NONE);
                const u32 idle_count = native::count_ones(idle_lanes);
                if (has_unclaimed_items && idle_count >= MIN_IDLE_LANES) {
                    has_unclaimed_items = refill_lanes(job, thread, idle_lanes, next);
                    continue;
                }
                if (idle_count == warp::size) return next;
                may_run = next.stage != stage::NONE;
            }
        }
        if (may_run) next = run_step(job, thread, next, traversals);
        const bool can_preempt = !warp::any(!traversals.is_empty());
        if (can_preempt && warp::any(native::read_timer() >= deadline)) return next;
    }
}

extern "C" __global__ void __launch_bounds__(megakernel::BLOCK_SIZE) zrt_run(Job* job) {
    __shared__ u32 near_nodes[megakernel::NEAR_NODES * megakernel::BLOCK_SIZE];
    const u32 resident = (blockIdx.x * megakernel::BLOCK_SIZE) + threadIdx.x;
    Traversals traversals(*job, NodeStack((SharedPointer)near_nodes + threadIdx.x,
                                          global<u32>(job->far_nodes) + resident, job->thread_count,
                                          job->node_capacity));
    Next& resume_point = global<Next>(job->resume_points)[resident];
    const Next start = job->is_resumed ? resume_point : Next{stage::NONE, 0};
    const Next end = run_warp(*job, resident * job->thread_stride, start, traversals);
    resume_point = end;
    if (end.stage != stage::NONE) atomicAdd(&job->progress.preempted_count, 1U);
}

#if ZRT_HOST
// The last thread runs first and so gets the work, which would show a stack that ends too soon.
extern "C" void zrt_run_block(Job* job, u64 block, u32 threads) {
    blockIdx.x = block;
    for (threadIdx.x = threads; threadIdx.x-- > 0;) {
        zrt_run(job);
    }
}
#endif
