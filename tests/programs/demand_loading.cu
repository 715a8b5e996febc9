#include <optix_device.h>

// Not a whole number of words.
struct Odd {
    unsigned char bytes[3];
};

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtBuffer<uint3> places;
// An element, or `untouched`; then whether it was resident.
rtBuffer<uint2> output;

rtBuffer<unsigned, 1> line;
rtBuffer<unsigned, 2> plane;
rtBuffer<unsigned, 3> volume;
rtBuffer<Odd, 1> odd;

template <typename Source, typename Index>
static RT_INLINE void load(Source& source, Index at) {
    constexpr unsigned untouched = 7;
    unsigned value = untouched;
    const bool is_resident = source.loadOrRequest(at, value);
    output[index] = {value, is_resident};
}

RT_PROGRAM void load_line() { load(line, places[index].x); }
RT_PROGRAM void load_plane() { load(plane, uint2{places[index].x, places[index].y}); }
RT_PROGRAM void load_volume() { load(volume, places[index]); }

RT_PROGRAM void load_odd() {
    Odd value = {};
    const bool is_resident = odd.loadOrRequest(places[index].x, value);
    const unsigned bits = value.bytes[0] | (value.bytes[1] << 8) | (value.bytes[2] << 16);
    output[index] = {bits, is_resident};
}
