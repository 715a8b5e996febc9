// Where a ray meets one triangle, by the rules of `zluda_rt/bvh/src/trace/triangle.rs`.
//
// It serves moving triangles and the GPU's traversal, and so follows either `runtime.h` or
// `gpu/platform.h`.
#pragma once

struct Vector {
    f32 x, y, z;
};

INLINE Vector vector(const f32 (&v)[3]) { return {v[0], v[1], v[2]}; }
INLINE bool is_negative(f32 x) { return native::copysign(1.0F, x) < 0; }

struct Crossing {
    f32 t;
    f32 barycentrics[2];
    bool is_front;
};

// The test of Woop, Benthin and Wald. A corner is sheared to the same point whichever triangle it
// belongs to, and from there on every sign is exact.
class Shear {
public:
    METHOD Shear(Vector origin, Vector direction) : origin(origin) {
        const f32 x = native::fabs(direction.x);
        const f32 y = native::fabs(direction.y);
        const f32 z = native::fabs(direction.z);
        along_x = native::fmax(y, z) < x;
        along_y = z < y;
        const Vector rotated = rotate(direction);
        speed = rotated.z;
        slopes[0] = rotated.x / -speed;
        slopes[1] = rotated.y / -speed;
    }

    // Whether the ray's line crosses the triangle.
    METHOD bool crosses(Vector a, Vector b, Vector c, Crossing& found) const {
        a = apply(a), b = apply(b), c = apply(c);
        // Rounding is monotonic, so each weight has the right sign unless it is zero or a NaN.
        const f32 u = weight<f32>(b, c);
        const f32 v = weight<f32>(c, a);
        const f32 w = weight<f32>(a, b);
        if (native::fmin(native::fmin(u, v), w) < 0 && native::fmax(native::fmax(u, v), w) > 0) {
            return false;
        }
        const f32 area = u + v + w;
        const f32 depth = a.z + (native::fma(v, b.z - a.z, w * (c.z - a.z)) / area);
        const f32 least =
            native::fmin(native::fmin(native::fabs(u), native::fabs(v)), native::fabs(w));
        if (least > 1e-24F && native::fabs(depth) + native::fabs(area) <= LARGEST) {
            found = {depth / speed, {v / area, w / area}, is_negative(area) != is_negative(speed)};
            return true;
        }
        return crosses_exactly(a, b, c, found);
    }

private:
    static constexpr f32 LARGEST = 0x1.FFFFFEp127F;

    // Puts the direction's longest axis last. Handedness stays.
    METHOD Vector rotate(Vector v) const {
        const Vector other = {along_y ? v.z : v.x, along_y ? v.x : v.y, along_y ? v.y : v.z};
        return {along_x ? v.y : other.x, along_x ? v.z : other.y, along_x ? v.x : other.z};
    }

    METHOD Vector apply(Vector corner) const {
        const Vector v = rotate({corner.x - origin.x, corner.y - origin.y, corner.z - origin.z});
        return {native::fma(slopes[0], v.z, v.x), native::fma(slopes[1], v.z, v.y), v.z};
    }

    // Positive if the ray is to the left of the edge. Fusing it would break its antisymmetry.
    template <class Real>
    static METHOD Real weight(Vector from, Vector to) {
        return (Real{from.x} * to.y) - (Real{from.y} * to.x);
    }

    // A ray on the edge itself moves by (e, e * e) for a vanishing e. 0 means no edge at all.
    static METHOD i32 side(f64 weight, Vector from, Vector to) {
        if (weight != 0) return (weight > 0) - (weight < 0);
        if (from.y != to.y) return from.y > to.y ? 1 : -1;
        return (to.x > from.x) - (to.x < from.x);
    }

    // In double precision the products are exact.
    METHOD bool crosses_exactly(Vector a, Vector b, Vector c, Crossing& found) const {
        const f64 u = weight<f64>(b, c);
        const f64 v = weight<f64>(c, a);
        const f64 w = weight<f64>(a, b);
        const i32 turn = side(u, b, c);
        if (turn == 0 || turn != side(v, c, a) || turn != side(w, a, b)) return false;
        const f64 area = u + v + w;
        const f64 depth = a.z + (((v * (f64{b.z} - a.z)) + (w * (f64{c.z} - a.z))) / area);
        found = {static_cast<f32>(depth) / speed,
                 {static_cast<f32>(v / area), static_cast<f32>(w / area)},
                 (turn < 0) != is_negative(speed)};
        return true;
    }

    Vector origin;
    f32 slopes[2];
    // The longest component of the direction.
    f32 speed;
    bool along_x;
    bool along_y;
};
