#include <optix_device.h>

// The arguments of any kind of lookup. Each thread makes its own.
struct Lookup {
    int id;
    RTtexturekind kind;
    float3 at;
    // Also the channel of a gather.
    int layer;
    float level;
    float3 dx, dy;
};

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtBuffer<Lookup> lookups;
rtBuffer<float4> output;

template <typename Texel>
static RT_INLINE Texel plain(const Lookup& lookup) {
    const auto [x, y, z] = lookup.at;
    switch (lookup.kind) {
    case RT_TEXTURE_1D:
        return rtTex1D<Texel>(lookup.id, x);
    case RT_TEXTURE_2D:
        return rtTex2D<Texel>(lookup.id, x, y);
    default:
        return rtTex3D<Texel>(lookup.id, x, y, z);
    }
}

template <typename Integers>
static RT_INLINE float4 as_floats(Integers texel) {
    return {static_cast<float>(texel.x), static_cast<float>(texel.y), static_cast<float>(texel.z),
            static_cast<float>(texel.w)};
}

RT_PROGRAM void floats() { output[index] = plain<float4>(lookups[index]); }
RT_PROGRAM void signed_integers() { output[index] = as_floats(plain<int4>(lookups[index])); }
RT_PROGRAM void unsigned_integers() { output[index] = as_floats(plain<uint4>(lookups[index])); }

RT_PROGRAM void base() {
    const Lookup lookup = lookups[index];
    output[index] = rtTexBase(lookup.id, lookup.kind, lookup.at, lookup.layer);
}

RT_PROGRAM void level() {
    const Lookup lookup = lookups[index];
    output[index] = rtTexLod(lookup.id, lookup.kind, lookup.at, lookup.layer, lookup.level);
}

RT_PROGRAM void gradient() {
    const Lookup lookup = lookups[index];
    output[index] =
        rtTexGrad(lookup.id, lookup.kind, lookup.at, lookup.layer, lookup.dx, lookup.dy);
}

RT_PROGRAM void fetch() {
    const Lookup lookup = lookups[index];
    const auto [x, y, z] = lookup.at;
    const int3 at = {static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
    output[index] = rtTexFetch(lookup.id, static_cast<int>(lookup.kind), at);
}

RT_PROGRAM void gather() {
    const Lookup lookup = lookups[index];
    output[index] = rtTex2DGather(lookup.id, lookup.at.x, lookup.at.y, lookup.layer);
}

RT_PROGRAM void extents() {
    const uint3 size = rtTexSize(lookups[index].id);
    output[index] = as_floats(uint4{size.x, size.y, size.z, 0});
}

// The first channel from each form of request, and how many were resident. NVIDIA's headers pass 2
// as the dimension count of a 3D texture too.
RT_PROGRAM void requests() {
    const auto [id, kind, at, layer, level, dx, dy] = lookups[index];
    bool resident[3] = {};
    output[index] = {rtTexLoadOrRequest<float4>(id, 2, at, resident[0]).x,
                     rtTexLodLoadOrRequest<float4>(id, 2, at, level, resident[1]).x,
                     rtTexGradLoadOrRequest(id, 2, at, dx, dy, resident[2]).x,
                     static_cast<float>(resident[0] + resident[1] + resident[2])};
}

// The same from the forms that give integers.
RT_PROGRAM void integer_requests() {
    const auto [id, kind, at, layer, level, dx, dy] = lookups[index];
    bool resident = false;
    output[index] = {as_floats(rtTexLoadOrRequest<int4>(id, 2, at, resident)).x,
                     as_floats(rtTexLoadOrRequest<uint4>(id, 2, at, resident)).x,
                     as_floats(rtTexLodLoadOrRequest<int4>(id, 2, at, level, resident)).x,
                     as_floats(rtTexLodLoadOrRequest<uint4>(id, 2, at, level, resident)).x};
}
