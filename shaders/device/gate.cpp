// Selectors and moving transforms: a traversal of a child's root within that of the ray.
#include "affine.h"
#include "motion.h"
#include "stack.h"

extern "C" void __zrt_program();

using Row = u32 __attribute__((vector_size(16)));

// Assigning so large a struct would copy it byte by byte.
INLINE void copy_approach(u64 from, u64 to) {
    constexpr u32 count = sizeof(Approach) / sizeof(Row);
    Row rows[count];
#pragma unroll
    for (u32 row = 0; row < count; row++) {
        rows[row] = changing<Row[count]>(from)[row];
    }
#pragma unroll
    for (u32 row = 0; row < count; row++) {
        changing<Row[count]>(to)[row] = rows[row];
    }
}

// Makes the hit that the traversal in `frame` has found the running trace's closest.
INLINE void adopt_hit(u32 frame) {
    RayHit found = at<Trace>(frame).closest;
    if (found.hit.instance == hit_instance::MISS) {
        return;
    }
    const u64 inner = __zrt_arena() + frame;
    const u64 outer = __zrt_arena() + trace_offset();
    const bool is_farther_down = (found.hit.flags & hit_flag::BELOW_GATE) != 0;
    copy_approach(approach_address(inner, !is_farther_down), approach_address(outer, false));
    // A triangle's attributes are computed for the closest hit alone.
    if (!(found.hit.flags & hit_flag::TRIANGLE)) {
        const u32 size = launch().attribute_size - sizeof(Approach);
#pragma nounroll
        for (u32 below = sizeof(Row); below <= size; below += sizeof(Row)) {
            changing<Row>(outer - below) = changing<Row>(inner - below);
        }
    }
    // Traversal does not mark the first hits that it commits by itself.
    const bool stops = (found.hit.flags & hit_flag::STOP) |
                       (trace().flags & ray_flag::TERMINATE_ON_FIRST_HIT) |
                       ends_ray(found.hit, found.ray.ray_type);
    found.hit.flags |= hit_flag::BELOW_GATE | (stops ? hit_flag::STOP : 0);
    Trace& state = trace_state();
    state.closest.ray.t_max = found.ray.t_max;
    state.closest.hit = found.hit;
    if (stops) {
        continue_traversal();
    }
    state.candidate.ray.t_max = found.ray.t_max;
}

// `ray` is in the space of `root`.
INLINE void descend(u32 root, const Ray& ray, const Affine& root_from_world,
                    const Affine& world_from_root) {
    const Trace& outer = trace();
    const u32 next = push_frame(launch().trace_gap);
    Trace& inner = at<Trace>(next);
    inner.frame = {__zrt_frame(), stage::NONE, frame().thread, next, 0, frame().depth};
    inner.payload = outer.payload;
    inner.root = root;
    inner.flags = outer.flags;
    inner.mask = outer.mask;
    inner.time = outer.time;
    inner.payload_size = outer.payload_size;
    inner.any_hit_frame = 0;
    inner.verdict = 0;
    inner.is_below_gate = 1;
    inner.closest = {ray, {hit_instance::MISS, 0, 0, {0, 0}, 0, 0}};
    const u32 child_index = hit_group_child();
    Approach& way = changing<Approach>(approach_address(__zrt_arena() + next, true));
    reinterpret_cast<Affine&>(way.root_from_world) = root_from_world;
    reinterpret_cast<Affine&>(way.world_from_root) = world_from_root;
    way.group_child = child_index;
    __zrt_suspend(stage::TRAVERSE, next);
    adopt_hit(next);
}

ROUTINE void __zrt_run_visit() {
    __zrt_program();
    continue_traversal();
}

ROUTINE void _rt_intersect_child(u32 child) {
    const Dynamics& selector = dynamics_of(trace().candidate.hit);
    if (child >= selector.child_count) {
        if (checks(exception::INDEX)) {
            raise_bad_index(child, selector.child_count);
        }
        return;
    }
    const u32 root = entry<u32>(launch().child_roots, selector.first_child + child);
    const Ray ray = trace_state().candidate.ray;
    descend(root, ray, hit_matrix(false), hit_matrix(true));
}

// That of a singular matrix is not finite.
INLINE Affine inverse(const Affine& matrix) {
    const auto& m = matrix.rows;
    Affine result;
#pragma unroll
    for (u32 index = 0; index < 9; index++) {
        const u32 row = index / 3;
        const u32 column = index % 3;
        const auto& upper = m[(column + 1) % 3];
        const auto& lower = m[(column + 2) % 3];
        result.rows[row][column] = (upper[(row + 1) % 3] * lower[(row + 2) % 3]) -
                                   (upper[(row + 2) % 3] * lower[(row + 1) % 3]);
    }
    const f32 scale = 1 / apply(result.rows[0], m[0][0], m[1][0], m[2][0], 0);
#pragma unroll
    for (auto& row : result.rows) {
        row[0] *= scale;
        row[1] *= scale;
        row[2] *= scale;
        row[3] = -apply(row, m[0][3], m[1][3], m[2][3], 0);
    }
    return result;
}

// Gives the transform's key at the ray's time.
template <u32 Width>
INLINE void blend_keys(f32* key) {
    const Dynamics& transform = dynamics_of(trace().candidate.hit);
    if (has_vanished(transform.schedule, trace().time)) {
        continue_traversal();
    }
    const Moment moment = moment_of(transform.schedule, trace().time);
    const u32 row = transform.first_key_row + (moment.key * (Width / 4));
    blend<Width>(entry<f32[4]>(launch().motion_keys, row), moment.fraction, key);
}

INLINE void pass_through(const Affine& parent_from_child) {
    const Affine child_from_parent = inverse(parent_from_child);
    const Ray& outer = trace().candidate.ray;
    const auto& [ox, oy, oz] = outer.origin;
    const auto& [dx, dy, dz] = outer.direction;
    Ray ray = outer;
#pragma unroll
    for (u32 axis = 0; axis < 3; axis++) {
        const auto& row = child_from_parent.rows[axis];
        ray.origin[axis] = apply(row, ox, oy, oz, row[3]);
        ray.direction[axis] = apply(row, dx, dy, dz, 0);
    }
    if (is_finite(ray)) {
        descend(dynamics_of(trace().candidate.hit).child_root, ray,
                product(child_from_parent, hit_matrix(false)),
                product(hit_matrix(true), parent_from_child));
    }
}

ROUTINE void __zrt_visit_matrix_motion() {
    Affine matrix;
    blend_keys<12>(&matrix.rows[0][0]);
    pass_through(matrix);
}

ROUTINE void __zrt_visit_srt_motion() {
    f32 key[16];
    blend_keys<16>(key);
    const auto [sx, a, b, px, sy, c, py, sz, pz, x, y, z, w, tx, ty, tz] = key;
    const Affine scale = {{{sx, a, b, px}, {0, sy, c, py}, {0, 0, sz, pz}}};
    // Dividing here is the same as normalising the quaternion.
    const f32 s = 2 / ((x * x) + (y * y) + (z * z) + (w * w));
    const Affine rigid = {{
        {1 - (s * ((y * y) + (z * z))), s * ((x * y) - (z * w)), s * ((x * z) + (y * w)), tx},
        {s * ((x * y) + (z * w)), 1 - (s * ((x * x) + (z * z))), s * ((y * z) - (x * w)), ty},
        {s * ((x * z) - (y * w)), s * ((y * z) + (x * w)), 1 - (s * ((x * x) + (y * y))), tz},
    }};
    pass_through(product(rigid, scale));
}
