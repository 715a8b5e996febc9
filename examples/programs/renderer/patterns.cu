// What may stand behind a material's input.

#include "scene.h"

RT_CALLABLE_PROGRAM float4 image(const Input& input, float2 texcoord) {
    return rtTex2D<float4>(input.texture, texcoord.x, texcoord.y);
}

RT_CALLABLE_PROGRAM float4 checker(const Input& input, float2 texcoord) {
    const float2 at = input.frequency * texcoord;
    const bool is_odd =
        ((static_cast<int>(floorf(at.x)) + static_cast<int>(floorf(at.y))) & 1) != 0;
    return make_float4(make_float3(is_odd ? 0.45F : 1), 1);
}
