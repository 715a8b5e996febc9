// Ordinary C++ as it occurs in programs.
#include "mix.h"
#include "probe.h"

struct Chain {
    unsigned* total;
    const Chain* parent;
    unsigned depth;
};

struct Totals {
    unsigned long long wide;
    double precise;
    float single;
    unsigned count, bits;
    int lowest, highest;
    unsigned swapped;
};

struct Descent {
    unsigned depth, sum;
};

rtDeclareVariable(uint2, index, rtLaunchIndex, );
rtDeclareVariable(uint2, size, rtLaunchDim, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(Chain, chain, rtPayload, );
rtDeclareVariable(Descent, descent, rtPayload, );
rtDeclareVariable(uint3, words, rtPayload, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(uint3, first, , );
rtDeclareVariable(uint3, second, , );
rtDeclareVariable(unsigned, n, , );
rtBuffer<unsigned> output;
rtBuffer<Totals> totals;
rtBuffer<double> doubles;
rtBuffer<float4> floats;
rtBuffer<long long> longs;

#define NO_INLINE static __device__ __attribute__((noinline))

RT_PROGRAM void trace_descent() {
    Descent payload{};
    rtTrace(top, base_ray(), payload);
    output[index.x] = payload.sum;
}

RT_PROGRAM void descend_with_large_frame() {
    const unsigned depth = ++descent.depth;
    volatile unsigned frame[2048];
    for (volatile unsigned& cell : frame)
        cell = depth;
    if (depth < 31) rtTrace(top, base_ray(), descent);
    descent.sum += frame[n];
}

RT_PROGRAM void use_huge_frame() {
    constexpr unsigned WORDS = 120 * 1024;
    volatile unsigned frame[WORDS];
    for (unsigned i = 0; i < WORDS; i += 512)
        frame[i] = i + index.x;
    output[index.x] = frame[n] + frame[0];
}

RT_PROGRAM void start_chain() {
    unsigned total = index.x;
    Chain root{&total, nullptr, index.x % 6};
    rtTrace(top, base_ray(), root);
    output[index.x] = total;
}

// Each level adds the depth of every payload above it, found through their frames.
RT_PROGRAM void extend_chain() {
    for (const Chain* link = &chain; link != nullptr; link = link->parent)
        *chain.total += link->depth;
    if (chain.depth == 0) return;
    Chain child{chain.total, &chain, chain.depth - 1};
    rtTrace(top, base_ray(), child);
}

NO_INLINE unsigned word_at(const unsigned* address, unsigned offset) { return address[offset]; }
NO_INLINE void add_to(unsigned* address, unsigned amount) { *address += amount; }

RT_PROGRAM void choose_address() {
    const uint3 local{index.x, 2 * index.x, 3 * index.x};
    const unsigned* const addresses[] = {&first.x, &second.x, &local.x};
    output[index.x] = word_at(addresses[index.x % 3], index.x / 3 % 3);
}

RT_PROGRAM void trace_words() {
    uint3 payload{index.x, 10, 20};
    rtTrace(top, base_ray(), payload);
    output[index.x] = payload.x + (100 * payload.y) + (10000 * payload.z);
}

RT_PROGRAM void report_label_two(int) {
    if (!rtPotentialIntersection(1)) return;
    add_to(&(label = 0), 2);
    rtReportIntersection(0);
}

RT_PROGRAM void pass_addresses_of_semantics() {
    add_to(index.x % 2 == 0 ? &words.y : &words.z, word_at(&label, 0));
    add_to(&words.x, word_at(&index.x, 0));
}

NO_INLINE unsigned fibonacci(unsigned i) { return i < 2 ? i : fibonacci(i - 1) + fibonacci(i - 2); }

RT_PROGRAM void recurse() { output[index.x] = fibonacci(index.x % 15); }

NO_INLINE unsigned trace_on_the_way_up(unsigned levels) {
    if (levels == 0) return index.x;
    uint3 payload{trace_on_the_way_up(levels - 1), levels, 0};
    rtTrace(top, stray_ray(), payload);
    return payload.z;
}

RT_PROGRAM void mix_words() { words.z = mix(words.x) + words.y; }
RT_PROGRAM void recurse_and_trace() { output[index.x] = trace_on_the_way_up(index.x % 7); }

__constant__ unsigned short primes[] = {2, 3, 5, 7, 11, 13, 0, 0};
__device__ const char* names[] = {"zero", "one", "two"};

__device__ unsigned launches_so_far = 40;

RT_PROGRAM void count_launches() { output[0] = ++launches_so_far; }

// The payload points into itself, and the variable and the pointer name the same word.
RT_PROGRAM void trace_own_pointer() {
    Chain payload{nullptr, nullptr, index.x};
    payload.total = &payload.depth;
    rtTrace(top, stray_ray(), payload);
    output[index.x] = payload.depth;
}

RT_PROGRAM void write_through_both_names() {
    chain.depth += 1;
    *chain.total *= 3;
    chain.depth += 5;
}

// Bytes of one array, at places that differ between threads and last across a trace.
RT_PROGRAM void shuffle_bytes() {
    unsigned char bytes[13];
    for (unsigned i = 0; i < 13; ++i)
        bytes[i] = index.x + i;
    bytes[index.x % 13] = 0;
    uint3 payload{bytes[index.x % 5], bytes[12], 0};
    rtTrace(top, stray_ray(), payload);
    bytes[payload.z % 13] = 1;
    unsigned sum = 0;
    for (const unsigned char byte : bytes)
        sum = (sum * 3) + byte;
    output[index.x] = sum;
}

RT_PROGRAM void jump_into_a_loop() {
    uint3 payload{index.x, 1, index.x};
    if (index.x % 2 == 1) goto middle;
    while (payload.z % 4 != 0) {
        payload.y += 7;
    middle:
        payload.x = payload.z;
        rtTrace(top, stray_ray(), payload);
    }
    output[index.x] = payload.z + payload.y;
}

RT_PROGRAM void read_tables() {
    output[index.x] = (1000 * primes[index.x % 8]) + names[index.x % 3][index.x % 4];
}

RT_PROGRAM void branch_and_loop() {
    unsigned x = index.x;
    for (unsigned round = 0; round < index.x % 23; ++round) {
        x = mix(x);
        switch (x % 7) {
        case 0:
            continue;
        case 1:
            x += round;
            break;
        case 2:
            while (x % 5 != 0)
                x = mix(x);
            break;
        case 3:
            if (x % 11 == 0) {
                output[index.x] = ~x;
                return;
            }
            [[fallthrough]];
        default:
            x ^= 0x55;
        }
        if (x % 29 == 0) break;
    }
    output[index.x] = x;
}

RT_PROGRAM void compute_doubles() {
    const double x = doubles[index.x];
    doubles[index.x] = fma(sqrt(fabs(x)), 1.0 / 3, floor(x) / (x - 0.5));
}

RT_PROGRAM void compute_longs() {
    const long long x = longs[index.x];
    const auto bits = static_cast<unsigned long long>(x);
    const auto narrow = static_cast<short>(x) / (static_cast<signed char>(x >> 8) | 1);
    const unsigned long long high = (bits * bits) >> (index.x % 64);
    longs[index.x] =
        static_cast<long long>(high ^ (bits % 1000003)) ^ (x / (index.x + 3)) ^ (x >> 40) ^ narrow;
}

RT_PROGRAM void compute_functions() {
    const float x = floats[index.x].x;
    floats[index.x] = {sinf(x), cosf(x), expf(x), logf(fabsf(x) + 1) * rsqrtf(fabsf(x) + 1)};
}

RT_PROGRAM void trace_only() {
    int unused = 0;
    rtTrace(top, base_ray(), unused);
}

RT_PROGRAM void scatter() {
    Totals& cells = totals[0];
    atomicAdd(&cells.single, 1.0F);
    atomicAdd(&cells.wide, 1ULL << 32);
    output[atomicAdd(&cells.count, 1U)] = index.x + (size.x * index.y);
}

rtBuffer<unsigned> whole_bins;
rtBuffer<float> float_bins;

// Neighbouring threads share some of their bins, and a few have none.
RT_PROGRAM void tally() {
    const unsigned bin = index.x * index.x % 11;
    const unsigned amount = 1 + (index.x % 5);
    if (bin == 3) return;
    const unsigned first = 2 * index.x;
    output[first] = atomicAdd(&whole_bins[bin], amount);
    const float before = atomicAdd(&float_bins[bin], static_cast<float>(amount));
    output[first + 1] = static_cast<unsigned>(before);
}

RT_PROGRAM void combine() {
    Totals& cells = totals[0];
    atomicAdd(&cells.precise, 0.5);
    atomicOr(&cells.bits, 1U << (index.x % 20));
    atomicMin(&cells.lowest, 100 - static_cast<int>(index.x));
    atomicMax(&cells.highest, static_cast<int>(index.x) - 100);
    output[index.x] = atomicExch(&cells.swapped, index.x + 1);
    unsigned seen = 0;
    unsigned expected = 0;
    do {
        expected = seen;
        seen = atomicCAS(&cells.count, expected, expected + 3);
    } while (seen != expected);
}
