// Intersects a triangle at the ray's time.
#include "hit.h"
#include "motion.h"
#include "watertight.h"

INLINE bool has_area(const f32 (&corners)[9]) {
    f64 sides[6];
#pragma unroll
    for (u32 index = 0; index < 6; index++) {
        sides[index] = f64{corners[3 + index]} - f64{corners[index % 3]};
    }
    const auto [ux, uy, uz, vx, vy, vz] = sides;
    return (uy * vz != uz * vy) | (uz * vx != ux * vz) | (ux * vy != uy * vx);
}

// Does what traversal does with a triangle that stands still.
INLINE void offer(f32 t, Hit hit) {
    const u32 flags = trace().flags;
    const u32 ray_type = trace().candidate.ray.ray_type;
    const bool ends = ends_ray(hit, ray_type);
    const bool has_any_hit = has_ray_type(instance_of(hit).any_hit_ray_types, ray_type) & !ends &
                             ((flags & ray_flag::DISABLE_ANY_HIT) == 0);
    Trace& state = trace_state();
    if (has_any_hit | ((flags & ray_flag::CULLING) != 0)) {
        const Call judge = dynamics_of(hit).triangle_candidate;
        state.candidate.ray.t_max = t;
        state.candidate.hit = hit;
        state.frame.record = judge.record;
        __zrt_leave(judge.stage, __zrt_frame());
    }
    hit.flags |= ends || (flags & ray_flag::TERMINATE_ON_FIRST_HIT) ? hit_flag::STOP : 0;
    state.closest.ray.t_max = t;
    state.closest.hit = hit;
}

ROUTINE void __zrt_visit_moving_triangle() {
    const auto [ray, box] = trace().candidate;
    const Dynamics& mesh = dynamics_of(box);
    const Moment moment = moment_of(mesh.schedule, trace().time);
    const u32 step = (box.primitive * (mesh.schedule.segments + 1)) + moment.key;
    f32 corners[9];
    blend<9>(entry<f32[9]>(entry<BufferView>(launch().buffers, mesh.corners).address, step),
             moment.fraction, corners);

    const auto corner = [&](u32 at) {
        return Vector{corners[at], corners[at + 1], corners[at + 2]};
    };
    const Shear shear(vector(ray.origin), vector(ray.direction));
    Crossing found{};
    if (shear.crosses(corner(0), corner(3), corner(6), found) &&
        (found.t > ray.t_min) & (found.t < ray.t_max) &
            !has_vanished(mesh.schedule, trace().time) &&
        has_area(corners)) {
        const auto [v, w] = found.barycentrics;
        const u32 flags = hit_flag::TRIANGLE | (found.is_front ? hit_flag::FRONT_FACE : 0);
        offer(found.t, {box.instance, box.placement, box.primitive, {v, w}, 0, flags});
    }
}
