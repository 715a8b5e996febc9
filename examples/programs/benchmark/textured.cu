// Materials that read bindless textures.

#include "outdoors.h"

rtDeclareVariable(int, colour_map, , );
rtDeclareVariable(int, detail_map, , );
rtDeclareVariable(int, stain_map, , );

RT_INLINE float4 read(int map, float2 at) { return rtTex2D<float4>(map, at.x, at.y); }

RT_PROGRAM void hit_layers() {
    const float3 position = hit_position();
    const float4 detail = read(detail_map, 5 * texcoord);
    const float4 stain = read(stain_map, 0.1F * make_float2(position.x, position.z));
    const float3 colour =
        lerp(make_float3(read(colour_map, texcoord)), make_float3(detail), detail.w);
    shade_diffuse(colour * (1 - 0.5F * stain.w));
}

RT_PROGRAM void hit_foliage() { shade_diffuse(make_float3(read(colour_map, texcoord))); }

RT_INLINE bool is_hole() { return read(colour_map, texcoord).w < 0.5F; }

RT_PROGRAM void cut_foliage() {
    if (is_hole()) rtIgnoreIntersection();
}

RT_PROGRAM void cast_foliage_shadow() {
    if (is_hole()) {
        rtIgnoreIntersection();
    } else {
        shadow.occluded = true;
        rtTerminateRay();
    }
}
