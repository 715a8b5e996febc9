// All that differs between NVIDIA's compiler, AMD's, and clang compiling for the host.
#pragma once

#include "abi.h"

// Set if the whole megakernel runs with denormals flushed, so that no operation need do it.
#ifndef ZRT_FLUSHES
#define ZRT_FLUSHES 0
#endif

#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#define ZRT_HOST 0
#define INLINE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define SUBROUTINE static __device__ __attribute__((noinline))
// On the host the programs are a unit of their own, so that the traversal is compiled only once.
#define ACROSS_UNITS INLINE
#else
#define ZRT_HOST 1
#define INLINE static inline __attribute__((always_inline))
#define METHOD inline __attribute__((always_inline))
#define SUBROUTINE static __attribute__((noinline))
#define ACROSS_UNITS
#endif

#if defined(__HIPCC_RTC__)
// HIP RT 2.5 expects these from hiprtc, which declares them only up to ROCm 6.
using int32_t = i32;
using uint32_t = u32;
using int64_t = i64;
using uint64_t = u64;
#endif

template <class To, class From>
INLINE To reinterpret(From from) {
    To to;
#if defined(__CUDACC_RTC__)
    memcpy(&to, &from, sizeof(to));
#else
    __builtin_memcpy(&to, &from, sizeof(to));
#endif
    return to;
}

// A pointer to global memory. NVRTC is not told so: with `__cvta_global_to_generic`, 12.2 never
// finishes compiling the traversal.
template <class T>
INLINE T* global(u64 address) {
#if defined(__HIPCC_RTC__) && !defined(ZRT_ANY_SPACE)
    return (T*)(__attribute__((address_space(1))) T*)address;
#else
    return reinterpret_cast<T*>(address);
#endif
}

// A pointer into the block's shared memory. Without the address space, AMD's compiler merges an
// access with one to global memory into a slower `flat` access.
#if defined(__HIPCC_RTC__)
using SharedPointer = __attribute__((address_space(3))) u32*;
#else
using SharedPointer = u32*;
#endif

// What a stage is told, and where it sends its thread.
struct Inputs {
    u64 launch;
    u64 arena;
    u64 shared;
    u32 first_stage;
    u32 resume;
    u32 frame;
};

struct Next {
    u32 stage;
    u32 frame;
};

// What a subroutine gives.
struct Words {
    u32 at[4];
};

// Generated for each set of programs.
ACROSS_UNITS Next run_function(u32 function, const Inputs& in);
// False if the scene has no root, so that no trace needs a traversal.
ACROSS_UNITS bool has_traversal();

// The threads of a warp must call these functions together.
namespace warp {
#if defined(__CUDACC_RTC__)
constexpr u32 size = 32;
INLINE bool any(bool condition) { return __any_sync(~0U, condition); }
INLINE u64 ballot(bool condition) { return __ballot_sync(~0U, condition); }
INLINE u64 first(u64 value) { return __shfl_sync(~0U, value, 0); }
#elif defined(__HIPCC_RTC__)
#if defined(__GFX8__) || defined(__GFX9__)
constexpr u32 size = 64;
#else
constexpr u32 size = 32;
#endif
INLINE bool any(bool condition) { return __any(condition); }
INLINE u64 ballot(bool condition) { return __ballot(condition); }
INLINE u64 first(u64 value) { return __shfl(value, 0); }
#else
constexpr u32 size = 1;
INLINE bool any(bool condition) { return condition; }
INLINE u64 ballot(bool condition) { return condition; }
INLINE u64 first(u64 value) { return value; }
#endif
} // namespace warp

// Arithmetic that C++ has no operator for. Each is exact, unless it is `approximate`.
namespace native {
#define BOTH_WIDTHS(name, single, wide)                                                            \
    template <class... Rest>                                                                       \
    INLINE f32 name(f32 first, Rest... rest) {                                                     \
        return single(first, rest...);                                                             \
    }                                                                                              \
    template <class... Rest>                                                                       \
    INLINE f64 name(f64 first, Rest... rest) {                                                     \
        return wide(first, rest...);                                                               \
    }

#if defined(__CUDACC_RTC__)
#define LIBRARY(name) BOTH_WIDTHS(name, ::name##f, ::name)
#else
#define LIBRARY(name) BOTH_WIDTHS(name, __builtin_##name##f, __builtin_##name)
#endif
LIBRARY(copysign)
LIBRARY(fabs)
LIBRARY(fma)
LIBRARY(sqrt)
LIBRARY(floor)
LIBRARY(ceil)
LIBRARY(trunc)
LIBRARY(rint)
#if ZRT_HOST
// A GPU's instructions put -0 below +0, which the C library's need not.
BOTH_WIDTHS(fmin, __builtin_fminimum_numf, __builtin_fminimum_num)
BOTH_WIDTHS(fmax, __builtin_fmaximum_numf, __builtin_fmaximum_num)
#else
LIBRARY(fmin)
LIBRARY(fmax)
#endif
#undef LIBRARY
#undef BOTH_WIDTHS

#if defined(__CUDACC_RTC__)
INLINE u32 count_ones(u64 bits) { return __popcll(bits); }
INLINE u32 leading_zeros(u64 bits) { return __clzll(static_cast<i64>(bits)); }
INLINE u64 reverse_bits(u64 bits) { return __brevll(bits); }
INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
INLINE f32 widen_half(u16 bits) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
    return wide;
}
INLINE u16 narrow_to_half(f32 wide) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
    return bits;
}
#else
INLINE u32 count_ones(u64 bits) { return __builtin_popcountll(bits); }
INLINE u32 leading_zeros(u64 bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }
INLINE u64 reverse_bits(u64 bits) { return __builtin_bitreverse64(bits); }
INLINE u64 multiply_high(u64 a, u64 b) { return (static_cast<unsigned __int128>(a) * b) >> 64; }
INLINE f32 widen_half(u16 bits) { return reinterpret<_Float16>(bits); }
INLINE u16 narrow_to_half(f32 wide) { return reinterpret<u16>(static_cast<_Float16>(wide)); }
#endif

#if ZRT_HOST
INLINE u64 clock() { return __builtin_readcyclecounter(); }
INLINE void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#else
INLINE u64 clock() { return clock64(); }
INLINE void fence() { __threadfence(); }
#endif

// A counter that does not wrap. RDNA's cycle counter has 20 bits, so AMD uses the constant clock.
#if defined(__HIPCC_RTC__)
INLINE u64 read_timer() { return wall_clock64(); }
#else
INLINE u64 read_timer() { return clock(); }
#endif
} // namespace native

namespace approximate {
#if defined(__CUDACC_RTC__)
#if ZRT_FLUSHES
#define SUFFIX ".approx.ftz.f32"
#else
#define SUFFIX ".approx.f32"
#endif
#define INSTRUCTION(name, opcode)                                                                  \
    INLINE f32 name(f32 x) {                                                                       \
        asm(opcode SUFFIX " %0, %0;" : "+f"(x));                                                   \
        return x;                                                                                  \
    }
INSTRUCTION(sqrt, "sqrt")
INSTRUCTION(rsqrt, "rsqrt")
INSTRUCTION(sin, "sin")
INSTRUCTION(cos, "cos")
INSTRUCTION(exp2, "ex2")
INSTRUCTION(log2, "lg2")
INLINE f32 divide(f32 a, f32 b) {
    asm("div" SUFFIX " %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#undef INSTRUCTION
#undef SUFFIX
#else
#if defined(__HIPCC_RTC__) && ZRT_FLUSHES
// These instructions flush denormals in any mode.
INLINE f32 sqrt(f32 x) { return __builtin_amdgcn_sqrtf(x); }
INLINE f32 rsqrt(f32 x) { return __builtin_amdgcn_rsqf(x); }
INLINE f32 divide(f32 a, f32 b) { return a * __builtin_amdgcn_rcpf(b); }
#else
INLINE f32 sqrt(f32 x) { return __builtin_sqrtf(x); }
INLINE f32 rsqrt(f32 x) { return 1 / __builtin_sqrtf(x); }
INLINE f32 divide(f32 a, f32 b) { return a / b; }
#endif
INLINE f32 sin(f32 x) { return __builtin_sinf(x); }
INLINE f32 cos(f32 x) { return __builtin_cosf(x); }
INLINE f32 exp2(f32 x) { return __builtin_exp2f(x); }
INLINE f32 log2(f32 x) { return __builtin_log2f(x); }
#endif
} // namespace approximate

#if ZRT_HOST
#define ATOMIC(name, builtin)                                                                      \
    template <class T>                                                                             \
    INLINE T name(T* word, decltype(T{}) operand) {                                                \
        return builtin(word, operand, __ATOMIC_RELAXED);                                           \
    }
ATOMIC(atomicAdd, __atomic_fetch_add)
ATOMIC(atomicMin, __atomic_fetch_min)
ATOMIC(atomicMax, __atomic_fetch_max)
ATOMIC(atomicAnd, __atomic_fetch_and)
ATOMIC(atomicOr, __atomic_fetch_or)
ATOMIC(atomicXor, __atomic_fetch_xor)
ATOMIC(atomicExch, __atomic_exchange_n)
#undef ATOMIC

template <class T>
INLINE T atomicCAS(T* word, decltype(T{}) expected, decltype(T{}) desired) {
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return expected;
}
#endif
