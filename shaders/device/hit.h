// The ray and the hit that the running program sees.
#pragma once

#include "runtime.h"

INLINE const Trace& trace() { return fixed<Trace>(__zrt_own_trace()); }
INLINE Trace& trace_state() { return changing<Trace>(__zrt_own_trace()); }

[[noreturn]] INLINE void continue_traversal() {
    __zrt_leave(stage::CONTINUE_TRAVERSAL, trace_offset());
}

INLINE bool is_finite(const Ray& ray) {
    // A product with zero is NaN exactly for infinity and NaN.
    f32 poison = 0;
#pragma unroll
    for (u32 axis = 0; axis < 3; axis++) {
        poison =
            __builtin_fmaf(ray.origin[axis], 0, __builtin_fmaf(ray.direction[axis], 0, poison));
    }
    return poison == 0;
}

INLINE bool sees_candidate() {
    const u32 program = get_semantic_kind();
    return program == kind::INTERSECTION || program == kind::TRIANGLE_CANDIDATE ||
           program == kind::ANY_HIT || program == kind::VISIT;
}

INLINE bool has_hit() {
    const u32 program = get_semantic_kind();
    return sees_candidate() || program == kind::ATTRIBUTE || program == kind::CLOSEST_HIT;
}

INLINE bool has_ray() { return has_hit() || get_semantic_kind() == kind::MISS; }

INLINE const RayHit& current() { return sees_candidate() ? trace().candidate : trace().closest; }

INLINE const Instance& instance_of(const Hit& hit) {
    return entry<Instance>(launch().instances, hit.instance);
}

INLINE const Placement& placement_of(const Hit& hit) {
    return entry<Placement>(launch().placements, hit.placement);
}

// The address from which the offsets of the closest hit's or the candidate's attributes count.
INLINE u64 attributes(bool of_candidate) {
    return __zrt_own_trace() - (of_candidate ? launch().attribute_size : 0);
}

INLINE u32 triangle_material(const Instance& instance, u32 primitive) {
    if (instance.material_count <= 1 || instance.material_buffer == 0) {
        return 0;
    }
    const BufferView& view = entry<BufferView>(launch().buffers, instance.material_buffer);
    // The buffer may have shrunk since the build.
    if (u64{primitive} * sizeof(u16) >= u64{view.size[0]} * view.size[1] * view.element_size) {
        return 0;
    }
    return static_cast<const u16*>(__zrt_within_global(view.address))[primitive];
}

INLINE bool has_ray_type(u32 ray_types, u32 ray_type) {
    return (ray_types >> min(ray_type, 31U)) & 1;
}

// See `Instance::ending_ray_types`.
INLINE bool ends_ray(const Hit& hit, u32 ray_type) {
    return has_ray_type(instance_of(hit).ending_ray_types, ray_type) &
           !(trace().flags & ray_flag::OVERRIDING);
}

// A material or ray type that does not exist has no programs.
INLINE HitGroup hit_group(const Instance& instance, u32 material, u32 ray_type) {
    const u32 ray_types = launch().ray_type_count;
    if ((material >= instance.material_count) | (ray_type >= ray_types)) {
        return {};
    }
    return entry<HitGroup>(launch().hit_groups,
                           instance.first_hit_group + (material * ray_types) + ray_type);
}
