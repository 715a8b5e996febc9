// Calls, returns and exceptions, and the programs that a thread starts with.
#include "stack.h"

extern "C" {
void __zrt_program();
// The compiler drops `step` for a program that does not take it.
void __zrt_program_with_box(u32 primitive, u32 step, f32* box);
}

ROUTINE void __zrt_return() { return_from(frame()); }

ROUTINE void __zrt_run_and_return() {
    __zrt_program();
    return_from(frame());
}

ROUTINE void __zrt_run_and_end() {
    __zrt_program();
    __zrt_leave(stage::NONE, __zrt_frame());
}

ROUTINE void __zrt_run_bounds() {
    // Empty until written. A program that throws leaves the device's own empty box in place.
    f32 box[6];
    box[0] = box[1] = box[2] = 1;
    box[3] = box[4] = box[5] = -1;
    const u32* index = thread().launch_index;
    __zrt_program_with_box(index[0], index[2], box);
    f32* out = static_cast<f32*>(__zrt_within_global(launch().boxes + (index[1] * sizeof(box))));
#pragma unroll
    for (u32 word = 0; word < 6; word++) {
        out[word] = box[word];
    }
    __zrt_leave(stage::NONE, __zrt_frame());
}

// A program's pointer to a callable is just its id, so that no value can lead a call astray.
ROUTINE u64 _rt_callable_program_from_id_64(u32 id) { return id; }
ROUTINE u64 _rt_callable_program_from_id_v2_64(u32 id, u64 /*call_site*/) { return id; }

ROUTINE Call __zrt_find_callable(u32 id) {
    const u32 count = launch().callable_count;
    const Call callee = entry<Call>(launch().callables, id < count ? id : 0);
    if (checks(exception::PROGRAM_ID) && callee.stage == stage::NONE) {
        raise_bad_id(exception::PROGRAM_ID, id, count);
    }
    return callee;
}

ROUTINE u32 __zrt_push_call(u32 record) { return push_call(record); }

// Counts an iteration of a loop that may be waiting for another thread, and yields periodically.
ROUTINE u32 __zrt_count_poll(u32 poll_count) {
    constexpr u32 polls_per_yield = 8;
    if (++poll_count % polls_per_yield == 0) __zrt_suspend(stage::YIELD, push_call(0));
    return poll_count;
}

ROUTINE void _rt_throw(u32 code) {
    const bool is_user = code >= exception::USER && code <= exception::LAST_USER;
    if (!is_user && is_enabled(exception::USER_CODE_BOUNDS)) {
        details().details[0] = code;
        raise(exception::USER_CODE_BOUNDS);
    }
    if (is_enabled(exception::USER)) {
        raise(code);
    }
}

ROUTINE void __zrt_trap() { raise(exception::INTERNAL); }
ROUTINE void __assertfail() { raise(exception::INTERNAL); }

ROUTINE u32 _rt_get_exception_code() {
    return __zrt_kind() == kind::EXCEPTION ? thread().exception : 0;
}

// OptiX 3 keeps pointers to a thread's own memory in 32 bits.
ROUTINE u32 _rt_pickle_pointer_64(u64 pointer) { return pointer - __zrt_arena(); }
ROUTINE u64 _rt_unpickle_pointer_64(u32 offset) { return __zrt_arena() + offset; }
