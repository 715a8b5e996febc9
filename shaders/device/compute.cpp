// What only CUDA kernels have. A `__zrt_cuda_` routine is named for its register or instruction.
// Operands that an instruction leaves out arrive as zero, and results that it leaves out are
// dropped.
#include "grid.h"

constexpr u32 LAST_LANE = compute::WARP_SIZE - 1;

INLINE u32 rank() { return (__zrt_warp_number() * compute::WARP_SIZE) + lane(); }

// Where a warp lies within a row, the compiler can see that its threads count up in x.
INLINE u32 thread_index(u32 axis) {
    const u32* size = grid().block_size;
    if (size[1] * size[2] == 1) return axis == 0 ? rank() : 0;
    const bool has_whole_rows = size[0] % compute::WARP_SIZE == 0;
    const u32 warps = size[0] / compute::WARP_SIZE;
    if (axis == 0) {
        return has_whole_rows ? (__zrt_warp_number() % warps * compute::WARP_SIZE) + lane()
                              : rank() % size[0];
    }
    const u32 row = has_whole_rows ? __zrt_warp_number() / warps : rank() / size[0];
    return axis == 1 ? row % size[1] : row / size[1];
}

#define REGISTER(name, value)                                                                      \
    ROUTINE u32 __zrt_cuda_##name() { return value; }
#define AXIS(letter, axis)                                                                         \
    REGISTER(tid_##letter, thread_index(axis))                                                     \
    REGISTER(ntid_##letter, grid().block_size[axis])                                               \
    REGISTER(ctaid_##letter, block_index(axis))                                                    \
    REGISTER(nctaid_##letter, grid().size[axis])

AXIS(x, 0)
AXIS(y, 1)
AXIS(z, 2)
REGISTER(laneid, lane())
REGISTER(warpid, __zrt_warp_number())
REGISTER(lanemask_eq, 1U << lane())
REGISTER(lanemask_lt, (1U << lane()) - 1)
REGISTER(lanemask_le, (2U << lane()) - 1)
REGISTER(lanemask_ge, ~0U << lane())
REGISTER(lanemask_gt, ~1U << lane())
REGISTER(dynamic_smem_size, grid().dynamic_shared_size)
REGISTER(total_smem_size, grid().total_shared_size)
REGISTER(activemask_b32, __zrt_warp_ballot(1))

// The offset is signed, since compilers move constants out of it and into the access.
ROUTINE u64 __zrt_cuda_shared_address(i32 offset) {
    return __zrt_arena() + compute::SHARED_MEMORY + offset;
}

ROUTINE u64 __zrt_cuda_shared_offset(u64 address) {
    return address - (__zrt_arena() + compute::SHARED_MEMORY);
}

ROUTINE u64 __zrt_local_memory(u32 size) {
    return __zrt_arena() + compute::LOCAL_MEMORY + (u64{rank()} * size);
}

ROUTINE void __zrt_cuda_exit() {}

ROUTINE void __zrt_kernel_trap() { fail(fault::TRAP); }

ROUTINE void __zrt_kernel_assertion(u64 condition, u64 file, u32 line) {
    fail(fault::ASSERTION, condition, file, line);
}

// No set of members is empty, so 0 is the one that was left out.
INLINE u32 ballot(bool is_set, u32 members) {
    return __zrt_warp_ballot(is_set) & (members == 0 ? ~0U : members);
}

ROUTINE u32 __zrt_cuda_vote_ballot_b32(u32 is_set, u32 members) {
    return ballot(is_set != 0, members);
}

ROUTINE u32 __zrt_cuda_vote_any_pred(u32 is_set, u32 members) {
    return ballot(is_set != 0, members) != 0;
}

ROUTINE u32 __zrt_cuda_vote_all_pred(u32 is_set, u32 members) {
    return ballot(is_set == 0, members) == 0;
}

ROUTINE u32 __zrt_cuda_vote_uni_pred(u32 is_set, u32 members) {
    const u32 ayes = ballot(is_set != 0, members);
    const u32 noes = ballot(is_set == 0, members);
    return (ayes == 0) | (noes == 0);
}

struct Shuffled {
    u32 value;
    u32 is_in_range;
};

// `limits` holds the last lane of a segment, and from bit 8 on the bits that number segments.
INLINE u32 segment_bits(u32 limits) { return (limits >> 8) & LAST_LANE; }

INLINE i32 bound(u32 limits) {
    const u32 segment = segment_bits(limits);
    return static_cast<i32>((lane() & segment) | (limits & LAST_LANE & ~segment));
}

INLINE Shuffled shuffle(u32 value, u32 source, u32 limits, bool is_from_below) {
    const i32 from = static_cast<i32>(source);
    const bool is_in_range = is_from_below ? from >= bound(limits) : from <= bound(limits);
    return {__zrt_warp_shuffle(value, is_in_range ? source : lane()), is_in_range};
}

ROUTINE Shuffled __zrt_cuda_shfl_up_b32(u32 value, u32 distance, u32 limits) {
    return shuffle(value, lane() - (distance & LAST_LANE), limits, true);
}

ROUTINE Shuffled __zrt_cuda_shfl_down_b32(u32 value, u32 distance, u32 limits) {
    return shuffle(value, lane() + (distance & LAST_LANE), limits, false);
}

ROUTINE Shuffled __zrt_cuda_shfl_bfly_b32(u32 value, u32 flipped, u32 limits) {
    return shuffle(value, lane() ^ (flipped & LAST_LANE), limits, false);
}

ROUTINE Shuffled __zrt_cuda_shfl_idx_b32(u32 value, u32 index, u32 limits) {
    const u32 segment = segment_bits(limits);
    return shuffle(value, (lane() & segment) | (index & LAST_LANE & ~segment), limits, false);
}

// Surfaces share the table of textures. One that is not bound has no elements.
INLINE BufferView surface(u32 id) {
    const auto& sampler =
        entry<SamplerView>(launch().samplers, id < launch().sampler_count ? id : 0);
    return entry<BufferView>(launch().levels, sampler.first_level);
}

ROUTINE u32 __zrt_cuda_suq_width_b32(u32 id) { return surface(id).size[0]; }
ROUTINE u32 __zrt_cuda_suq_height_b32(u32 id) { return surface(id).size[1]; }
ROUTINE u32 __zrt_cuda_suq_depth_b32(u32 id) { return surface(id).size[2]; }

// Where to move `size` bytes. `x` counts bytes, and `mode` is one of `outside::`.
ROUTINE u64 __zrt_surface_address(u32 id, i32 x, i32 y, i32 z, i32 size, u32 mode, u32 is_store) {
    const BufferView view = surface(id);
    const i32 row = static_cast<i32>(view.size[0] * view.element_size);
    const i32 height = static_cast<i32>(view.size[1]);
    const i32 depth = static_cast<i32>(view.size[2]);
    if (mode == outside::CLAMP) {
        x = min(max(x, 0), row - size);
        y = min(max(y, 0), height - 1);
        z = min(max(z, 0), depth - 1);
    }
    const bool is_inside = ((x | y | z) >= 0) & (x <= row - size) & (y < height) & (z < depth);
    if (mode == outside::TRAP && !is_inside) {
        fail(fault::SURFACE);
    }
    const u64 address = view.address + (((static_cast<u64>(z) * height) + y) * row) + x;
    const u64 stand_in = is_store != 0 ? launch().discard : launch().zeros;
    return is_inside ? address : stand_in;
}
