#include "probe.h"

struct Mixed {
    unsigned char small;
    double wide;
    rtBufferId<int> numbers;
    short medium;
};

struct Matrix2x3 {
    float cells[6];
};

rtDeclareVariable(int, plain, , );
rtDeclareVariable(int, preset, , "has a default") = 7;
rtDeclareVariable(int3, preset_vector, , ) = {4, 5, 0};
rtDeclareVariable(int3, vector, , );
rtDeclareVariable(long long, wide, , );
rtDeclareVariable(Mixed, mixed, , );
rtDeclareVariable(Matrix2x3, matrix, , );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(rtCallableProgramX<int()>, bound, , );
rtBuffer<int> input;
rtBuffer<int> output;

namespace outer {
rtDeclareVariable(int, plain, , );
namespace inner {
rtDeclareVariable(int, plain, , );
rtBuffer<int> input;
} // namespace inner
} // namespace outer

static RT_INLINE void put(int3 v) {
    output[0] = v.x;
    output[1] = v.y;
    output[2] = v.z;
}

RT_PROGRAM void read_plain() { output[0] = plain; }
RT_PROGRAM void read_vector() { put(vector); }
RT_PROGRAM void read_input() { output[0] = input[0]; }
RT_PROGRAM void call_bound() { output[0] = bound(); }

RT_PROGRAM void read_presets() {
    put(preset_vector);
    output[3] = preset;
}

RT_PROGRAM void read_wide() { put({static_cast<int>(wide), static_cast<int>(wide >> 32), 0}); }

RT_PROGRAM void read_mixed() {
    put({mixed.small, static_cast<int>(mixed.wide), mixed.medium});
    output[3] = mixed.numbers[1];
}

RT_PROGRAM void read_matrix() {
    for (int i = 0; i < 6; ++i)
        output[i] = static_cast<int>(matrix.cells[i]);
}

RT_PROGRAM void read_namespaces() {
    put({plain, outer::plain, outer::inner::plain});
    output[3] = outer::inner::input[0];
}

RT_PROGRAM void trace_top() { rtTrace(top, base_ray(), output[0]); }

static __device__ __attribute__((noinline)) int first_input() { return input[0]; }

RT_PROGRAM void read_input_indirectly() { output[0] = first_input(); }
