//! A vector of rays, and what they hit, one to a lane.

use bytemuck::Zeroable;
use shaders::abi::ray_flag;

use super::boxes::Span;
use crate::lanes::{Lanes, Mask, Wide, inlined};

pub(super) type Vector<V> = [V; 3];

/// Takes from `rest` its first lane and all others with the same word. Gives that word and them.
#[inline(always)]
pub(super) fn groups<V: Lanes>(words: V, rest: &mut Mask) -> Option<(u32, Mask)> {
    if *rest == 0 {
        return None;
    }
    let word = words.lane(rest.trailing_zeros() as usize);
    let lanes = *rest & words.eq_int(V::splat_bits(word));
    *rest &= !lanes;
    Some((word, lanes))
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Rays<V> {
    pub origin: Vector<V>,
    pub direction: Vector<V>,
    pub t_min: V,
    pub t_max: V,
    /// The offset of each ray's `Trace`.
    pub trace: V,
    pub ray_type: V,
    pub flags: V,
    pub mask: V,
}

impl<V: Lanes> Rays<V> {
    #[inline(always)]
    pub fn span(&self) -> Span<V> {
        Span { enter: self.t_min, leave: self.t_max }
    }

    /// The reciprocal of the direction, which is infinite along an axis that a ray does not cross.
    #[inline(always)]
    pub fn inverse(&self) -> Vector<V> {
        let ([x, y, z], one) = (self.direction, V::splat(1.0));
        [one / x, one / y, one / z]
    }

    /// The rays in another space, with one row-major matrix to a lane.
    #[inline(always)]
    pub fn transformed(&self, matrix: &[V; 12]) -> Self {
        let mut rays = *self;
        let (o, d) = (self.origin, self.direction);
        for (axis, &[x, y, z, w]) in matrix.as_chunks().0.iter().enumerate() {
            rays.origin[axis] = x.mul_add(o[0], y.mul_add(o[1], z.mul_add(o[2], w)));
            rays.direction[axis] = x.mul_add(d[0], y.mul_add(d[1], z * d[2]));
        }
        rays
    }

    #[inline(always)]
    pub fn with_flag(&self, flag: u32) -> Mask {
        self.flags.has_bits(V::splat_bits(flag))
    }

    /// What a triangle does to each ray, given the lane's `Instance::any_hit_ray_types` and
    /// `Instance::ending_ray_types`.
    #[inline(always)]
    pub fn fates(&self, [any_hit_ray_types, ending_ray_types]: [V; 2]) -> Fates {
        let last_bit = self.ray_type.has_bits(V::splat_bits(!31));
        let bit = V::select(last_bit, V::splat_bits(31), self.ray_type);
        let bit = V::splat_bits(1).shift_bits_left(bit);
        let ending = ending_ray_types.has_bits(bit) & !self.with_flag(ray_flag::OVERRIDING);
        let has_any_hit =
            any_hit_ray_types.has_bits(bit) & !self.with_flag(ray_flag::DISABLE_ANY_HIT);
        Fates {
            judged: has_any_hit & !ending | self.with_flag(ray_flag::CULLING),
            ended: ending | self.with_flag(ray_flag::TERMINATE_ON_FIRST_HIT),
        }
    }
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Fates {
    /// The rays for which a program must judge a hit.
    pub judged: Mask,
    /// Those that end at a hit which needs no judge.
    pub ended: Mask,
}

/// The registers of a vector that have some of `lanes`, each with those.
#[inline(always)]
pub(super) fn parts<V: Wide>(lanes: Mask) -> impl Iterator<Item = (usize, Mask)> {
    let of_part = move |part| (part, lanes >> (part * V::Register::LANES) & V::Register::ALL);
    (0..V::LANES / V::Register::LANES).map(of_part).filter(|&(_, lanes)| lanes != 0)
}

#[inline(always)]
pub(super) fn part_of<V: Wide>(vector: &V, part: usize) -> V::Register {
    bytemuck::cast_slice(std::slice::from_ref(vector))[part]
}

impl<V: Wide> Rays<V> {
    /// The rays in one of the registers.
    #[inline(always)]
    pub fn part(&self, part: usize) -> Rays<V::Register> {
        let of = inlined!(|vector| part_of(vector, part));
        let Self { origin: [ox, oy, oz], direction: [dx, dy, dz], .. } = self;
        Rays {
            origin: [of(ox), of(oy), of(oz)],
            direction: [of(dx), of(dy), of(dz)],
            t_min: of(&self.t_min),
            t_max: of(&self.t_max),
            trace: of(&self.trace),
            ray_type: of(&self.ray_type),
            flags: of(&self.flags),
            mask: of(&self.mask),
        }
    }
}

/// The end of each ray, and the fields of its `Hit`.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Hits<V> {
    pub t: V,
    pub instance: V,
    pub placement: V,
    pub primitive: V,
    pub barycentrics: [V; 2],
    pub flags: V,
}
