#include <optix_device.h>

struct Holder {
    int padding;
    rtBufferId<unsigned> numbers;
};

using Grid = rtBufferId<unsigned, 2>;

rtDeclareVariable(uint3, index, rtLaunchIndex, );
rtDeclareVariable(rtBufferId<unsigned>, by_id, , );
rtDeclareVariable(Grid, grid_by_id, , );
rtDeclareVariable(Holder, holder, , );
rtDeclareVariable(Holder, payload, rtPayload, );
rtDeclareVariable(rtObject, top, , );
rtBuffer<unsigned> output;
rtBuffer<unsigned> line;
rtBuffer<unsigned, 2> grid;
rtBuffer<float3, 3> volume;
rtBuffer<rtBufferId<unsigned>> ids;

RT_PROGRAM void fill_volume() {
    volume[index] = {static_cast<float>(index.x), static_cast<float>(index.y),
                     static_cast<float>(index.z)};
}

RT_PROGRAM void read_sizes() {
    output[0] = line.size();
    output[1] = grid.size().x;
    output[2] = grid.size().y;
    output[3] = volume.size().x;
    output[4] = volume.size().y;
    output[5] = volume.size().z;
}

RT_PROGRAM void double_line() { line[index.x] *= 2; }

RT_PROGRAM void read_line() {
    output[0] = line.size();
    output[1] = line[0];
}

RT_PROGRAM void read_grid_by_id() {
    output[0] = grid_by_id.size().x;
    output[1] = grid_by_id.size().y;
    output[2] = grid_by_id[make_uint2(2, 1)];
}

RT_PROGRAM void last_of_each() {
    const rtBufferId<unsigned> numbers = ids[index.x];
    output[index.x] = numbers[numbers.size() - 1];
}

static __device__ __attribute__((noinline)) unsigned element(rtBufferId<unsigned> numbers, int i) {
    return numbers[i];
}

RT_PROGRAM void pass_ids_around() {
    output[0] = by_id[0];
    output[1] = element(holder.numbers, 1);
    Holder carried = holder;
    rtTrace(top, make_Ray({0, 0, 0}, {0, 0, 1}, 0, 0), carried);
}

RT_PROGRAM void read_id_in_payload() { output[2] = payload.numbers[2]; }

RT_PROGRAM void go_out_of_bounds() {
    const uint2 size = grid.size();
    line[line.size()] = 77;
    grid[make_uint2(size.x, 0)] = 77;
    by_id[0] = 77;
    output[0] = line[line.size()];
    output[1] = line[~size_t{0}];
    output[2] = grid[make_uint2(size.x, 0)];
    output[3] = by_id[0];
    output[4] = 1;
}

RT_PROGRAM void survive_line() { output[0] = line[3] + 1; }
RT_PROGRAM void survive_id() { output[0] = by_id[3] + 1; }
