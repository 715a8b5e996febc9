#include "probe.h"

struct Tally {
    unsigned through_payload, through_buffer, seen;
};

using Visitor = rtCallableProgramId<void(Tally&)>;

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(Tally, tally, rtPayload, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(Visitor, tracer, , );
rtBuffer<unsigned long long> numbers;
rtBuffer<unsigned> output;
rtBuffer<unsigned> line;
rtBuffer<unsigned, 3> volume;
rtBuffer<Tally> tallies;
rtBuffer<double> doubles;
rtBuffer<Query> queries;
rtBuffer<float> times;
rtBuffer<Record> records;

// Writes the element in every way, and gives what it then holds.
static RT_INLINE unsigned scribble(unsigned& element) {
    element = 77;
    atomicAdd(&element, 1U);
    return *static_cast<volatile unsigned*>(&element);
}

RT_PROGRAM void use_bad_indices() {
    const unsigned long long bad = numbers[index];
    const unsigned narrow = static_cast<unsigned>(bad) | 4;
    output[index] = 1 + scribble(line[bad]) + scribble(volume[make_uint3(narrow, 0, 0)]) +
                    scribble(volume[make_uint3(0, narrow, 0)]) +
                    scribble(volume[make_uint3(0, 0, narrow)]);
}

RT_PROGRAM void use_bad_ids() {
    const int bad = static_cast<int>(numbers[index]);
    const rtBufferId<unsigned> buffer{bad};
    output[index] = 1 + scribble(buffer[0]) + buffer.size() +
                    __float_as_uint(rtTex2D<float4>(bad, 0.5F, 0.5F).x);
    Tally unused{};
    rtTrace(rtObject{static_cast<unsigned>(bad) | 8}, base_ray(), unused);
    Visitor{bad}(unused);
}

RT_PROGRAM void trace_at_times() {
    Record result{};
    rtTrace(top, queries[index].ray, times[index], result);
    records[index] = result;
}

static __device__ __attribute__((noinline)) unsigned fall(unsigned depth) {
    return line[depth] != 0 ? 0 : (fall(depth + 1) * 3) ^ fall(depth + 2);
}

RT_PROGRAM void recurse() { line[index] = fall(0); }

RT_PROGRAM void trace_twice() {
    Tally own{};
    rtTrace(top, base_ray(), own);
    rtTrace(top, base_ray(), own);
}

RT_PROGRAM void note_exception() { output[index] += rtGetExceptionCode(); }

RT_PROGRAM void note_exception_and_recurse() {
    output[index] += rtGetExceptionCode();
    line[index] = fall(0);
}

RT_PROGRAM void trace_into_buffer() { rtTrace(top, base_ray(), tallies[index]); }

RT_CALLABLE_PROGRAM void trace_into(Tally& payload) { rtTrace(top, base_ray(), payload); }

RT_PROGRAM void pass_element_to_tracer() { tracer(tallies[index]); }

// The fence keeps the compiler of this file from assuming that the two names differ.
RT_PROGRAM void use_both_names() {
    tally.through_payload = 5;
    tallies[index].through_buffer = 7;
    asm volatile("" ::: "memory");
    tally.seen = (tallies[index].through_payload * 10) + tally.through_buffer;
}

// Gives 1 if floats are flushed before and after the doubles, which are not.
template <int Times>
static RT_INLINE void halve_doubles() {
    const auto halve_float = [] {
        const unsigned bits = *static_cast<volatile unsigned*>(&line[index]);
        return __float_as_uint(__uint_as_float(bits) * 0.5F);
    };
    const unsigned before = halve_float();
    double x = doubles[index];
    double* total = &doubles[doubles.size() - 1];
    asm volatile("red.add.f64 [%0], %1;" : : "l"(total), "d"(x) : "memory");
#pragma unroll
    for (int i = 0; i < Times; ++i)
        asm volatile("mul.rn.f64 %0, %0, 0d3FE0000000000000;" : "+d"(x));
    doubles[index] = x;
    output[index] = before + (x > 0 ? 1 : 0) + halve_float();
}

RT_PROGRAM void halve_doubles_once() { halve_doubles<1>(); }
RT_PROGRAM void halve_doubles_often() { halve_doubles<40>(); }

// No float is as small as the product, but its quotient is a float again.
RT_PROGRAM void pass_through_tiny_doubles() {
    const float x = __uint_as_float(line[index]) * 2;
    double tiny = x * 0x1p-1000;
    asm volatile("" : "+d"(tiny));
    output[index] = __float_as_uint(static_cast<float>(tiny * 0x1p1000));
}
