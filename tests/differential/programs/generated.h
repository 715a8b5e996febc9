// What a generated module defines, and what it may call.
#pragma once

#include <optix_device.h>

using Word = unsigned long long;

// Generated code uses the words as it likes.
struct alignas(16) Payload {
    Word words[4];
    Word uniform;
    unsigned depth;
};

#define SHARED extern "C" __device__ __attribute__((used))

extern "C" {
using Body = Word(Word a, Word b, Word uniform, unsigned depth, Payload* payload);
__device__ Body programs, on_any_hit, on_hit, on_miss, on_call;
}

RT_INLINE Word shade(Body body, Payload& payload) {
    const Word result =
        body(payload.words[0], payload.words[1], payload.uniform, payload.depth, &payload);
    payload.words[2] += result;
    return result;
}

RT_INLINE bool is_ignored(Payload& payload) { return shade(on_any_hit, payload) % 4 == 0; }
