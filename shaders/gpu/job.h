// Generated from shaders/src/abi, where each field is described. Update with `make shaders`.
#pragma once

#include "abi.h"

namespace megakernel {
constexpr u32 BLOCK_SIZE = 0x40;
constexpr u32 NEAR_NODES = 0x10;
constexpr u32 MASK_OF_ZERO = 0x100;
}

namespace leaf_kind {
constexpr u32 TRIANGLE = 0x1;
constexpr u32 BOX = 0x2;
}

struct StageEntry {
  u32 function;
  u32 first_stage;
  u32 resume;
  u32 shared;
};
static_assert(sizeof(StageEntry) == 16);

struct Leaf {
  f32 a[3];
  u32 part;
  f32 b[3];
  u32 primitive;
  f32 c[3];
  u32 kind;
};
static_assert(sizeof(Leaf) == 48);

struct Placed {
  u64 leaves;
  u32 placement;
  u32 first_instance;
};
static_assert(sizeof(Placed) == 16);

struct RootView {
  u64 scene;
  u64 placed;
};
static_assert(sizeof(RootView) == 16);

struct BoundsRun {
  Call program;
  u32 first_primitive;
  u32 first_box;
  u32 steps;
};
static_assert(sizeof(BoundsRun) == 20);

struct Progress {
  u64 next_item;
  u32 preempted_count;
  u32 padding;
};
static_assert(sizeof(Progress) == 16);

struct Job {
  Launch launch;
  u64 arena;
  u64 far_nodes;
  u64 stages;
  u64 roots;
  u64 bounds_runs;
  u64 resume_points;
  u64 item_count;
  u64 slice_duration;
  Progress progress;
  u32 columns;
  u32 rows;
  u32 tile_shift;
  u32 bounds_run_count;
  u32 thread_count;
  u32 thread_stride;
  u32 node_capacity;
  u32 is_resumed;
};
static_assert(sizeof(Job) == 368);
