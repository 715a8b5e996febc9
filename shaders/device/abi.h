// Generated from shaders/src/abi, where each field is described. Update with `make shaders`.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;

namespace print_tag {
constexpr u32 INT = 0x0;
constexpr u32 LONG = 0x1;
constexpr u32 FLOAT = 0x2;
constexpr u32 DOUBLE = 0x3;
constexpr u32 TEXT = 0x4;
}

struct PrintHeader {
  u32 used;
  u32 spare;
  u64 lost;
};
static_assert(sizeof(PrintHeader) == 16);

namespace compute {
constexpr u32 WARP_SIZE = 0x20;
constexpr u32 MAX_THREADS = 0x400;
constexpr u32 BARRIERS = 0x10;
constexpr u32 PARAMETERS = 0x40;
constexpr u32 SHARED_MEMORY = 0x200;
constexpr u32 LOCAL_MEMORY = 0x20000;
}

namespace fault {
constexpr u32 NONE = 0x0;
constexpr u32 TRAP = 0x1;
constexpr u32 ASSERTION = 0x2;
constexpr u32 SURFACE = 0x3;
constexpr u32 DEADLOCK = 0x4;
}

namespace outside {
constexpr u32 TRAP = 0x0;
constexpr u32 CLAMP = 0x1;
constexpr u32 ZERO = 0x2;
}

struct Grid {
  u32 block_size[3];
  u32 size[3];
  u32 dynamic_shared_size;
  u32 total_shared_size;
  u64 data;
  u64 launch;
  u64 report;
};
static_assert(sizeof(Grid) == 56);

struct Report {
  u32 fault;
  u32 block[3];
  u64 condition;
  u64 file;
  u32 line;
  u32 spare;
};
static_assert(sizeof(Report) == 40);

struct Barrier {
  u32 arrivals;
  u32 votes;
  u32 openings;
  u32 result;
};
static_assert(sizeof(Barrier) == 16);

struct Block {
  u32 index[3];
  u32 round;
  u32 last_apart;
  u32 last_progress;
  u32 openings;
  u32 votes[2];
  Barrier barriers[16];
};
static_assert(sizeof(Block) == 292);

namespace stage {
constexpr u32 NONE = 0x0;
constexpr u32 TRAVERSE = 0x1;
constexpr u32 CONTINUE_TRAVERSAL = 0x2;
constexpr u32 RAISE = 0x3;
constexpr u32 YIELD = 0x4;
constexpr u32 FIRST = 0x5;
}

namespace ray_flag {
constexpr u32 DISABLE_ANY_HIT = 0x1;
constexpr u32 FORCE_ANY_HIT = 0x2;
constexpr u32 TERMINATE_ON_FIRST_HIT = 0x4;
constexpr u32 DISABLE_CLOSEST_HIT = 0x8;
constexpr u32 CULL_BACK_FACES = 0x10;
constexpr u32 CULL_FRONT_FACES = 0x20;
constexpr u32 CULL_DISABLED_ANY_HIT = 0x40;
constexpr u32 CULL_ENABLED_ANY_HIT = 0x80;
constexpr u32 CULLING = 0xf0;
constexpr u32 OVERRIDING = 0xf1;
}

namespace instance_flag {
constexpr u32 DISABLE_FACE_CULLING = 0x1;
constexpr u32 FLIP_FACES = 0x2;
constexpr u32 DISABLE_ANY_HIT = 0x4;
constexpr u32 FORCE_ANY_HIT = 0x8;
}

namespace geometry_flag {
constexpr u32 DISABLE_ANY_HIT = 0x1;
}

namespace exception {
constexpr u32 PAYLOAD_BOUNDS = 0x3eb;
constexpr u32 USER_CODE_BOUNDS = 0x3ec;
constexpr u32 TRACE_DEPTH = 0x3ed;
constexpr u32 PROGRAM_ID = 0x3ee;
constexpr u32 TEXTURE_ID = 0x3ef;
constexpr u32 BUFFER_ID = 0x3fa;
constexpr u32 INDEX = 0x3fb;
constexpr u32 STACK_OVERFLOW = 0x3fc;
constexpr u32 BUFFER_INDEX = 0x3fd;
constexpr u32 INVALID_RAY = 0x3fe;
constexpr u32 INTERNAL = 0x3ff;
constexpr u32 USER = 0x400;
constexpr u32 LAST_USER = 0xffff;
}

namespace page {
constexpr u32 ABSENT = 0x0;
constexpr u32 REQUESTED = 0x1;
constexpr u32 RESIDENT = 0x2;
}

struct Call {
  u32 stage;
  u32 record;
};
static_assert(sizeof(Call) == 8);

struct BufferView {
  u64 address;
  u32 size[3];
  u32 element_size;
  u64 pages;
};
static_assert(sizeof(BufferView) == 32);

struct PageTable {
  u32 shifts[3];
  u32 counts[2];
};
static_assert(sizeof(PageTable) == 20);

struct Instance {
  Call candidate;
  Call attribute;
  u32 primitive_offset;
  u32 any_hit_ray_types;
  u32 ending_ray_types;
  u32 candidate_producer;
  u32 first_hit_group;
  u32 material_count;
  u32 material_buffer;
  u32 closest_producer;
};
static_assert(sizeof(Instance) == 48);

struct HitGroup {
  Call first;
  Call closest_hit;
  Call any_hit;
  u32 geometry_flags;
  u32 spare;
};
static_assert(sizeof(HitGroup) == 32);

struct Placement {
  f32 object_from_world[3][4];
  f32 world_from_object[3][4];
  u32 first_instance;
  u32 structure;
  u32 instance_flags;
  u32 group_child;
  u32 visible_to[8];
};
static_assert(sizeof(Placement) == 144);

namespace vanishes {
constexpr u32 BEFORE = 0x1;
constexpr u32 AFTER = 0x2;
}

namespace group_child {
constexpr u32 INHERITED = 0xffffffff;
}

struct Schedule {
  f32 begin;
  f32 end;
  u32 segments;
  u32 vanishes;
};
static_assert(sizeof(Schedule) == 16);

struct Dynamics {
  Schedule schedule;
  u32 first_key_row;
  u32 child_root;
  u32 first_child;
  u32 child_count;
  u32 corners;
  u32 spare;
  Call triangle_candidate;
};
static_assert(sizeof(Dynamics) == 48);

struct Approach {
  f32 root_from_world[3][4];
  f32 world_from_root[3][4];
  u32 group_child;
  u32 spare[3];
};
static_assert(sizeof(Approach) == 112);

namespace channel {
constexpr u32 F32 = 0x0;
constexpr u32 F16 = 0x1;
constexpr u32 U8 = 0x2;
constexpr u32 I8 = 0x3;
constexpr u32 U16 = 0x4;
constexpr u32 I16 = 0x5;
constexpr u32 U32 = 0x6;
constexpr u32 I32 = 0x7;
}

namespace wrap {
constexpr u32 REPEAT = 0x0;
constexpr u32 CLAMP_TO_EDGE = 0x1;
constexpr u32 MIRROR = 0x2;
constexpr u32 BORDER = 0x3;
}

namespace sampler_flag {
constexpr u32 LINEAR_MINIFY = 0x1;
constexpr u32 LINEAR_MAGNIFY = 0x2;
constexpr u32 LINEAR_MIP = 0x4;
constexpr u32 NORMALIZED_COORDINATES = 0x8;
constexpr u32 NORMALIZED_READ = 0x10;
constexpr u32 SRGB = 0x20;
constexpr u32 LAYERED = 0x40;
constexpr u32 CUBE = 0x80;
constexpr u32 ANISOTROPY_SHIFT = 0x8;
}

struct SamplerView {
  u32 first_level;
  u32 level_count;
  u32 channel;
  u32 channel_count;
  u32 flags;
  u32 wrap[3];
  f32 level_bias;
  f32 level_clamp[2];
  u32 dimensions;
};
static_assert(sizeof(SamplerView) == 48);

namespace limit {
constexpr u32 FRAME_ALIGN = 0x40;
constexpr u32 ARGUMENTS = 0x20;
constexpr u32 ZEROS = 0x100000;
constexpr u32 NESTED_TRAVERSALS = 0x100;
}

namespace hit_flag {
constexpr u32 TRIANGLE = 0x1;
constexpr u32 FRONT_FACE = 0x2;
constexpr u32 STOP = 0x4;
constexpr u32 BELOW_GATE = 0x8;
}

namespace kind {
constexpr u32 RAY_GENERATION = 0x0;
constexpr u32 EXCEPTION = 0x1;
constexpr u32 BOUNDS = 0x2;
constexpr u32 INTERSECTION = 0x3;
constexpr u32 TRIANGLE_CANDIDATE = 0x4;
constexpr u32 ATTRIBUTE = 0x5;
constexpr u32 ANY_HIT = 0x6;
constexpr u32 CLOSEST_HIT = 0x7;
constexpr u32 MISS = 0x8;
constexpr u32 VISIT = 0x9;
constexpr u32 BINDLESS = 0xa;
}

namespace hit_instance {
constexpr u32 MISS = 0xffffffff;
}

struct Ray {
  f32 origin[3];
  f32 direction[3];
  u32 ray_type;
  f32 t_min;
  f32 t_max;
};
static_assert(sizeof(Ray) == 36);

struct Hit {
  u32 instance;
  u32 placement;
  u32 primitive;
  f32 barycentrics[2];
  u32 material;
  u32 flags;
};
static_assert(sizeof(Hit) == 28);

struct RayHit {
  Ray ray;
  Hit hit;
};
static_assert(sizeof(RayHit) == 64);

struct Frame {
  u32 parent;
  u32 return_stage;
  u32 thread;
  u32 trace;
  u32 record;
  u32 depth;
};
static_assert(sizeof(Frame) == 24);

struct Trace {
  Frame frame;
  u64 payload;
  u32 root;
  u32 flags;
  u32 mask;
  f32 time;
  u32 payload_size;
  u32 any_hit_frame;
  u32 verdict;
  u32 is_below_gate;
  RayHit closest;
  RayHit candidate;
};
static_assert(sizeof(Trace) == 192);

struct Thread {
  u32 launch_index[3];
  u32 exception;
  u32 is_handling;
  u32 spare;
  u32 details[10];
  u64 wide_details[8];
};
static_assert(sizeof(Thread) == 128);

struct Launch {
  u32 size[3];
  u32 entry_point;
  u32 subframe;
  u32 ray_type_count;
  u32 checks;
  u32 max_trace_depth;
  Call start;
  Call exception;
  u32 finish_stage;
  u32 root_count;
  u32 attribute_size;
  u32 largest_frame;
  u32 near_stack_size;
  u32 far_stacks;
  u32 far_stack_scale;
  u32 far_stack_size;
  u64 records;
  u64 callables;
  u64 miss_programs;
  u64 buffers;
  u64 levels;
  u64 samplers;
  u64 instances;
  u64 hit_groups;
  u64 placements;
  u64 dynamics;
  u64 motion_keys;
  u64 child_roots;
  u32 has_gates;
  u32 has_vanishing_geometry;
  u32 callable_count;
  u32 buffer_count;
  u32 sampler_count;
  u32 print_index[3];
  u32 print_capacity;
  u32 trace_gap;
  u64 print_buffer;
  u64 zeros;
  u64 discard;
  u64 boxes;
  u32 has_transforms;
  u32 spare;
};
static_assert(sizeof(Launch) == 256);
