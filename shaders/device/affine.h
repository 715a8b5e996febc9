// Affine matrices, and those that hold at a hit.
#pragma once

#include "hit.h"

// Row-major.
struct Affine {
    f32 rows[3][4];
};

INLINE const Affine& as_affine(const f32 (&rows)[3][4]) {
    return reinterpret_cast<const Affine&>(rows);
}

// A row times a point (`w` is its last element) or a vector (`w` is 0).
INLINE f32 apply(const f32 (&row)[4], f32 x, f32 y, f32 z, f32 w) {
    return __builtin_fmaf(row[0], x, __builtin_fmaf(row[1], y, __builtin_fmaf(row[2], z, w)));
}

INLINE Affine product(const Affine& left, const Affine& right) {
    const auto& [x, y, z] = right.rows;
    Affine result;
#pragma unroll
    for (u32 index = 0; index < 12; index++) {
        const auto& row = left.rows[index / 4];
        const u32 column = index % 4;
        result.rows[index / 4][column] =
            apply(row, x[column], y[column], z[column], column == 3 ? row[3] : 0);
    }
    return result;
}

// The closest hit has an approach if it is marked so; candidates have one if their trace is.
INLINE u64 approach_address(u64 trace, bool of_candidate) {
    return trace - (u64{launch().attribute_size} * (of_candidate ? 2 : 1));
}

INLINE const Approach& approach() {
    return fixed<Approach>(approach_address(__zrt_own_trace(), sees_candidate()));
}

// Whether gates lie between the ray's root and the hit's placement.
INLINE bool is_below_gate() {
    return launch().has_gates &&
           (sees_candidate() ? trace().is_below_gate : current().hit.flags & hit_flag::BELOW_GATE);
}

INLINE Affine hit_matrix(bool to_world) {
    const Placement& placement = placement_of(current().hit);
    const Affine own =
        as_affine(to_world ? placement.world_from_object : placement.object_from_world);
    if (!is_below_gate()) {
        return own;
    }
    return to_world ? product(as_affine(approach().world_from_root), own)
                    : product(own, as_affine(approach().root_from_world));
}

INLINE u32 hit_group_child() {
    const u32 own = placement_of(current().hit).group_child;
    return is_below_gate() && own == group_child::INHERITED ? approach().group_child : own;
}
