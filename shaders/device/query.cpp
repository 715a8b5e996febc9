// What a program can ask about its ray and hit, and where its semantic variables lie.
#include "affine.h"

struct Float2 {
    f32 x, y;
};

struct Float4 {
    f32 x, y, z, w;
};

struct Matrix {
    Float4 rows[4];
};

INLINE u64 zeros() { return reinterpret_cast<u64>(__zrt_within_constant(launch().zeros)); }

INLINE u64 address_if(bool is_legal, const void* address) {
    return is_legal ? reinterpret_cast<u64>(address) : zeros();
}

ROUTINE u64 __zrt_zero() { return zeros(); }

ROUTINE u64 __zrt_launch_index() {
    return address_if(__zrt_kind() != kind::BOUNDS, thread().launch_index);
}

ROUTINE u64 __zrt_launch_dim() { return address_if(__zrt_kind() != kind::BOUNDS, launch().size); }
ROUTINE u64 __zrt_subframe_index() { return address_if(true, &launch().subframe); }
ROUTINE u64 __zrt_thread() { return address_if(true, &thread()); }
ROUTINE u64 __zrt_current_time() { return address_if(has_ray(), &trace().time); }

ROUTINE u64 __zrt_current_ray() {
    // These two programs shorten the ray while they run.
    if (__zrt_kind() == kind::INTERSECTION || __zrt_kind() == kind::VISIT) {
        return address_if(true, &trace_state().candidate.ray);
    }
    return address_if(has_ray(), &current().ray);
}

ROUTINE u64 __zrt_intersection_distance() {
    return __zrt_current_ray() + __builtin_offsetof(Ray, t_max);
}

ROUTINE u64 __zrt_payload() {
    return reinterpret_cast<u64>(has_ray() ? __zrt_within_payload(__zrt_own_payload())
                                           : __zrt_within_global(launch().zeros));
}

ROUTINE void __zrt_check_payload(u32 offset, u32 size) {
    if (has_ray() && checks(exception::PAYLOAD_BOUNDS) && offset + size > trace().payload_size) {
        details().wide_details[1] = offset;
        details().wide_details[2] = size;
        details().wide_details[3] = trace().payload_size;
        raise(exception::PAYLOAD_BOUNDS);
    }
}

// All threads of a launch have the same ray generation and exception program.
INLINE bool shares_record() {
    const u32 program = __zrt_kind();
    return __zrt_is_outermost() && (program == kind::RAY_GENERATION || program == kind::EXCEPTION);
}

ROUTINE u32 __zrt_record_offset() {
    const Call& shared = __zrt_kind() == kind::EXCEPTION ? launch().exception : launch().start;
    return shares_record() ? shared.record : frame().record;
}

ROUTINE u64 __zrt_record() {
    const u64 address =
        shares_record() ? launch().records + __zrt_record_offset() : __zrt_own_record();
    return reinterpret_cast<u64>(__zrt_within_constant(address));
}

ROUTINE u64 __zrt_attributes() {
    return reinterpret_cast<u64>(__zrt_within_attributes(attributes(sees_candidate())));
}

// `table` is the position in the records of an attribute's offset for each producer.
INLINE i32 look_up_attribute_offset(u32 table) {
    if (!has_hit()) {
        return 0;
    }
    const Instance& instance = instance_of(current().hit);
    return entry<i32>(launch().records + table,
                      sees_candidate() ? instance.candidate_producer : instance.closest_producer);
}

// `location` is the offset at which the geometry's program put the attribute, or 0 if it has none.
// A bindless callable serves all geometry, so its `location` is a table of such offsets.
ROUTINE u64 __zrt_attribute(i32 location) {
    const i32 offset =
        __zrt_kind() == kind::BINDLESS ? look_up_attribute_offset(location) : location;
    const u64 address = attributes(sees_candidate()) + offset;
    const u64 absent = launch().zeros;
    return reinterpret_cast<u64>(
        __zrt_within_attributes(has_hit() && offset != 0 ? address : absent));
}

ROUTINE u32 _rt_get_primitive_index() {
    return has_hit() ? current().hit.primitive + instance_of(current().hit).primitive_offset : 0;
}

INLINE u32 face() {
    const bool is_legal = has_hit() && get_semantic_kind() != kind::INTERSECTION;
    return is_legal ? current().hit.flags & (hit_flag::TRIANGLE | hit_flag::FRONT_FACE) : 0;
}

ROUTINE u32 _rt_is_triangle_hit() { return (face() & hit_flag::TRIANGLE) != 0; }
ROUTINE u32 _rt_is_triangle_hit_back_face() { return face() == hit_flag::TRIANGLE; }

ROUTINE u32 _rt_is_triangle_hit_front_face() {
    return face() == (hit_flag::TRIANGLE | hit_flag::FRONT_FACE);
}

ROUTINE Float2 _rt_get_triangle_barycentrics() {
    if (!has_hit() || get_semantic_kind() == kind::INTERSECTION) {
        return {};
    }
    return {current().hit.barycentrics[0], current().hit.barycentrics[1]};
}

ROUTINE u32 _rt_get_lowest_group_child_index() { return has_hit() ? hit_group_child() : 0; }

ROUTINE u32 _rt_get_ray_flags() { return has_ray() ? trace().flags : 0; }
ROUTINE u32 _rt_get_ray_mask() { return has_ray() ? trace().mask : 0; }
ROUTINE u32 _rt_get_entry_point_index() { return launch().entry_point; }

// The bits of `RTtransformkind` and `RTtransformflags`.
constexpr u32 object_to_world = 1;
constexpr u32 inverse_transpose = 0x1000;

INLINE bool is_transformed() { return has_hit() && launch().has_transforms; }

INLINE Matrix affine(u32 transform) {
    if (!is_transformed()) {
        return {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    }
    const bool to_world =
        ((transform & object_to_world) != 0) != ((transform & inverse_transpose) != 0);
    const Affine matrix = hit_matrix(to_world);
    const auto* rows = reinterpret_cast<const Float4*>(matrix.rows);
    return {{rows[0], rows[1], rows[2], {0, 0, 0, 1}}};
}

INLINE Matrix transpose(const Matrix& matrix) {
    const auto& [a, b, c, d] = matrix.rows;
    return {
        {{a.x, b.x, c.x, d.x}, {a.y, b.y, c.y, d.y}, {a.z, b.z, c.z, d.z}, {a.w, b.w, c.w, d.w}}};
}

ROUTINE Matrix _rt_get_transform(u32 transform) {
    return transform & inverse_transpose ? transpose(affine(transform)) : affine(transform);
}

INLINE f32 dot(const Float4& row, f32 x, f32 y, f32 z) {
    return __builtin_fmaf(row.x, x, __builtin_fmaf(row.y, y, row.z * z));
}

ROUTINE Float4 _rt_transform_tuple(u32 transform, f32 x, f32 y, f32 z, f32 w) {
    if (!is_transformed()) {
        return {x, y, z, w};
    }
    // The last row or column is left out, so that the caller's division by `w` folds away.
    if (transform & inverse_transpose) {
        const auto [a, b, c, d] = transpose(affine(transform)).rows;
        return {dot(a, x, y, z), dot(b, x, y, z), dot(c, x, y, z), dot(d, x, y, z) + w};
    }
    const auto [a, b, c, d] = affine(transform).rows;
    const Float4 moved = {dot(a, x, y, z), dot(b, x, y, z), dot(c, x, y, z), w};
    if (w == 0) {
        return moved;
    }
    return {__builtin_fmaf(a.w, w, moved.x), __builtin_fmaf(b.w, w, moved.y),
            __builtin_fmaf(c.w, w, moved.z), w};
}
