// Where a ray meets a box, by the rules of `zluda_rt/bvh/src/trace`.
#pragma once

#include "platform.h"
#include "watertight.h"

INLINE f32 infinity() { return reinterpret<f32>(0x7F800000); }

// A range of t. Its tests may err by a hair, but only towards a hit.
struct Span {
    f32 enter;
    f32 leave;

    // A ray within one of the two planes gives a NaN, which limits nothing, so boxes are closed.
    METHOD void clip(f32 low, f32 high, f32 origin, f32 inverse) {
        const f32 near = ((is_negative(inverse) ? high : low) - origin) * inverse;
        const f32 far = ((is_negative(inverse) ? low : high) - origin) * inverse;
        enter = native::fmax(near, enter);
        leave = native::fmin(far, leave);
    }

    template <class Corner, class Point>
    METHOD bool meets(const Corner& low, const Corner& high, Point origin, Point inverse) {
        clip(low.x, high.x, origin.x, inverse.x);
        clip(low.y, high.y, origin.y, inverse.y);
        clip(low.z, high.z, origin.z, inverse.z);
        // Covers the relative rounding errors of both ends, and of the triangle test.
        constexpr f32 slack = 0x1p-20F;
        return native::fma(native::fabs(enter), -slack, enter) <= leave;
    }
};
