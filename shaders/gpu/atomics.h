// The atomic operations of the IR. Each gives the old value.
#pragma once

#include "operations.h"

namespace op {
// For what the hardware has no instruction for. A half word changes within its word.
template <class T, class Change>
INLINE T update(u64 address, Change change) {
    using Word = Unsigned<T>;
    const u32 shift = 8 * (address % sizeof(Word));
    Word* word = global<Word>(address - (shift / 8));
    Word found = *static_cast<volatile Word*>(word);
    while (true) {
        const Word expected = found;
        const T old = static_cast<T>(expected >> shift);
        const T flipped = old ^ static_cast<T>(change(old));
        found = atomicCAS(word, expected, expected ^ (Word{flipped} << shift));
        if (found == expected) return old;
    }
}

#define ATOMIC(name, instruction, Operand, result)                                                 \
    template <class T>                                                                             \
    INLINE T atomic_##name(u64 address, T operand) {                                               \
        if constexpr (sizeof(T) >= 4) {                                                            \
            using Word = Operand;                                                                  \
            return reinterpret<T>(instruction(global<Word>(address), reinterpret<Word>(operand))); \
        } else {                                                                                   \
            return update<T>(address, [=]([[maybe_unused]] T old) { return result; });             \
        }                                                                                          \
    }
ATOMIC(add, atomicAdd, T, binary_add(old, operand))
ATOMIC(float_add, atomicAdd, Float<T>, float_add(old, operand))
ATOMIC(min_signed, atomicMin, Signed<T>, binary_min_signed(old, operand))
ATOMIC(min_unsigned, atomicMin, T, binary_min_unsigned(old, operand))
ATOMIC(max_signed, atomicMax, Signed<T>, binary_max_signed(old, operand))
ATOMIC(max_unsigned, atomicMax, T, binary_max_unsigned(old, operand))
ATOMIC(and, atomicAnd, T, binary_and(old, operand))
ATOMIC(or, atomicOr, T, binary_or(old, operand))
ATOMIC(xor, atomicXor, T, binary_xor(old, operand))
ATOMIC(exchange, atomicExch, T, operand)
#undef ATOMIC

template <class T>
INLINE T atomic_compare_exchange(u64 address, T expected, T desired) {
    if constexpr (sizeof(T) >= 4) {
        return atomicCAS(global<T>(address), expected, desired);
    } else {
        return update<T>(address, [=](T old) { return old == expected ? desired : old; });
    }
}

template <class T>
INLINE T atomic_increment(u64 address, T last) {
#if !ZRT_HOST
    if constexpr (sizeof(T) == 4) return atomicInc(global<T>(address), last);
#endif
    return update<T>(address, [=](T old) { return old >= last ? T{0} : T(old + 1); });
}

template <class T>
INLINE T atomic_decrement(u64 address, T last) {
#if !ZRT_HOST
    if constexpr (sizeof(T) == 4) return atomicDec(global<T>(address), last);
#endif
    return update<T>(address, [=](T old) { return old == 0 || old > last ? last : T(old - 1); });
}
} // namespace op
