// Starting a trace, and taking its result to the closest-hit or miss program.
#include "hit.h"
#include "stack.h"

INLINE f32 inherited_time() { return __zrt_kind() == kind::RAY_GENERATION ? 0 : trace().time; }

ROUTINE void _rt_trace_time_mask_flags_64(u32 root, f32 ox, f32 oy, f32 oz, f32 dx, f32 dy, f32 dz,
                                          u32 ray_type, f32 t_min, f32 t_max, f32 time, u32 mask,
                                          u32 flags, u64 payload, u32 payload_size) {
    const Ray ray = {{ox, oy, oz}, {dx, dy, dz}, ray_type, t_min, t_max};
    const u32 depth = frame().depth + 1;
    if (checks(exception::TRACE_DEPTH) && depth > launch().max_trace_depth) {
        raise(exception::TRACE_DEPTH);
    }
    if (checks(exception::INVALID_RAY) && !is_finite(ray)) {
        *reinterpret_cast<Ray*>(details().details) = ray;
        raise(exception::INVALID_RAY);
    }
    const u32 next = push_frame(launch().trace_gap);
    // Two whole lines, which is cheaper than the fields that matter one by one.
    Trace& started = at<Trace>(next);
    started.frame = {__zrt_frame(), stage::NONE, frame().thread, next, 0, depth};
    started.payload = writable(payload);
    started.root = root;
    started.flags = flags;
    started.mask = mask;
    started.time = time;
    started.payload_size = payload_size;
    started.any_hit_frame = 0;
    started.verdict = 0;
    started.is_below_gate = 0;
    started.closest = {ray, {hit_instance::MISS, 0, 0, {0, 0}, 0, 0}};
    const bool can_hit = is_finite(ray) & (t_min < t_max) & (root < launch().root_count);
    __zrt_suspend(can_hit ? stage::TRAVERSE : launch().finish_stage, next);
}

ROUTINE void _rt_trace_mask_flags_64(u32 root, f32 ox, f32 oy, f32 oz, f32 dx, f32 dy, f32 dz,
                                     u32 ray_type, f32 t_min, f32 t_max, u32 mask, u32 flags,
                                     u64 payload, u32 payload_size) {
    _rt_trace_time_mask_flags_64(root, ox, oy, oz, dx, dy, dz, ray_type, t_min, t_max,
                                 inherited_time(), mask, flags, payload, payload_size);
}

constexpr u32 visible_to_all = 0xFF;

ROUTINE void _rt_trace_64(u32 root, f32 ox, f32 oy, f32 oz, f32 dx, f32 dy, f32 dz, u32 ray_type,
                          f32 t_min, f32 t_max, u64 payload, u32 payload_size) {
    _rt_trace_mask_flags_64(root, ox, oy, oz, dx, dy, dz, ray_type, t_min, t_max, visible_to_all, 0,
                            payload, payload_size);
}

ROUTINE void _rt_trace_with_time_64(u32 root, f32 ox, f32 oy, f32 oz, f32 dx, f32 dy, f32 dz,
                                    u32 ray_type, f32 t_min, f32 t_max, f32 time, u64 payload,
                                    u32 payload_size) {
    _rt_trace_time_mask_flags_64(root, ox, oy, oz, dx, dy, dz, ray_type, t_min, t_max, time,
                                 visible_to_all, 0, payload, payload_size);
}

INLINE HitGroup closest_group() {
    const RayHit& closest = trace().closest;
    const Instance& instance = instance_of(closest.hit);
    u32 material = closest.hit.material;
    if (closest.hit.flags & hit_flag::TRIANGLE) {
        material = triangle_material(instance, closest.hit.primitive);
    }
    return hit_group(instance, material, closest.ray.ray_type);
}

INLINE bool has_closest_hit() { return !(trace().flags & ray_flag::DISABLE_CLOSEST_HIT); }

INLINE Call first_for_hit() {
    const RayHit& closest = trace().closest;
    const bool is_unusual = trace().flags & (ray_flag::OVERRIDING | ray_flag::DISABLE_CLOSEST_HIT);
    if (is_unusual && !ends_ray(closest.hit, closest.ray.ray_type)) {
        const Instance& instance = instance_of(closest.hit);
        if (!has_closest_hit()) return instance.attribute;
        if (has_ray_type(instance.ending_ray_types, closest.ray.ray_type)) return {stage::NONE, 0};
    }
    return closest_group().first;
}

// The stage `Launch::finish_stage`.
ROUTINE void __zrt_finish_trace() {
    if (launch().has_gates && trace().is_below_gate) {
        return_from(frame());
    }
    const RayHit& closest = trace().closest;
    Call next = {stage::NONE, 0};
    if (closest.hit.instance != hit_instance::MISS) {
        next = first_for_hit();
    } else if (closest.ray.ray_type < launch().ray_type_count) {
        next = entry<Call>(launch().miss_programs, closest.ray.ray_type);
    }
    hand_over(next);
}

extern "C" void __zrt_program();
extern "C" void __zrt_publish_attributes(u64 address);

ROUTINE void __zrt_run_attribute() {
    __zrt_program();
    __zrt_publish_attributes(attributes(false));
    Call next = closest_group().closest_hit;
    next.stage = has_closest_hit() ? next.stage : stage::NONE;
    hand_over(next);
}

// For `isspacep`. A program's local memory is in the two stacks that `push_frame` allocates from.
ROUTINE u32 __zrt_is_local(u64 address) {
    const u64 offset = address - __zrt_arena();
    const u32 far = launch().far_stacks + (frame().thread * launch().far_stack_scale);
    return (offset - frame().thread < launch().near_stack_size) |
           (offset - far < launch().far_stack_size);
}

ROUTINE u32 __zrt_is_shared(u64 /*address*/) { return 0; }
