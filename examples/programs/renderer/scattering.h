// How a surface scatters light, as a pair of callable programs. Directions point away from the
// surface, in a frame whose z axis is the normal on the viewer's side.
#pragma once

#include "../common/directions.h"

struct Surface {
    float3 colour;
    float metallic, roughness;
    // The index of refraction behind the surface over that before it.
    float relative_index;
};

struct Response {
    // With the cosine.
    float3 reflectance;
    // With which sampling finds this direction.
    float density;
};

struct Scattered {
    float3 direction;
    // Reflectance over density.
    float3 weight;
    // 0 for a direction that no light sample could have found.
    float density;
};

// They take the direction to the viewer, then the one to the light or three random numbers.
using Respond = rtCallableProgramId<Response(const Surface&, float3, float3)>;
using Scatter = rtCallableProgramId<Scattered(const Surface&, float3, float3)>;
