// The part of HIP that HIP RT's headers and the kernel use, for the host. A warp has one thread.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <new>

#include "platform.h"

#define __KERNELCC__
#define __host__
#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __forceinline__ inline
#define __constant__ const
// The threads of a block run one after the other, so none sees what another leaves.
#define __shared__

#define VECTORS(name, Element)                                                                     \
    struct alignas(8) name##2 { Element x, y; };                                                   \
    struct name##3 { Element x, y, z; };                                                           \
    struct alignas(16) name##4 { Element x, y, z, w; };
VECTORS(int, i32)
VECTORS(uint, u32)
VECTORS(float, f32)
#undef VECTORS

static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx;
static thread_local uint3 blockDim;
static thread_local uint3 gridDim;

INLINE i32 __float_as_int(f32 x) { return reinterpret<i32>(x); }
INLINE u32 __float_as_uint(f32 x) { return reinterpret<u32>(x); }
INLINE f32 __int_as_float(i32 x) { return reinterpret<f32>(x); }
INLINE f32 __uint_as_float(u32 x) { return reinterpret<f32>(x); }
INLINE i32 __ffsll(u64 x) { return __builtin_ffsll(static_cast<i64>(x)); }
INLINE u32 __clz(u32 x) { return native::leading_zeros(x) - 32; }
INLINE void __threadfence() { native::fence(); }
INLINE u64 __ballot(bool condition) { return condition; }
INLINE bool __any(bool condition) { return condition; }
INLINE bool __all(bool condition) { return condition; }
template <class T>
INLINE T __shfl(T value, u32 /*lane*/) {
    return value;
}
