// One hit program for all materials, which calls each material's own pattern by its id.

#include "outdoors.h"

using Pattern = rtCallableProgramId<float3(float3, float2)>;

rtDeclareVariable(Pattern, pattern, , );

// Each program object has its own.
rtDeclareVariable(float3, first_colour, , );
rtDeclareVariable(float3, second_colour, , );
rtDeclareVariable(float, frequency, , );

RT_PROGRAM void hit_patterned() { shade_diffuse(pattern(hit_position(), texcoord)); }

RT_INLINE float wave(float turns) { return sinf(2 * RT_PI * turns); }
RT_INLINE float waves(float3 turns) { return wave(turns.x) * wave(turns.y) * wave(turns.z); }
RT_INLINE float2 within_cell(float2 at) { return at - make_float2(floorf(at.x), floorf(at.y)); }

// `balance` runs from -1 to 1.
RT_INLINE float3 mix(float balance) {
    return lerp(first_colour, second_colour, 0.5F + 0.5F * clamp(balance, -1, 1));
}

RT_CALLABLE_PROGRAM float3 stripes(float3 position, float2 /*texcoord*/) {
    return mix(3 * wave(frequency * position.y));
}

RT_CALLABLE_PROGRAM float3 rings(float3 position, float2 /*texcoord*/) {
    return mix(wave(frequency * length(position)));
}

RT_CALLABLE_PROGRAM float3 blotches(float3 position, float2 /*texcoord*/) {
    return mix(8 * waves(frequency * position));
}

RT_CALLABLE_PROGRAM float3 marble(float3 position, float2 /*texcoord*/) {
    float turbulence = 0;
    float scale = 1;
    for (int octave = 0; octave < 4; ++octave, scale *= 2) {
        turbulence += waves(0.4F * scale * position) / scale;
    }
    return mix(wave(frequency * position.x + turbulence));
}

RT_CALLABLE_PROGRAM float3 checks(float3 /*position*/, float2 texcoord) {
    const float2 at = within_cell(6 * frequency * texcoord) - 0.5F;
    return mix(60 * at.x * at.y);
}

RT_CALLABLE_PROGRAM float3 dots(float3 /*position*/, float2 texcoord) {
    const float2 at = within_cell(6 * frequency * texcoord) - 0.5F;
    return mix(40 * (at.x * at.x + at.y * at.y - 0.1F));
}
