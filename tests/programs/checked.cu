// Programs with one fault each, and some that only look faulty. Thread 2 is the one at fault.
#include "probe.h"

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(int, gain, , );
rtDeclareVariable(int*, foreign, , );
rtBuffer<int> output;

struct Pair {
    int set, unset;
};
rtDeclareVariable(Pair, pair, rtPayload, );

__device__ int table[4] = {1, 2, 3, 4};

// `count` for thread 2, and 0 for the three others. A branch would show the faults to the linter.
RT_INLINE unsigned past(unsigned count) { return count * (index / 2) * (1 - (index % 2)); }

// These hide from the compiler, and from the library, where a pointer leads.
__attribute__((noinline)) __device__ int fetch(const int* address) { return *address; }
__attribute__((noinline)) __device__ void put(int* address, int value) { *address = value; }

RT_PROGRAM void index_past_buffer() { output[past(9)] = 0; }
RT_PROGRAM void pointer_past_buffer() { (&output[0])[past(4)] = 0; }
RT_PROGRAM void pointer_past_table() { output[index] = table[past(4)]; }
RT_PROGRAM void null_pointer() { output[index] = fetch(index == 2 ? foreign : table); }
RT_PROGRAM void wild_pointer() { put(&output[index] + (static_cast<long>(past(1)) << 55), 0); }
RT_PROGRAM void written_variable() { put(index == 2 ? &gain : &output[index], 0); }
RT_PROGRAM void foreign_memory() { output[index] = foreign[past(8)]; }

RT_PROGRAM void pointer_past_local() {
    int local[4] = {};
    put(local + past(4), 1);
    output[index] = fetch(local);
}

RT_PROGRAM void unset_local() {
    int local[2];
    put(local, 1);
    output[index] = fetch(local + past(1)) * 3;
}

RT_PROGRAM void invalid_ray() {
    Ray ray = stray_ray();
    ray.direction.x = index == 2 ? __builtin_nanf("") : 0;
    Pair payload = {};
    rtTrace(top, ray, payload);
}

RT_PROGRAM void small_payload() {
    int payload = 0;
    if (index == 2) rtTrace(top, stray_ray(), payload);
}

RT_PROGRAM void endless_recursion() {
    if (index == 2) rtTrace(top, stray_ray(), index);
}

RT_PROGRAM void trace_half_set() {
    Pair payload;
    put(&payload.set, 7);
    if (index == 2) rtTrace(top, stray_ray(), payload);
    output[index] = payload.set;
}

RT_PROGRAM void write_second() { pair.unset = 1; }

RT_PROGRAM void branch_on_second() {
    if (pair.unset > 5) output[0] = 1;
}

RT_PROGRAM void copy_both() {
    volatile Pair copy = {pair.set, pair.unset};
    pair = {copy.set + 1, copy.unset};
}
