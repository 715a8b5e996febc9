#include "probe.h"

rtBuffer<unsigned> bounds_runs;

RT_PROGRAM void count_bounds(int, Aabb* box) {
    atomicAdd(&bounds_runs[0], 1U);
    *box = {{0, 0, 0}, {4, 4, 0}};
}

RT_PROGRAM void bound_with_step(int, int step, Aabb* box) {
    const auto x = static_cast<float>(100 * step);
    *box = {{x, 0, 0}, {x + 4, 4, 0}};
}
