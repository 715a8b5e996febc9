// Pointers to buffer elements that are compared, subtracted and passed on.
#include <optix_device.h>

using RangeFunction = rtCallableProgramId<int(const int*, const int*)>;

rtDeclareVariable(rtBufferId<int>, by_id, , );
rtDeclareVariable(int, one, , ) = 1;
rtDeclareVariable(RangeFunction, callee, , );
rtBuffer<int> sorted;
rtBuffer<int> empty;
rtBuffer<int, 2> grid;
rtBuffer<int> output;

RT_CALLABLE_PROGRAM int sum_range(const int* begin, const int* end) {
    int sum = 0;
    while (end != begin)
        sum += *--end;
    return sum;
}

static RT_INLINE const int* find_lower_bound(const int* low, const int* high, int value) {
    while (low < high) {
        const int* middle = low + ((high - low) / 2);
        if (*middle < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

RT_PROGRAM void use_end_pointers() {
    const int* begin = &sorted[0];
    const int* end = &sorted[sorted.size()];
    output[0] = static_cast<int>(end - begin);
    output[1] = static_cast<int>(find_lower_bound(begin, end, 35) - begin);
    output[2] = end[-1];
    output[3] = end[-2 * static_cast<long long>(one)];
    output[4] = callee(begin, end);
    output[5] = static_cast<int>(&by_id[by_id.size()] - &by_id[0]);
    output[6] = static_cast<int>(&grid[make_uint2(0, grid.size().y)] - &grid[make_uint2(0, 0)]);
    output[7] = static_cast<int>(&empty[empty.size()] - &empty[0]);
}

RT_PROGRAM void use_distant_pointers() {
    const int* before = &sorted[~size_t{0}];
    output[0] = static_cast<int>(&sorted[1000] - before);
    output[1] = before[one];
}

RT_PROGRAM void access_through_end_pointer() {
    int* end = &sorted[sorted.size()];
    volatile int* selected = one != 0 ? end : &sorted[0];
    output[0] = static_cast<int>(end - &sorted[0]);
    *selected = 7;
    output[1] = *selected + selected[one] + (&empty[0])[one] + 1;
}

RT_PROGRAM void record_exception() { output[1] = static_cast<int>(rtGetExceptionCode()); }
