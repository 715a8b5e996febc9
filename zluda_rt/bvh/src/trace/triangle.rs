//! The watertight triangle test of Woop, Benthin and Wald, with a rule for ties.
//!
//! Corners are sheared so that the ray becomes the z axis. A corner lands on the same point
//! whichever triangle it belongs to, and from there on every sign is exact. A ray exactly on an
//! edge counts as lying infinitesimally to one side, so it meets exactly one triangle of a surface.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};

use super::rays::{Rays, Vector};
use crate::lanes::{Lanes, Mask, WIDTH, inlined, lanes_of};

/// The space in which each ray is the z axis.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Shear<V> {
    /// Negative where the direction is longest along x, and else where it is along y.
    longest: [V; 2],
    origin: Vector<V>,
    slopes: [V; 2],
    /// The longest component of the direction.
    speed: V,
}

/// Where the lines of rays cross triangles.
#[derive(Zeroable)]
pub(super) struct Crossings<V> {
    pub lanes: Mask,
    pub t: V,
    /// Those of the three corners.
    pub weights: [V; 3],
    /// Negative where the corners run counter-clockwise.
    pub turn: V,
}

impl<V: Lanes> Crossings<V> {
    /// The lanes that lie after their ray's start, and no later than its end.
    #[inline(always)]
    pub fn reached_by(&self, rays: &Rays<V>) -> Mask {
        self.lanes & rays.t_min.lt(self.t) & self.t.le(rays.t_max)
    }

    #[inline(always)]
    pub fn update(&mut self, lanes: Mask, new: &Self) {
        let [u, v, w] = &mut self.weights;
        let [new_u, new_v, new_w] = new.weights;
        for (old, new) in
            [(&mut self.t, new.t), (&mut self.turn, new.turn), (u, new_u), (v, new_v), (w, new_w)]
        {
            *old = V::select(lanes, new, *old);
        }
    }
}

impl<V: Lanes> Shear<V> {
    #[inline(always)]
    pub fn new(rays: &Rays<V>) -> Self {
        let [x, y, z] = rays.direction;
        let longest = [y.abs().max(z.abs()) - x.abs(), z.abs() - y.abs()];
        let [x, y, speed] = rotate(longest, rays.direction);
        let backwards = V::zeroed() - speed;
        Self { longest, origin: rays.origin, slopes: [x / backwards, y / backwards], speed }
    }

    #[inline(always)]
    fn apply(&self, [x, y, z]: Vector<V>) -> Vector<V> {
        let offset = [x - self.origin[0], y - self.origin[1], z - self.origin[2]];
        let [x, y, z] = rotate(self.longest, offset);
        [self.slopes[0].mul_add(z, x), self.slopes[1].mul_add(z, y), z]
    }

    /// Meets the triangle of each lane's primitive, and the partner in the lanes that have one.
    /// `words` are the primitive's. Also gives the lanes that cross the partner, and those that it
    /// cannot decide or that may cross both. In all others the result is that of `cross`.
    #[inline(always)]
    pub fn cross_pair(&self, words: &[V; WIDTH], has_partner: Mask) -> (Crossings<V>, Mask, Mask) {
        let [a, b, c, d] = corners_of(words);
        let (a, b, c, d) = (self.apply(a), self.apply(b), self.apply(c), self.apply(d));
        let (own, other) = (weigh([a, b, c]), weigh([d, b, c]));
        let (inside, partners) = (!is_outside(own), has_partner & !is_outside(other));
        let pick = inlined!(|own, other| V::select(partners, other, own));
        let weights = [own[0], pick(own[1], other[1]), pick(own[2], other[2])];
        let (found, is_clear) = estimate(weights, [pick(a[2], d[2]), b[2], c[2]]);
        let lanes = inside | partners;
        (self.crossings(found, lanes), partners, inside & partners | lanes & !is_clear)
    }

    #[inline(always)]
    pub fn cross(&self, [a, b, c]: [Vector<V>; 3], lanes: Mask) -> Crossings<V> {
        let corners @ [a, b, c] = [self.apply(a), self.apply(b), self.apply(c)];
        let weights = weigh(corners);
        let (mut found, is_clear) = estimate(weights, [a[2], b[2], c[2]]);
        let mut lanes = lanes & !is_outside(weights);
        if lanes & !is_clear != 0 {
            let (crossed, exact) = cross_exactly(&corners, lanes & !is_clear);
            for (value, exact) in found.iter_mut().zip(&exact) {
                *value = V::select(is_clear, *value, V::from_bits(exact));
            }
            lanes &= is_clear | crossed;
        }
        self.crossings(found, lanes)
    }

    #[inline(always)]
    fn crossings(&self, [depth, area, u, v, w]: Found<V>, lanes: Mask) -> Crossings<V> {
        Crossings { lanes, t: depth / self.speed, weights: [u, v, w], turn: area ^ self.speed }
    }
}

/// Those among the words of a `Primitive`.
#[inline(always)]
fn corners_of<V: Lanes>(words: &[V; WIDTH]) -> [Vector<V>; 4] {
    let &[a, b, c, d, _] = words.as_chunks().0 else { unreachable!("four corners come first") };
    [a, b, c, d]
}

/// The depth, the area or its sign, and the weights in any scale.
type Found<T> = [T; 5];

/// Rounding is monotonic, so each weight has the right sign unless it is zero or a NaN.
#[inline(always)]
fn weigh<V: Lanes>([a, b, c]: [Vector<V>; 3]) -> [V; 3] {
    [edge(b, c), edge(c, a), edge(a, b)]
}

#[inline(always)]
fn is_outside<V: Lanes>([u, v, w]: [V; 3]) -> Mask {
    u.min(v).min(w).lt(V::zeroed()) & V::zeroed().lt(u.max(v).max(w))
}

/// Also gives the lanes in which single precision is enough.
#[inline(always)]
fn estimate<V: Lanes>([u, v, w]: [V; 3], [a, b, c]: [V; 3]) -> (Found<V>, Mask) {
    let area = u + v + w;
    let depth = a + v.mul_add(b - a, w * (c - a)) / area;
    let is_clear = V::splat(1e-24).lt(u.abs().min(v.abs()).min(w.abs()))
        & (depth.abs() + area.abs()).lt(V::splat(f32::INFINITY));
    ([depth, area, u, v, w], is_clear)
}

/// Rotates the axes so that the longest is last. Handedness stays.
#[inline(always)]
fn rotate<V: Lanes>([along_x, along_y]: [V; 2], [x, y, z]: Vector<V>) -> Vector<V> {
    [
        along_x.if_negative(y, along_y.if_negative(z, x)),
        along_x.if_negative(z, along_y.if_negative(x, y)),
        along_x.if_negative(x, along_y.if_negative(y, z)),
    ]
}

/// Positive if the z axis is to the left of the edge. Fusing it would break its antisymmetry.
#[inline(always)]
fn edge<V: Lanes>(from: Vector<V>, to: Vector<V>) -> V {
    from[0] * to[1] - from[1] * to[0]
}

/// Decides the lanes that single precision cannot, from their sheared corners. Gives those that
/// cross, with what was found.
#[cold]
fn cross_exactly<V: Lanes>(corners: &[Vector<V>; 3], lanes: Mask) -> (Mask, Found<[u32; WIDTH]>) {
    // The products are exact. On the edge itself, the ray moves by (e, e * e) for a vanishing e.
    let edge = |from: DVec3, to: DVec3| {
        let weight = from.x * to.y - from.y * to.x;
        let side = [weight, from.y - to.y, to.x - from.x].into_iter().find(|&side| side != 0.0);
        (weight, side.map_or(f64::NAN, f64::signum))
    };
    let (mut crossed, mut found) = (0, [[0; WIDTH]; 5]);
    for lane in lanes_of(lanes) {
        let read = |vector: &V| bytemuck::cast_slice(std::slice::from_ref(vector))[lane];
        let [a, b, c] = corners.each_ref().map(|corner| Vec3::from(corner.each_ref().map(read)));
        let (a, b, c) = (a.as_dvec3(), b.as_dvec3(), c.as_dvec3());
        let [(u, side), (v, second_side), (w, third_side)] = [edge(b, c), edge(c, a), edge(a, b)];
        if side == second_side && side == third_side {
            let area = u + v + w;
            let depth = a.z + (v * (b.z - a.z) + w * (c.z - a.z)) / area;
            for (column, value) in found.iter_mut().zip([depth, side, u / area, v / area, w / area])
            {
                column[lane] = (value as f32).to_bits();
            }
            crossed |= 1 << lane;
        }
    }
    (crossed, found)
}
