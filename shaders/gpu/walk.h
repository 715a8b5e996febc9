// What a ray does with the primitives that traversal brings it to: the contract of
// `zluda_rt_bvh::Tracer::trace`.
#pragma once

#include "job.h"
#include "shapes.h"

// These lie on 16-byte boundaries, which lets the compiler move them a row at a time.
template <class T>
INLINE T& aligned_entry(u64 table, u64 index) {
    return *static_cast<T*>(__builtin_assume_aligned(global<T>(table) + index, 16));
}

// One stretch of a ray's traversal, up to the next candidate.
//
// HIP RT finds nothing behind a ray's origin. A ray with a negative `t_min` is therefore walked a
// second time, backwards, and each primitive belongs to just one of the two walks.
class Walk {
public:
    METHOD Walk(const Launch& launch, Trace& trace, u64 placed, bool is_backwards)
        : t_max(trace.closest.ray.t_max), launch(launch), trace(trace), placed(placed),
          t_min(trace.closest.ray.t_min), is_backwards(is_backwards) {}

    // Each of these two takes the walked ray in object space, and tells whether it has committed
    // a hit or proposed a candidate.
    METHOD bool meet_leaf(u32 instance_id, u32 leaf_id, Vector origin, Vector direction) {
        direction = forwards(direction);
        const Placed where = aligned_entry<Placed>(placed, instance_id);
        const Leaf leaf = aligned_entry<Leaf>(where.leaves, leaf_id);
        Crossing crossing{};
        if (leaf.kind == leaf_kind::TRIANGLE) {
            const Shear shear(origin, direction);
            return shear.crosses(vector(leaf.a), vector(leaf.b), vector(leaf.c), crossing) &&
                   offer_triangle(where, leaf, origin, direction, crossing);
        }
        if (leaf.kind != leaf_kind::BOX || !meets_box(leaf, origin, direction) ||
            !is_visible(where)) {
            return false;
        }
        propose(origin, direction, t_max, hit_on(where, leaf));
        return true;
    }

    // For a triangle that HIP RT has tested. `crossing` is that of the walked ray.
    METHOD bool meet_triangle(u32 instance_id, u32 leaf_id, Vector origin, Vector direction,
                              Crossing crossing) {
        const Placed where = aligned_entry<Placed>(placed, instance_id);
        const Leaf& leaf = aligned_entry<Leaf>(where.leaves, leaf_id);
        crossing.t = is_backwards ? -crossing.t : crossing.t;
        crossing.is_front = crossing.is_front != is_backwards;
        return leaf.kind == leaf_kind::TRIANGLE &&
               offer_triangle(where, leaf, origin, forwards(direction), crossing);
    }

    // Turns the ray's direction into the walk's, and back.
    METHOD Vector forwards(Vector v) const { return is_backwards ? Vector{-v.x, -v.y, -v.z} : v; }
    METHOD f32 start() const { return is_backwards ? 0 : native::fmax(t_min, 0.0F); }
    METHOD f32 end() const { return is_backwards ? -t_min : native::fmax(t_max, 0.0F); }

    f32 t_max;
    // The program that must judge the candidate, once there is one.
    Call judge{};
    bool has_candidate = false;
    // A committed hit has ended the ray.
    bool is_terminated = false;

private:
    METHOD bool meets_box(const Leaf& leaf, Vector origin, Vector direction) const {
        const Vector inverse = {1 / direction.x, 1 / direction.y, 1 / direction.z};
        const Vector low = vector(leaf.a);
        const Vector high = vector(leaf.b);
        return Span{t_min, t_max}.meets(low, high, origin, inverse) &&
               (t_min >= 0 ||
                Span{0, infinity()}.meets(low, high, origin, inverse) != is_backwards);
    }

    // HIP RT's own mask only keeps out most of the rays that cannot see a placement.
    METHOD bool is_visible(const Placed& where) const {
        const Placement& placement = global<Placement>(launch.placements)[where.placement];
        return (placement.visible_to[(trace.mask / 32) % 8] >> (trace.mask % 32)) & 1;
    }

    static METHOD Hit hit_on(const Placed& where, const Leaf& leaf) {
        return {where.first_instance + leaf.part, where.placement, leaf.primitive, {0, 0}, 0, 0};
    }

    METHOD const Instance& instance_of(const Hit& hit) const {
        return global<Instance>(launch.instances)[hit.instance];
    }

    METHOD bool offer_triangle(const Placed& where, const Leaf& leaf, Vector origin,
                               Vector direction, const Crossing& crossing) {
        const f32 t = crossing.t;
        if (!(t_min < t && t <= t_max) || (t < 0) != is_backwards || !is_visible(where)) {
            return false;
        }
        Hit hit = hit_on(where, leaf);
        hit.barycentrics[0] = crossing.barycentrics[0];
        hit.barycentrics[1] = crossing.barycentrics[1];
        hit.flags = hit_flag::TRIANGLE | (crossing.is_front ? hit_flag::FRONT_FACE : 0);
        const Instance& instance = instance_of(hit);
        const bool ends_ray =
            has_ray_type(instance.ending_ray_types) && !(trace.flags & ray_flag::OVERRIDING);
        const bool has_any_hit =
            has_ray_type(instance.any_hit_ray_types) && !(trace.flags & ray_flag::DISABLE_ANY_HIT);
        if ((has_any_hit && !ends_ray) || (trace.flags & ray_flag::CULLING)) {
            if (t == t_max) return false;
            propose(origin, direction, t, hit);
        } else {
            if (t == t_max && !wins_tie(hit)) return false;
            trace.closest.ray.t_max = t_max = t;
            trace.closest.hit = hit;
            is_terminated = ends_ray || (trace.flags & ray_flag::TERMINATE_ON_FIRST_HIT);
        }
        return true;
    }

    METHOD bool has_ray_type(u32 ray_types) const {
        const u32 ray_type = trace.closest.ray.ray_type;
        return (ray_types >> (ray_type < 31 ? ray_type : 31)) & 1;
    }

    // Of two triangles at one distance the lower indices win, whichever was met first.
    METHOD bool wins_tie(const Hit& hit) const {
        const Hit& holder = trace.closest.hit;
        if (!(holder.flags & hit_flag::TRIANGLE)) return false;
        if (hit.placement != holder.placement) return hit.placement < holder.placement;
        if (hit.instance != holder.instance) return hit.instance < holder.instance;
        return hit.primitive < holder.primitive;
    }

    METHOD void propose(Vector o, Vector d, f32 t, const Hit& hit) {
        const u32 ray_type = trace.closest.ray.ray_type;
        trace.candidate = {{{o.x, o.y, o.z}, {d.x, d.y, d.z}, ray_type, t_min, t}, hit};
        judge = instance_of(hit).candidate;
        has_candidate = true;
    }

    const Launch& launch;
    Trace& trace;
    u64 placed;
    f32 t_min;
    bool is_backwards;
};
