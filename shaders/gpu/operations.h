// The operations of the IR, under the names that `ptx/src/hip` gives them. `ptx/src/ir/eval.rs`
// says what each means. Values are bit patterns: `bool`, `u8`, `u16`, `u32` or `u64`.
#pragma once

#include "platform.h"

namespace op {
template <u32 bytes>
struct Width;
template <>
struct Width<1> {
    using Signed = signed char;
    using Unsigned = u32;
};
template <>
struct Width<2> {
    using Signed = short;
    using Unsigned = u32;
};
template <>
struct Width<4> {
    using Signed = i32;
    using Unsigned = u32;
    using Float = f32;
};
template <>
struct Width<8> {
    using Signed = i64;
    using Unsigned = u64;
    using Float = f64;
};

template <class T>
using Signed = typename Width<sizeof(T)>::Signed;
// At least as wide as `int`, so that arithmetic on it wraps.
template <class T>
using Unsigned = typename Width<sizeof(T)>::Unsigned;
template <class T>
using Float = typename Width<sizeof(T)>::Float;
template <class T>
constexpr u32 bits = 8 * sizeof(T);
template <class T>
constexpr T sign = T{1} << (bits<T> - 1);
template <class T>
constexpr T ones = static_cast<T>(~0ULL);

template <class T>
INLINE Signed<T> as_signed(T a) {
    return static_cast<Signed<T>>(a);
}

INLINE i32 as_signed(bool a) { return -i32{a}; }

#define UNARY(name, result)                                                                        \
    template <class T>                                                                             \
    INLINE T unary_##name(T a) {                                                                   \
        return static_cast<T>(result);                                                             \
    }
UNARY(count_ones, native::count_ones(a))
UNARY(leading_zeros, native::leading_zeros(a) - (64 - bits<T>))
UNARY(reverse_bits, native::reverse_bits(a) >> (64 - bits<T>))
#undef UNARY

template <class T>
INLINE T binary_mul_high_unsigned(T a, T b) {
    if constexpr (sizeof(T) == 8) {
        return native::multiply_high(a, b);
    } else {
        return (u64{a} * b) >> bits<T>;
    }
}

template <class T>
INLINE T binary_mul_high_signed(T a, T b) {
    if constexpr (sizeof(T) == 8) {
        return native::multiply_high(a, b) - (a & sign<T> ? b : 0) - (b & sign<T> ? a : 0);
    } else {
        return (i64{as_signed(a)} * as_signed(b)) >> bits<T>;
    }
}

template <class T>
INLINE T binary_div_signed(T a, T b) {
    if (b == 0) return ones<T>;
    return b == ones<T> ? T(0 - a) : T(as_signed(a) / as_signed(b));
}

template <class T>
INLINE T binary_rem_signed(T a, T b) {
    if (b == 0) return a;
    return b == ones<T> ? T{0} : T(as_signed(a) % as_signed(b));
}

#define BINARY(name, result)                                                                       \
    template <class T>                                                                             \
    INLINE T binary_##name(T a, T b) {                                                             \
        return static_cast<T>(result);                                                             \
    }
BINARY(add, a + b)
BINARY(sub, a - b)
BINARY(mul, (Unsigned<T>{a} * b))
BINARY(div_unsigned, b == 0 ? ones<T> : a / b)
BINARY(rem_unsigned, b == 0 ? a : a % b)
BINARY(min_signed, as_signed(a) < as_signed(b) ? a : b)
BINARY(min_unsigned, a < b ? a : b)
BINARY(max_signed, as_signed(a) < as_signed(b) ? b : a)
BINARY(max_unsigned, a < b ? b : a)
BINARY(shift_left, b < bits<T> ? Unsigned<T>{a} << b : 0)
BINARY(shift_right_signed, as_signed(a) >> (b < bits<T> ? b : bits<T> - 1))
BINARY(shift_right_unsigned, b < bits<T> ? a >> b : 0)
#undef BINARY

template <class T>
INLINE T binary_and(T a, T b) {
    return a & b;
}
template <class T>
INLINE T binary_or(T a, T b) {
    return a | b;
}
template <class T>
INLINE T binary_xor(T a, T b) {
    return a ^ b;
}

#define COMPARE(name, result)                                                                      \
    template <class T>                                                                             \
    INLINE bool compare_##name(T a, T b) {                                                         \
        return result;                                                                             \
    }
COMPARE(equal, a == b)
COMPARE(not_equal, a != b)
COMPARE(less_signed, as_signed(a) < as_signed(b))
COMPARE(less_unsigned, a < b)
COMPARE(less_equal_signed, as_signed(a) <= as_signed(b))
COMPARE(less_equal_unsigned, a <= b)
#undef COMPARE

// Goes around the arguments and the result of an `f32` operation that flushes denormals.
INLINE u32 flush(u32 a) { return !ZRT_FLUSHES && (a & 0x7F800000) == 0 ? a & sign<u32> : a; }

template <class T>
INLINE Float<T> number(T a) {
    return reinterpret<Float<T>>(a);
}

#define FUNCTION(name, function)                                                                   \
    template <class T, class... Rest>                                                              \
    INLINE T float_##name(T first, Rest... rest) {                                                 \
        return reinterpret<T>(function(number(first), number(rest)...));                           \
    }
FUNCTION(mul_add, native::fma)
FUNCTION(min, native::fmin)
FUNCTION(max, native::fmax)
FUNCTION(abs, native::fabs)
FUNCTION(sqrt, native::sqrt)
FUNCTION(floor, native::floor)
FUNCTION(ceil, native::ceil)
FUNCTION(trunc, native::trunc)
FUNCTION(round_even, native::rint)
FUNCTION(div_approx, approximate::divide)
FUNCTION(sqrt_approx, approximate::sqrt)
FUNCTION(rsqrt_approx, approximate::rsqrt)
FUNCTION(sin, approximate::sin)
FUNCTION(cos, approximate::cos)
FUNCTION(exp2, approximate::exp2)
FUNCTION(log2, approximate::log2)
#undef FUNCTION

template <class T>
INLINE T float_neg(T a) {
    return reinterpret<T>(-number(a));
}

#define ARITHMETIC(name, result)                                                                   \
    template <class T>                                                                             \
    INLINE T float_##name(T a, T b) {                                                              \
        return reinterpret<T>(result);                                                             \
    }
ARITHMETIC(add, number(a) + number(b))
ARITHMETIC(sub, number(a) - number(b))
ARITHMETIC(mul, number(a) * number(b))
ARITHMETIC(div, number(a) / number(b))
#undef ARITHMETIC

// `set` has one bit each for equal, greater, less and unordered.
template <u32 set, class T>
INLINE bool relates(T first, T second) {
    if constexpr (set >= 8) {
        return !relates<~set & 7>(first, second);
    } else {
        const Float<T> a = number(first);
        const Float<T> b = number(second);
        return ((set & 1) != 0 && a == b) | ((set & 2) != 0 && a > b) | ((set & 4) != 0 && a < b);
    }
}

#define CONVERT(name, result)                                                                      \
    template <class To, class From>                                                                \
    INLINE To convert_##name(From a) {                                                             \
        return result;                                                                             \
    }
CONVERT(zero_extend, a)
CONVERT(sign_extend, static_cast<To>(as_signed(a)))
CONVERT(truncate, static_cast<To>(a))
CONVERT(signed_to_float, reinterpret<To>(static_cast<Float<To>>(as_signed(a))))
CONVERT(unsigned_to_float, reinterpret<To>(static_cast<Float<To>>(a)))
#undef CONVERT

template <class To, class From>
INLINE To convert_float_to_signed(From a) {
    const Float<From> x = number(a);
    constexpr auto limit = static_cast<Float<From>>(sign<To>);
    if (x >= limit) return sign<To> - 1;
    if (x <= -limit) return sign<To>;
    return x == x ? static_cast<To>(static_cast<Signed<To>>(x)) : 0;
}

template <class To, class From>
INLINE To convert_float_to_unsigned(From a) {
    const Float<From> x = number(a);
    if (x >= 2 * static_cast<Float<From>>(sign<To>)) return ones<To>;
    return x > 0 ? static_cast<To>(x) : 0;
}

template <class To, class From>
INLINE To convert_float_to_float(From a) {
    if constexpr (sizeof(From) == 2) {
        return reinterpret<To>(native::widen_half(a));
    } else if constexpr (sizeof(To) == 2) {
        return native::narrow_to_half(number(a));
    } else {
        return reinterpret<To>(static_cast<Float<To>>(number(a)));
    }
}

// Programs read the same bytes as any type.
template <class T>
struct __attribute__((may_alias)) Cell {
    T value;
};

template <class T>
INLINE T& memory(u64 address, i32 offset) {
    return *reinterpret_cast<T*>(global<char>(address) + offset);
}

template <class T>
INLINE void load(u64 address, i32 offset, T& value) {
    value = memory<Cell<T>>(address, offset).value;
}

template <class T>
INLINE void store(u64 address, i32 offset, T value) {
    memory<Cell<T>>(address, offset).value = value;
}

template <class T>
INLINE void load_volatile(u64 address, i32 offset, T& value) {
    value = memory<volatile Cell<T>>(address, offset).value;
}

template <class T>
INLINE void store_volatile(u64 address, i32 offset, T value) {
    memory<volatile Cell<T>>(address, offset).value = value;
}

// Four words at an offset that is a multiple of 16. NVIDIA moves them at once only if they are
// aligned, which the IR does not say; AMD's compiler merges the single accesses by itself.
struct __attribute__((aligned(16), may_alias)) Row {
    u32 a, b, c, d;
};

INLINE bool moves_as_row([[maybe_unused]] u64 address) {
#if defined(__CUDACC_RTC__)
    return address % sizeof(Row) == 0;
#else
    return false;
#endif
}

INLINE void load(u64 address, i32 offset, u32& a, u32& b, u32& c, u32& d) {
    if (moves_as_row(address)) {
        const Row row = memory<Row>(address, offset);
        a = row.a, b = row.b, c = row.c, d = row.d;
    } else {
        load(address, offset, a), load(address, offset + 4, b);
        load(address, offset + 8, c), load(address, offset + 12, d);
    }
}

INLINE void store(u64 address, i32 offset, u32 a, u32 b, u32 c, u32 d) {
    if (moves_as_row(address)) {
        memory<Row>(address, offset) = {a, b, c, d};
    } else {
        store(address, offset, a), store(address, offset + 4, b);
        store(address, offset + 8, c), store(address, offset + 12, d);
    }
}
} // namespace op
