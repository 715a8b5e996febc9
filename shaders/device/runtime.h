// What every device routine builds on: the compiler's primitives, and views of the shared tables.
#pragma once

#include "abi.h"

// A routine that programs can call. The compiler inlines it, unless its name starts with
// `__zrt_outlined_`, which makes it a stage with a frame, or with `__zrt_sub_`, which makes it a
// subroutine (`ptx/src/kernel/library.rs`).
#define ROUTINE extern "C" __attribute__((used))
#define OUTLINED ROUTINE __attribute__((noinline))
#define METHOD inline __attribute__((always_inline))
#define INLINE static METHOD
#define LAMBDA __attribute__((always_inline))
#define PURE __attribute__((const))

// The primitives. `ptx/src/kernel/primitives.rs` replaces each by an IR operation or a constant.
extern "C" {
PURE u64 __zrt_launch();
PURE u64 __zrt_arena();
PURE u32 __zrt_frame();
PURE u32 __zrt_frame_size();
// The addresses of the running frame, the innermost trace, the program's variables and the payload.
PURE u64 __zrt_own_frame();
PURE u64 __zrt_own_trace();
PURE u64 __zrt_own_record();
PURE u64 __zrt_own_payload();
// One of `kind::`.
PURE u32 __zrt_kind();
// Whether this is the program itself, and not something that it has called.
PURE u32 __zrt_is_outermost();
// Whether checks that cost time are compiled in.
PURE u32 __zrt_is_checked();

// Each gives its argument back, and promises which kind of memory it points to.
PURE void* __zrt_within_constant(u64 address);
PURE void* __zrt_within_frame(u64 address);
PURE void* __zrt_within_attributes(u64 address);
PURE void* __zrt_within_payload(u64 address);
PURE void* __zrt_within_global(u64 address);

// Goes on at `stage` in `frame`, and comes back when that frame returns.
void __zrt_suspend(u32 stage, u32 frame);
[[noreturn]] void __zrt_leave(u32 stage, u32 frame);
}

template <class T>
INLINE T min(T a, T b) {
    return b < a ? b : a;
}
template <class T>
INLINE T max(T a, T b) {
    return a < b ? b : a;
}

// As in `gpu/platform.h`, for the headers that both use.
namespace native {
INLINE f32 copysign(f32 x, f32 sign) { return __builtin_copysignf(x, sign); }
INLINE f32 fabs(f32 x) { return __builtin_fabsf(x); }
INLINE f32 fma(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
INLINE f32 fmin(f32 a, f32 b) { return min(a, b); }
INLINE f32 fmax(f32 a, f32 b) { return max(a, b); }
} // namespace native

INLINE const Launch& launch() {
    return *static_cast<const Launch*>(__zrt_within_constant(__zrt_launch()));
}

// An entry of one of the launch's tables.
template <class T>
INLINE const T& entry(u64 table, u32 index) {
    return *static_cast<const T*>(__zrt_within_constant(table + (u64{index} * sizeof(T))));
}

// For fields that do not change while the running function lasts: such loads are merged, and
// repeated after a trace or call in place of being saved.
template <class T>
INLINE const T& fixed(u64 address) {
    return *static_cast<const T*>(__zrt_within_constant(address));
}

template <class T>
INLINE T& changing(u64 address) {
    return *static_cast<T*>(__zrt_within_frame(address));
}

// Something in the arena.
template <class T>
INLINE T& at(u32 offset) {
    return changing<T>(__zrt_arena() + offset);
}

INLINE const Frame& frame() { return fixed<Frame>(__zrt_own_frame()); }
INLINE const Thread& thread() { return fixed<Thread>(__zrt_arena() + frame().thread); }

// The start of the frame of a call.
struct CallFrame {
    Frame frame;
    // The caller's `get_semantic_kind`.
    u32 caller_kind;
};
static_assert(sizeof(CallFrame) <= limit::ARGUMENTS);

// The kind of program whose ray, hit and payload are visible. A bindless callable has its caller's.
INLINE u32 get_semantic_kind() {
    const u32 program = __zrt_kind();
    return program == kind::BINDLESS ? fixed<CallFrame>(__zrt_own_frame()).caller_kind : program;
}

// The innermost trace.
INLINE u32 trace_offset() {
    const u32 program = __zrt_kind();
    const bool is_called = program == kind::ANY_HIT || program == kind::BINDLESS;
    return __zrt_is_outermost() && !is_called ? __zrt_frame() : frame().trace;
}

// Where a store to `address` must go, if that may be a buffer's element.
INLINE u64 writable(u64 address) {
    const u64 discard = launch().discard;
    return address - launch().zeros < limit::ZEROS ? discard : address;
}

INLINE bool is_enabled(u32 code) {
    return (launch().checks >> (min(code, exception::USER) - exception::PAYLOAD_BOUNDS)) & 1;
}

// Whether to raise an exception whose check is only there in checked kernels.
INLINE bool checks(u32 code) { return __zrt_is_checked() && is_enabled(code); }

// For the details of an exception, before it is raised.
INLINE Thread& details() { return at<Thread>(frame().thread); }

// The bytes of a string of up to seven letters.
template <u32 size>
consteval u64 as_word(const char (&text)[size]) {
    static_assert(size <= sizeof(u64));
    u64 word = 0;
    for (u32 index = 0; index < size; index++) {
        word |= static_cast<u64>(text[index]) << (8 * index);
    }
    return word;
}

INLINE u64 name_of_kind() {
    const u32 program = __zrt_kind();
    if (program == kind::RAY_GENERATION) return as_word("ray gen");
    if (program == kind::INTERSECTION) return as_word("isect");
    if (program == kind::ANY_HIT) return as_word("any hit");
    if (program == kind::CLOSEST_HIT) return as_word("hit");
    if (program == kind::MISS) return as_word("miss");
    if (program == kind::VISIT) return as_word("visit");
    if (program == kind::BINDLESS) return as_word("callee");
    // No exception program sees what an exception or bounds program raises.
    return as_word("attrib");
}

[[noreturn]] INLINE void raise(u32 code) {
    if (code < exception::USER && code != exception::STACK_OVERFLOW) {
        // Exception programs print the first wide detail as a string. The last is free to hold it.
        u64* wide = details().wide_details;
        wide[7] = name_of_kind();
        wide[0] = reinterpret_cast<u64>(&wide[7]);
    }
    details().exception = code;
    __zrt_leave(stage::RAISE, __zrt_frame());
}

[[noreturn]] INLINE void raise_bad_index(u32 index, u32 count) {
    details().wide_details[1] = count;
    details().wide_details[2] = index;
    raise(exception::INDEX);
}

// Raises the exception for an id that names nothing; `count` is the size of its table.
[[noreturn]] INLINE void raise_bad_id(u32 code, u32 id, u32 count) {
    constexpr u32 is_null = 1;
    constexpr u32 is_out_of_range = 2;
    constexpr u32 is_deleted = 3;
    const u32 cause = id >= count ? is_out_of_range : is_deleted;
    details().details[0] = id;
    details().details[1] = id == 0 ? is_null : cause;
    raise(code);
}
