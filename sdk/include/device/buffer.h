// Buffers, by name and by id. An index is an integer, a uint2 or a uint3.
#pragma once

#include "builtins.h"

namespace optix {

struct Extents {
    size_t x, y, z, w;
};

RT_INLINE Extents widen(size_t i) { return {i, 0, 0, 0}; }
RT_INLINE Extents widen(uint2 i) { return {i.x, i.y, 0, 0}; }
RT_INLINE Extents widen(uint3 i) { return {i.x, i.y, i.z, 0}; }

template <int Dimensions>
struct Shape;

template <>
struct Shape<1> {
    using Index = size_t;
    static RT_INLINE Index narrow(Extents e) { return e.x; }
};

template <>
struct Shape<2> {
    using Index = uint2;
    static RT_INLINE Index narrow(Extents e) {
        return {static_cast<unsigned>(e.x), static_cast<unsigned>(e.y)};
    }
};

template <>
struct Shape<3> {
    using Index = uint3;
    static RT_INLINE Index narrow(Extents e) {
        return {static_cast<unsigned>(e.x), static_cast<unsigned>(e.y), static_cast<unsigned>(e.z)};
    }
};

// It has no members: its address is what names the buffer.
template <typename T, int Dimensions = 1>
struct Buffer {
    using Index = typename Shape<Dimensions>::Index;
    static constexpr int ELEMENT_SIZE = sizeof(T);

    RT_INLINE T& operator[](Index index) {
        const Extents i = widen(index);
        T* element = nullptr;
        asm volatile("call (%0), _rt_buffer_get_64, (%1, %2, %3, %4, %5, %6, %7);"
                     : "=l"(element)
                     : "l"(this), "r"(Dimensions), "r"(ELEMENT_SIZE), "l"(i.x), "l"(i.y), "l"(i.z),
                       "l"(i.w));
        return *element;
    }

    RT_INLINE Index size() const {
        Extents e{};
        asm volatile("call (%0, %1, %2, %3), _rt_buffer_get_size_64, (%4, %5, %6);"
                     : "=l"(e.x), "=l"(e.y), "=l"(e.z), "=l"(e.w)
                     : "l"(this), "r"(Dimensions), "r"(ELEMENT_SIZE));
        return Shape<Dimensions>::narrow(e);
    }

    // Copies an element of a demand-loaded buffer, or asks for its page and returns false.
    RT_INLINE bool loadOrRequest(Index index, T& value) {
        const Extents i = widen(index);
        unsigned resident = 0;
        asm volatile("call (%0), _rt_load_or_request_64, (%1, %2, %3, %4, %5, %6, %7, %8);"
                     : "=r"(resident)
                     : "l"(this), "r"(Dimensions), "r"(ELEMENT_SIZE), "l"(i.x), "l"(i.y), "l"(i.z),
                       "l"(i.w), "l"(&value)
                     : "memory");
        return resident != 0;
    }
};

} // namespace optix

#define rtBuffer __device__ ::optix::Buffer

template <typename T, int Dimensions = 1>
struct rtBufferId {
    using Index = typename optix::Shape<Dimensions>::Index;
    static constexpr int ELEMENT_SIZE = sizeof(T);

    int id;

    RT_INLINE T& operator[](Index index) const {
        const optix::Extents i = optix::widen(index);
        T* element = nullptr;
        asm volatile("call (%0), _rt_buffer_get_id_64, (%1, %2, %3, %4, %5, %6, %7);"
                     : "=l"(element)
                     : "r"(id), "r"(Dimensions), "r"(ELEMENT_SIZE), "l"(i.x), "l"(i.y), "l"(i.z),
                       "l"(i.w));
        return *element;
    }

    RT_INLINE Index size() const {
        optix::Extents e{};
        asm volatile("call (%0, %1, %2, %3), _rt_buffer_get_id_size_64, (%4, %5, %6);"
                     : "=l"(e.x), "=l"(e.y), "=l"(e.z), "=l"(e.w)
                     : "r"(id), "r"(Dimensions), "r"(ELEMENT_SIZE));
        return optix::Shape<Dimensions>::narrow(e);
    }
};
