// A libhiprt for `hiprt-host`, since the real one builds with kernels. It reads its input through
// HIP RT 2.5's own structs, writes HIP RT's own nodes, and has the habits that the device must
// allow for. It aborts on a call that the real library would not survive or would get wrong, and
// so has no refits and no scenes.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <unistd.h>

#include "host.h"

#include <hiprt/hiprt_common.h>
#include <hiprt/hiprt_vec.h>

#include <hiprt/hiprt_math.h>
#include <hiprt/impl/BvhNode.h>

namespace {
using hiprt::Aabb;

void require(bool condition) {
    if (!condition) abort();
}

struct Item {
    u32 link;
    Aabb box;
};

// The handle points to the header, as with the real library.
struct Geometry {
    hiprt::GeomHeader header;
    u32 count;
    bool is_built;
    hiprt::BoxNode* boxes;
    void* leaves;

    static Geometry* create(u32 count) {
        require(count > 0);
        return new Geometry{
            {}, count, false, new hiprt::BoxNode[count], aligned_alloc(64, 64UL * count)};
    }

    void destroy() {
        delete[] boxes;
        free(leaves);
        delete this;
    }

    void start(hiprtBuildOperation operation, u32 new_count, hiprtBuildOptions options) {
        constexpr u32 needed =
            hiprtBuildFlagBitDisableSpatialSplits | hiprtBuildFlagBitDisableTrianglePairing;
        require((options.buildFlags & needed) == needed && new_count == count);
        require(!is_built && operation == hiprtBuildOperationBuild);
        // 3.x reads the source of its kernels from here, unless HIPRT_PATH is set.
        require(access("../hiprt/impl/BvhNode.h", R_OK) == 0);
        is_built = true;
        FILE* cache = fopen("hiprt-stand-in.cache", "w");
        require(cache != nullptr && fclose(cache) == 0);
    }

    // Groups neighbours along x in fours, level by level. The root must be node 0.
    void finish(std::vector<Item> items) {
        // Subtrees without surface area overrun the real library's node array.
        for (const Item& item : items) {
            require(std::isnormal(item.box.area()));
        }
        std::sort(items.begin(), items.end(),
                  [](const Item& a, const Item& b) { return a.box.m_min.x < b.box.m_min.x; });
        for (u32 next = 1; !items.empty();) {
            std::vector<Item> above;
            for (size_t first = 0; first < items.size(); first += 4) {
                const u32 index = items.size() <= 4 ? 0 : next++;
                hiprt::BoxNode& node = boxes[index] = {};
                u32* links[] = {&node.m_childIndex0, &node.m_childIndex1, &node.m_childIndex2,
                                &node.m_childIndex3};
                Aabb* bounds[] = {&node.m_box0, &node.m_box1, &node.m_box2, &node.m_box3};
                for (u32 slot = 0; slot < 4 && first + slot < items.size(); slot++) {
                    *links[slot] = items[first + slot].link;
                    *bounds[slot] = items[first + slot].box;
                }
                if (index > 0)
                    above.push_back({encodeNodeIndex(index, hiprt::BoxType), node.aabb()});
            }
            items = above;
        }
        header.m_boxNodes = boxes;
        header.m_primNodes = leaves;
    }
};

u32 count_of(const hiprtGeometryBuildInput& input) {
    return input.type == hiprtPrimitiveTypeAABBList ? input.primitive.aabbList.aabbCount
                                                    : input.primitive.triangleMesh.triangleCount;
}

float3 point_at(const void* start, u64 offset) {
    return *reinterpret_cast<const float3*>(static_cast<const char*>(start) + offset);
}
} // namespace

extern "C" {
void hiprtStandsInOnHost() {}

hiprtError hiprtCreateContext(u32 version, const hiprtContextCreationInput& /*input*/,
                              hiprtContext& /*context*/) {
    return version == 2005 ? hiprtSuccess : hiprtErrorInvalidApiVersion;
}

void hiprtSetCacheDirPath(hiprtContext /*context*/, const char* /*path*/) {}

hiprtError hiprtGetGeometryBuildTemporaryBufferSize(hiprtContext /*context*/,
                                                    const hiprtGeometryBuildInput& input,
                                                    hiprtBuildOptions /*options*/, size_t& size) {
    size = count_of(input);
    return hiprtSuccess;
}

hiprtError hiprtCreateGeometry(hiprtContext /*context*/, const hiprtGeometryBuildInput& input,
                               hiprtBuildOptions /*options*/, Geometry*& geometry) {
    geometry = Geometry::create(count_of(input));
    return hiprtSuccess;
}

hiprtError hiprtBuildGeometry(hiprtContext /*context*/, hiprtBuildOperation operation,
                              const hiprtGeometryBuildInput& input, hiprtBuildOptions options,
                              void* temporary, void* /*stream*/, Geometry* geometry) {
    geometry->start(operation, count_of(input), options);
    memset(temporary, 1, geometry->count);
    const bool is_mesh = input.type == hiprtPrimitiveTypeTriangleMesh;
    std::vector<Item> items;
    for (u32 id = 0; id < geometry->count; id++) {
        if (is_mesh) {
            const hiprtTriangleMeshPrimitive& mesh = input.primitive.triangleMesh;
            require(mesh.triangleIndices == nullptr && mesh.vertexCount == 3 * geometry->count);
            const auto corner = [&](u64 which) {
                return point_at(mesh.vertices, ((3ULL * id) + which) * mesh.vertexStride);
            };
            const hiprt::TrianglePair pair(corner(0), corner(1), corner(2), corner(2));
            static_cast<hiprt::TriangleNode*>(geometry->leaves)[id] = {pair, 0, id, id,
                                                                       hiprt::DefaultTriangleFlags};
            items.push_back({encodeNodeIndex(id, hiprt::TriangleType), pair.aabb()});
        } else {
            const hiprtAABBListPrimitive& list = input.primitive.aabbList;
            const u64 offset = u64{id} * list.aabbStride;
            const Aabb box(point_at(list.aabbs, offset),
                           point_at(list.aabbs, offset + (list.aabbStride / 2)));
            static_cast<hiprt::CustomNode*>(geometry->leaves)[id] = {id};
            items.push_back({encodeNodeIndex(id, hiprt::CustomType), box});
        }
    }
    geometry->header.m_geomType = (input.geomType << 1) | is_mesh;
    geometry->finish(items);
    return hiprtSuccess;
}

hiprtError hiprtDestroyGeometry(hiprtContext /*context*/, Geometry* geometry) {
    geometry->destroy();
    return hiprtSuccess;
}
}
