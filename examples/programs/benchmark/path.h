// The payload of the path tracer in path.cu.
#pragma once

#include "rays.h"

struct Path {
    float3 radiance, throughput;
    float3 origin, direction;
    Sample sample;
    unsigned depth;
    bool ended;
};

rtDeclareVariable(Path, path, rtPayload, );

RT_INLINE void bounce(float3 position, float3 normal) {
    path.origin = position;
    path.direction = cosine_direction(normal, path.sample.random);
}
