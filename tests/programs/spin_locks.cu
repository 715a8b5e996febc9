// Threads that wait for each other. `output` has a lock, the count that it guards, and a ticket.

#include "probe.h"

rtBuffer<unsigned> output;
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(rtCallableProgramId<unsigned(unsigned)>, callee, , );
rtDeclareVariable(unsigned, number, rtPayload, );

template <typename Increment>
RT_INLINE void increment_under_lock(Increment increment) {
    volatile unsigned& count = output[1];
    for (bool is_pending = true; is_pending;) {
        if (atomicCAS(&output[0], 0U, 1U) == 0) {
            count = increment(count);
            asm volatile("membar.gl;" ::: "memory");
            atomicExch(&output[0], 0U);
            is_pending = false;
        }
    }
}

RT_CALLABLE_PROGRAM unsigned add_one(unsigned value) { return value + 1; }
RT_PROGRAM void increment_payload() { number++; }

RT_PROGRAM void lock_around_addition() {
    increment_under_lock([](unsigned value) { return value + 1; });
}

RT_PROGRAM void lock_around_call() {
    increment_under_lock([](unsigned value) { return callee(value); });
}

RT_PROGRAM void lock_around_trace() {
    increment_under_lock([](unsigned value) {
        rtTrace(top, base_ray(), value);
        return value;
    });
}

RT_PROGRAM void wait_for_ticket() {
    volatile unsigned& count = output[1];
    const unsigned ticket = atomicAdd(&output[2], 1U);
    while (count != ticket) {
    }
    count = ticket + 1;
}
