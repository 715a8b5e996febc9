// The part of CUDA that NVRTC has built in and that clang takes from a toolkit.
#pragma once

#ifndef __CUDACC_RTC__

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))

using size_t = decltype(sizeof(0));

#endif

#define RT_INLINE __forceinline__ __device__

#ifndef __CUDACC_RTC__

#define RT_VECTOR_TYPES(name, T)                                                                   \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct name##3 { T x, y, z; };                                                                 \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                                       \
    RT_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                                  \
    RT_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                          \
    RT_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

RT_VECTOR_TYPES(float, float)
RT_VECTOR_TYPES(int, int)
RT_VECTOR_TYPES(uint, unsigned)
RT_VECTOR_TYPES(ushort, unsigned short)
RT_VECTOR_TYPES(uchar, unsigned char)

extern "C" __device__ int printf(const char* format, ...);

RT_INLINE int min(int a, int b) { return a < b ? a : b; }
RT_INLINE int max(int a, int b) { return a > b ? a : b; }
RT_INLINE unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
RT_INLINE unsigned max(unsigned a, unsigned b) { return a > b ? a : b; }

RT_INLINE float fminf(float a, float b) { return __builtin_fminf(a, b); }
RT_INLINE float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
RT_INLINE float fabsf(float x) { return __builtin_fabsf(x); }
RT_INLINE float floorf(float x) { return __builtin_floorf(x); }
RT_INLINE float ceilf(float x) { return __builtin_ceilf(x); }
RT_INLINE float copysignf(float x, float sign) { return __builtin_copysignf(x, sign); }
RT_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
RT_INLINE float sqrtf(float x) { return __builtin_sqrtf(x); }
RT_INLINE float rsqrtf(float x) { return __nvvm_rsqrt_approx_f(x); }
RT_INLINE double fabs(double x) { return __builtin_fabs(x); }
RT_INLINE double floor(double x) { return __builtin_floor(x); }
RT_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
RT_INLINE double sqrt(double x) { return __builtin_sqrt(x); }

// The exact forms of these are in NVIDIA's libdevice; these are the ones of --use_fast_math.
RT_INLINE float sinf(float x) { return __nvvm_sin_approx_f(x); }
RT_INLINE float cosf(float x) { return __nvvm_cos_approx_f(x); }
RT_INLINE float exp2f(float x) { return __nvvm_ex2_approx_f(x); }
RT_INLINE float log2f(float x) { return __nvvm_lg2_approx_f(x); }
RT_INLINE float expf(float x) { return exp2f(x * 1.44269504F); }
RT_INLINE float logf(float x) { return log2f(x) * 0.693147181F; }
RT_INLINE float powf(float base, float exponent) { return exp2f(exponent * log2f(base)); }

RT_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
RT_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
RT_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
RT_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

template <typename T>
RT_INLINE T atomicAdd(T* cell, T x) {
    return __atomic_fetch_add(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicMin(T* cell, T x) {
    return __atomic_fetch_min(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicMax(T* cell, T x) {
    return __atomic_fetch_max(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicAnd(T* cell, T x) {
    return __atomic_fetch_and(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicOr(T* cell, T x) {
    return __atomic_fetch_or(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicXor(T* cell, T x) {
    return __atomic_fetch_xor(cell, x, __ATOMIC_RELAXED);
}
template <typename T>
RT_INLINE T atomicExch(T* cell, T x) {
    return __atomic_exchange_n(cell, x, __ATOMIC_RELAXED);
}

template <typename T>
RT_INLINE T atomicCAS(T* cell, T expected, T x) {
    __atomic_compare_exchange_n(cell, &expected, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

#endif
