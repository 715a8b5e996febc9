// Includes HIP RT's traversal, and checks that it reads nodes as `gpu/src/structures/nodes.rs`
// writes them. Releases with one version number differ in this.
#pragma once

#include "platform.h"

#if ZRT_HOST
#include "host.h"
#endif

// The device writes nodes with four children, which RDNA 4 reads as well.
#if defined(__gfx1200__) || defined(__gfx1201__)
#define HIPRT_RTIP 20
#endif

#include <hiprt/impl/hiprt_device_impl.h>

#if defined(__CUDACC_RTC__)
// NVRTC 12 lacks `__builtin_offsetof`, and NVRTC 13 folds the address only inside `__INTADDR__`.
#define OFFSET_OF(Type, field) __INTADDR__(&((Type*)0)->field)
#else
#define OFFSET_OF(Type, field) __builtin_offsetof(Type, field)
#endif
#define REQUIRE(condition) static_assert(condition, "unsupported node layout: " #condition)

namespace hiprt {
REQUIRE(TriangleType == 0 && BoxType == 5 && InstanceType == 6 && CustomType == 7);
REQUIRE(OFFSET_OF(SceneHeader, m_boxNodes) == 0 && OFFSET_OF(SceneHeader, m_primNodes) == 8);
REQUIRE(OFFSET_OF(GeomHeader, m_boxNodes) == 0 && OFFSET_OF(GeomHeader, m_primNodes) == 8);
REQUIRE(OFFSET_OF(GeomHeader, m_geomType) == (ZRT_HIPRT_MAJOR >= 3 ? 36 : 32));
REQUIRE(sizeof(CustomNode) == 4);
REQUIRE(sizeof(BoxNode) == 128 && OFFSET_OF(BoxNode, m_childIndex0) == 0);
REQUIRE(OFFSET_OF(BoxNode, m_box0) == 16 && OFFSET_OF(BoxNode, m_box3) == 88);
REQUIRE(sizeof(TriangleNode) == 64 && OFFSET_OF(TriangleNode, m_primIndex0) == 52);
REQUIRE(OFFSET_OF(TriangleNode, m_flags) == 60);
REQUIRE(sizeof(InstanceNode) == 64 && OFFSET_OF(InstanceNode, m_geometry) == 48);
REQUIRE(OFFSET_OF(InstanceNode, m_mask) == 56);
#if ZRT_HIPRT_MAJOR >= 3
REQUIRE(InstanceIDBits == 24);
#endif
} // namespace hiprt

#undef REQUIRE
#undef OFFSET_OF
