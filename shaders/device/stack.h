// Pushing and popping frames.
#pragma once

#include "runtime.h"

// Finds room for a new frame, `gap` bytes above the running one.
INLINE u32 push_frame(u32 gap) {
    const Launch& limits = launch();
    const u32 here = __zrt_frame();
    const u32 far = limits.far_stacks + (frame().thread * limits.far_stack_scale);
    const u32 above = here + __zrt_frame_size() + gap;
    const bool outgrows_near =
        (here < limits.far_stacks) &
        (above + limits.largest_frame > frame().thread + limits.near_stack_size);
    const u32 next = outgrows_near ? far + gap : above;
    if (next + limits.largest_frame > far + limits.far_stack_size) {
        raise(exception::STACK_OVERFLOW);
    }
    return next;
}

// The frame for a function that has its variables in `record`.
INLINE u32 push_call(u32 record) {
    const u32 next = push_frame(0);
    if (__zrt_kind() == kind::ANY_HIT && __zrt_is_outermost()) {
        changing<Trace>(__zrt_own_trace()).any_hit_frame = __zrt_frame();
    }
    at<CallFrame>(next) = {
        {__zrt_frame(), stage::NONE, frame().thread, trace_offset(), record, frame().depth},
        get_semantic_kind()};
    return next;
}

[[noreturn]] INLINE void return_from(const Frame& ended) {
    __zrt_leave(ended.return_stage, ended.parent);
}

// Goes on with another program in the running frame, or returns if there is none.
[[noreturn]] INLINE void hand_over(Call next) {
    const bool exists = next.stage != stage::NONE;
    const u32 return_stage = frame().return_stage;
    const u32 parent = frame().parent;
    changing<Frame>(__zrt_own_frame()).record = next.record;
    __zrt_leave(exists ? next.stage : return_stage, exists ? __zrt_frame() : parent);
}
