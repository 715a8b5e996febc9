// Serves `stage::TRAVERSE` and `stage::CONTINUE_TRAVERSAL` with HIP RT's resumable traversal.
//
// No program runs inside a callback. A candidate ends the call, the kernel's loop runs its stages,
// and the traversal is then resumed. So there is one copy of each stage, and no recursion.
#pragma once

#include "hiprt_nodes.h"
#include "walk.h"

// The nodes that wait, of all traversals that a thread has in progress.
class NodeStack {
public:
    METHOD NodeStack(SharedPointer near, u32* far, u32 far_stride, u32 capacity)
        : near(near), far(far), far_stride(far_stride), capacity(capacity) {}

    METHOD void push(u32 node) {
        if (top < megakernel::NEAR_NODES) {
            near[u64{top} * megakernel::BLOCK_SIZE] = node;
        } else {
            far[u64{top - megakernel::NEAR_NODES} * far_stride] = node;
        }
        top++;
    }

    METHOD u32 pop() {
        top--;
        if (top < megakernel::NEAR_NODES) return near[u64{top} * megakernel::BLOCK_SIZE];
        return far[u64{top - megakernel::NEAR_NODES} * far_stride];
    }

    METHOD bool empty() const { return top == base; }
    METHOD u32 vacancy() const { return capacity - top; }
    // HIP RT asks for this whenever a traversal is constructed, which here may be to resume it.
    METHOD void reset() {}

    // The innermost traversal's part.
    u32 base = 0;
    u32 top = 0;

private:
    SharedPointer near;
    u32* far;
    u32 far_stride;
    u32 capacity;
};

#if ZRT_HIPRT_MAJOR >= 3
#define HAS_BOX_HARDWARE (HIPRT_RTIP > 0)
using NodeTester = hiprt::TraversalBase<NodeStack, hiprtTraversalTerminateAtAnyHit>;
#else
#ifdef __USE_HWI__
#define HAS_BOX_HARDWARE 1
#else
#define HAS_BOX_HARDWARE 0
#endif
using NodeTester = hiprt::TraversalBase<NodeStack>;
#endif

#if !HAS_BOX_HARDWARE
// HIP RT's software test of boxes rounds both ways, and so lets rays through closed surfaces.
template <>
METHOD bool NodeTester::testInternalNode(const hiprtRay& ray, const float3& invD,
                                         hiprt::BoxNode* nodes, uint32_t& nodeIndex) {
    if (m_stack.vacancy() < 3) {
        m_state = hiprtTraversalStateStackOverflow;
        return true;
    }
    struct Child {
        u32 index;
        f32 distance;
    };
    const auto test = [&](u32 index, const hiprt::Aabb& box) {
        Span span = {ray.minT, ray.maxT};
        const bool is_met = span.meets(box.m_min, box.m_max, ray.origin, invD);
        return is_met && index != hiprtInvalidValue ? Child{index, span.enter}
                                                    : Child{hiprtInvalidValue, infinity()};
    };
    const auto order = [](Child& nearer, Child& farther) {
        if (farther.distance < nearer.distance) {
            const Child swapped = nearer;
            nearer = farther;
            farther = swapped;
        }
    };
    const hiprt::BoxNode node = nodes[hiprt::getNodeAddr(nodeIndex)];
    Child a = test(node.m_childIndex0, node.m_box0);
    Child b = test(node.m_childIndex1, node.m_box1);
    Child c = test(node.m_childIndex2, node.m_box2);
    Child d = test(node.m_childIndex3, node.m_box3);
    order(a, c), order(b, d), order(a, b), order(c, d), order(b, c);
    if (d.index != hiprtInvalidValue) m_stack.push(d.index);
    if (c.index != hiprtInvalidValue) m_stack.push(c.index);
    if (b.index != hiprtInvalidValue) m_stack.push(b.index);
    if (a.index == hiprtInvalidValue) return false;
    nodeIndex = a.index;
    return true;
}
#endif

INLINE Vector vector(float3 v) { return {v.x, v.y, v.z}; }

// Returns true if the traversal must return. Otherwise it continues with a ray that ends at the
// closest hit. `ray` is the traversal's own mutable copy, which callbacks receive as const.
INLINE bool shorten_or_interrupt(const Walk& walk, const hiprtRay& ray) {
    const_cast<hiprtRay&>(ray).maxT = walk.end();
    return walk.has_candidate || walk.is_terminated;
}

METHOD bool intersectFunc(uint32_t /*geomType*/, uint32_t /*rayType*/,
                          const hiprtFuncTableHeader& /*tableHeader*/, const hiprtRay& ray,
                          void* payload, hiprtHit& hit) {
    Walk& walk = *static_cast<Walk*>(payload);
    return walk.meet_leaf(hit.instanceID, hit.primID, vector(ray.origin), vector(ray.direction)) &&
           shorten_or_interrupt(walk, ray);
}

// A geometry's type is 1 if it has triangle nodes. True rejects the hit.
METHOD bool filterFunc(uint32_t geomType, uint32_t /*rayType*/,
                       const hiprtFuncTableHeader& /*tableHeader*/, const hiprtRay& ray,
                       void* payload, const hiprtHit& hit) {
    if (geomType != 1) return false;
    const Crossing crossing = {
        hit.t, {hit.uv.x, hit.uv.y}, hiprt::dot(hit.normal, ray.direction) < 0};
    Walk& walk = *static_cast<Walk*>(payload);
    return !(walk.meet_triangle(hit.instanceID, hit.primID, vector(ray.origin),
                                vector(ray.direction), crossing) &&
             shorten_or_interrupt(walk, ray));
}

// Where a traversal stands. All else that HIP RT keeps can be read again.
struct Cursor {
    u32 node = hiprt::RootIndex;
    u32 instance_node = hiprtInvalidValue;
    u32 instance_id = hiprtInvalidValue;
    u32 tested_triangles = 0;
    u32 is_backwards = 0;
};

class Resumable : public hiprt::SceneTraversal<NodeStack, hiprtEmptyInstanceStack,
                                               hiprtTraversalTerminateAtAnyHit> {
public:
    METHOD Resumable(u64 scene, const hiprtRay& ray, u32 mask, NodeStack& stack,
                     hiprtEmptyInstanceStack& instances, Walk& walk, const Cursor& cursor)
        : SceneTraversal(global<_hiprtScene>(scene), ray, stack, instances, mask,
                         hiprtTraversalHintDefault, &walk) {
        // Never read, but the filter runs only if it is not null.
        m_tableHeader.funcDataSets = reinterpret_cast<hiprtFuncDataSet*>(sizeof(u64));
        m_nodeIndex = cursor.node;
        m_instanceIndex = cursor.instance_node;
        m_instanceId = cursor.instance_id;
#if ZRT_HIPRT_MAJOR >= 3
        m_triangleMask = cursor.tested_triangles;
#endif
    }

    METHOD void save(Cursor& cursor) const {
        cursor.node = m_nodeIndex;
        cursor.instance_node = m_instanceIndex;
        cursor.instance_id = m_instanceId;
#if ZRT_HIPRT_MAJOR >= 3
        cursor.tested_triangles = m_triangleMask;
#endif
    }
};

// The traversals that one thread has in progress.
class Traversals {
public:
    METHOD Traversals(const Job& job, const NodeStack& stack) : job(job), stack(stack) {}

    METHOD bool is_empty() const { return depth == 0; }
    METHOD void abandon() { depth = stack.base = stack.top = 0; }

    // Starts or continues the traversal of a trace, and gives the stage that its thread goes to.
    METHOD u32 advance(Trace& trace, bool is_new) {
        if (is_new && !begin()) return overflow(trace);
        const RootView root = aligned_entry<RootView>(job.roots, trace.root);
        if (root.scene == 0 || (trace.closest.hit.flags & hit_flag::STOP)) return finish();

        Walk walk(job.launch, trace, root.placed, cursor.is_backwards);
        const Ray& world = trace.closest.ray;
        const Vector direction = walk.forwards(vector(world.direction));
        hiprtRay ray;
        ray.origin = {world.origin[0], world.origin[1], world.origin[2]};
        ray.direction = {direction.x, direction.y, direction.z};
        ray.minT = walk.start();
        ray.maxT = walk.end();
        const u32 mask = trace.mask % 256 == 0 ? megakernel::MASK_OF_ZERO : trace.mask % 256;
        hiprtEmptyInstanceStack instances;
        Resumable traversal(root.scene, ray, mask, stack, instances, walk, cursor);
        traversal.getNextHit();
        if (walk.is_terminated) return finish();
        if (walk.has_candidate) {
            traversal.save(cursor);
            trace.frame.record = walk.judge.record;
            return walk.judge.stage;
        }
        if (traversal.getCurrentState() == hiprtTraversalStateStackOverflow) return overflow(trace);
        if (world.t_min >= 0 || cursor.is_backwards) return finish();
        stack.top = stack.base;
        cursor = {};
        cursor.is_backwards = 1;
        return stage::CONTINUE_TRAVERSAL;
    }

private:
    // An outer traversal waits on the stack, below the nodes of the inner one.
    METHOD bool begin() {
        constexpr u32 saved_and_sentinel = 7;
        if (depth == limit::NESTED_TRAVERSALS || stack.vacancy() < saved_and_sentinel) return false;
        if (depth++ > 0) {
            stack.push(cursor.node), stack.push(cursor.instance_node);
            stack.push(cursor.instance_id), stack.push(cursor.tested_triangles);
            stack.push(cursor.is_backwards), stack.push(stack.base);
            stack.base = stack.top;
        }
        cursor = {};
        return true;
    }

    METHOD u32 finish() {
        stack.top = stack.base;
        if (--depth > 0) {
            stack.base = stack.pop(), cursor.is_backwards = stack.pop();
            cursor.tested_triangles = stack.pop(), cursor.instance_id = stack.pop();
            cursor.instance_node = stack.pop(), cursor.node = stack.pop();
        }
        return job.launch.finish_stage;
    }

    METHOD u32 overflow(const Trace& trace) const {
        global<Thread>(job.arena + trace.frame.thread)->exception = exception::STACK_OVERFLOW;
        return stage::RAISE;
    }

    const Job& job;
    NodeStack stack;
    Cursor cursor;
    u32 depth = 0;
};
