// Judging a candidate hit: the interval, culling, the any-hit program, and accepting it.
#include "hit.h"
#include "motion.h"
#include "stack.h"

extern "C" {
void __zrt_program();
void __zrt_program_with_primitive(u32 primitive);
// Copies the attributes that the running program has written to just below `address`.
void __zrt_publish_attributes(u64 address);
}

namespace verdict {
constexpr u32 accept = 0;
constexpr u32 ignore = 1;
constexpr u32 terminate = 2;
} // namespace verdict

INLINE bool is_triangle() { return __zrt_kind() == kind::TRIANGLE_CANDIDATE; }

// The ray's flags beat the instance's, which beat the geometry's.
INLINE bool is_any_hit_enabled(u32 ray, u32 instance, u32 geometry) {
    if (ray & (ray_flag::DISABLE_ANY_HIT | ray_flag::FORCE_ANY_HIT)) {
        return !(ray & ray_flag::DISABLE_ANY_HIT);
    }
    if (instance & (instance_flag::DISABLE_ANY_HIT | instance_flag::FORCE_ANY_HIT)) {
        return !(instance & instance_flag::DISABLE_ANY_HIT);
    }
    return !(geometry & geometry_flag::DISABLE_ANY_HIT);
}

INLINE bool is_face_culled(u32 ray, u32 instance) {
    const bool is_front = ((trace().candidate.hit.flags & hit_flag::FRONT_FACE) != 0) !=
                          ((instance & instance_flag::FLIP_FACES) != 0);
    return is_triangle() && !(instance & instance_flag::DISABLE_FACE_CULLING) &&
           (ray & (is_front ? ray_flag::CULL_FRONT_FACES : ray_flag::CULL_BACK_FACES));
}

INLINE u32 judge(u32 material) {
    const RayHit& candidate = trace().candidate;
    const HitGroup group = hit_group(instance_of(candidate.hit), material, candidate.ray.ray_type);
    const u32 flags = trace().flags;
    const u32 instance_flags = placement_of(candidate.hit).instance_flags;
    const bool enabled = is_any_hit_enabled(flags, instance_flags, group.geometry_flags);
    const u32 culling = enabled ? ray_flag::CULL_ENABLED_ANY_HIT : ray_flag::CULL_DISABLED_ANY_HIT;
    if ((flags & culling) || is_face_culled(flags, instance_flags)) {
        return verdict::ignore;
    }
    if (!enabled || group.any_hit.stage == stage::NONE) {
        return verdict::accept;
    }
    __zrt_publish_attributes(attributes(true));
    __zrt_suspend(group.any_hit.stage, push_call(group.any_hit.record));
    return trace_state().verdict;
}

// A candidate has no material yet, and that word shares a cache line with its ray.
INLINE f32& previous_end() { return reinterpret_cast<f32&>(trace_state().candidate.hit.material); }

ROUTINE u32 _rt_potential_intersection(f32 t) {
    Ray& ray = trace_state().candidate.ray;
    if (!((t >= ray.t_min) & (t < ray.t_max))) {
        return 0;
    }
    previous_end() = ray.t_max;
    ray.t_max = t;
    return 1;
}

ROUTINE u32 _rt_report_intersection(u32 material) {
    Trace& state = trace_state();
    const f32 t = state.candidate.ray.t_max;
    const Hit& hit = trace().candidate.hit;
    const Instance& instance = instance_of(hit);
    if (checks(exception::INDEX) && material >= instance.material_count) {
        raise_bad_index(material, instance.material_count);
    }
    const u32 ray_type = trace().candidate.ray.ray_type;
    const bool is_judged = is_triangle() | has_ray_type(instance.any_hit_ray_types, ray_type) |
                           ((trace().flags & ray_flag::CULLING) != 0);
    const bool ends = ends_ray(hit, ray_type);
    const u32 outcome = is_judged && !ends ? judge(material) : verdict::accept;
    if (outcome == verdict::ignore) {
        state.candidate.ray.t_max = previous_end();
        return 0;
    }
    const bool stops = ends | (outcome == verdict::terminate) |
                       ((trace().flags & ray_flag::TERMINATE_ON_FIRST_HIT) != 0);
    Hit accepted = is_triangle() ? hit : Hit{hit.instance, hit.placement, hit.primitive, {}, 0, 0};
    accepted.material = material;
    accepted.flags |= stops ? hit_flag::STOP : 0;
    state.closest.ray.t_max = t;
    state.closest.hit = accepted;
    // A triangle's attributes are computed again for the closest hit.
    if (!is_triangle()) {
        __zrt_publish_attributes(attributes(false));
    }
    if (stops) {
        continue_traversal();
    }
    return 1;
}

[[noreturn]] INLINE void decide(u32 outcome) {
    trace_state().verdict = outcome;
    return_from(__zrt_is_outermost() ? frame()
                                     : fixed<Frame>(__zrt_arena() + trace().any_hit_frame));
}

ROUTINE void _rt_ignore_intersection() { decide(verdict::ignore); }
ROUTINE void _rt_terminate_ray() { decide(verdict::terminate); }

ROUTINE void __zrt_run_any_hit() {
    __zrt_program();
    decide(verdict::accept);
}

ROUTINE void __zrt_run_intersection() {
    const Hit& hit = trace().candidate.hit;
    if (launch().has_vanishing_geometry && has_vanished(dynamics_of(hit).schedule, trace().time)) {
        continue_traversal();
    }
    __zrt_program_with_primitive(hit.primitive + instance_of(hit).primitive_offset);
    continue_traversal();
}

ROUTINE void __zrt_run_triangle_candidate() {
    __zrt_program();
    const Hit& hit = trace().candidate.hit;
    _rt_report_intersection(triangle_material(instance_of(hit), hit.primitive));
    continue_traversal();
}
