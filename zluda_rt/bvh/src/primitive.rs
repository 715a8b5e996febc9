//! The leaves of a tree.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};
use shaders::abi::Leaf;

use crate::aabb::{Aabb, LIMIT};
use crate::lanes::{Lanes, WIDTH};

pub(crate) mod kind {
    pub use shaders::abi::leaf_kind::{BOX, TRIANGLE};

    /// Not a shape that a ray can meet.
    pub const NOTHING: u32 = 0;
}

/// The bits of a shape, besides its kind. They tell the application's order of a triangle's corners.
pub(crate) mod shape {
    /// Where its second corner is kept, and its third: at `b`, at `c`, or with neither bit apart.
    pub const SECOND_AT: [u32; 2] = [4, 8];
    pub const THIRD_AT: [u32; 2] = [16, 32];
    /// Its corners run the other way round.
    pub const MIRRORED: u32 = 1 << 31;
    pub const KIND: u32 = 3;
}

/// Two triangles are paired if the area of their common box is less than this share of the sum of
/// their own. It keeps the halves of a quad together, and not those of two quads.
const LOOSEST_PAIR: f64 = 0.95;

/// A box or a triangle, in one cache line. A triangle may share the line with its *partner*: the
/// one before it in its mesh, if they have an edge in common.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Primitive {
    /// `a`, `b`, `c` and `d`. The triangle has `a`, and its partner has `d` instead. A box runs from
    /// `a` to `b`. Corners that are not needed repeat `a`.
    corners: [Vec3; 4],
    pub part: u32,
    pub index: u32,
    /// For the primitive itself, then for its partner: a kind, and bits of [`shape`].
    shapes: [u32; 2],
}

/// The shape of a triangle whose corners `order` are kept apart, at `b` and at `c`.
#[inline]
fn triangle_shape([apart, b, c]: [usize; 3]) -> u32 {
    let at = |place: usize, corner| [0, shape::SECOND_AT[place], shape::THIRD_AT[place]][corner];
    kind::TRIANGLE | at(0, b) | at(1, c) | if b == (apart + 1) % 3 { 0 } else { shape::MIRRORED }
}

impl Primitive {
    fn alone(part: u32, index: u32, [a, b, c]: [Vec3; 3], shape: u32) -> Self {
        Self { corners: [a, b, c, a], part, index, shapes: [shape, kind::NOTHING] }
    }

    #[inline]
    pub fn triangle(part: u32, index: u32, corners @ [a, b, c]: [Vec3; 3]) -> Self {
        let in_range = |corner: Vec3| Vec3A::from(corner).abs().cmple(Vec3A::splat(LIMIT));
        let normal = (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3());
        let is_shape =
            (in_range(a) & in_range(b) & in_range(c)).all() && normal.length_squared() > 0.0;
        Self::alone(
            part,
            index,
            corners,
            if is_shape { triangle_shape([0, 1, 2]) } else { kind::NOTHING },
        )
    }

    #[inline]
    pub fn aabb(part: u32, index: u32, bounds: Aabb) -> Self {
        let kind = if bounds.is_empty() { kind::NOTHING } else { kind::BOX };
        let Aabb { min, max } = bounds.limited();
        Self::alone(part, index, [min, max, min].map(Vec3::from), kind)
    }

    /// Both as one, if they are triangles with an edge in common. Neither may have a partner yet.
    #[inline]
    pub fn with_partner(&self, partner: &Self) -> Option<Self> {
        if self.kind() != kind::TRIANGLE || partner.kind() != kind::TRIANGLE {
            return None;
        }
        let twin = |own| (0..3).find(|&other| self.corner(own) == partner.corner(other));
        let (lone, b, c) = match [twin(0), twin(1), twin(2)] {
            [_, Some(b), Some(c)] => (0, b, c),
            [Some(c), _, Some(b)] => (1, b, c),
            [Some(b), Some(c), _] => (2, b, c),
            _ => return None,
        };
        let (own, apart) = ([lone, (lone + 1) % 3, (lone + 2) % 3], 3 - b - c);
        let [first, second, third] = own.map(|corner| self.corners[corner]);
        let shapes = [triangle_shape(own), triangle_shape([apart, b, c])];
        Some(Self { corners: [first, second, third, partner.corners[apart]], shapes, ..*self })
    }

    /// The same, if rays gain by it.
    #[inline]
    pub fn with_close_partner(&self, partner: &Self) -> Option<Self> {
        let (own, other) = (self.bounds(), partner.bounds());
        let apart = own.half_area() + other.half_area();
        let is_close = own.union(other).half_area() < LOOSEST_PAIR * apart;
        is_close.then(|| self.with_partner(partner))?
    }

    #[inline(always)]
    pub fn kind(&self) -> u32 {
        self.shapes[0] & shape::KIND
    }

    #[inline(always)]
    pub fn is_nothing(&self) -> bool {
        self.kind() == kind::NOTHING
    }

    #[inline(always)]
    pub fn has_partner(&self) -> bool {
        self.shapes[1] != kind::NOTHING
    }

    #[inline(always)]
    fn corner(&self, index: usize) -> Vec3A {
        let words: &[f32; 16] = bytemuck::cast_ref(self);
        Vec3A::from_vec4(Vec4::from_slice(&words[3 * index..]))
    }

    /// Has no meaning if the primitive [is nothing](Self::is_nothing).
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        let [a, b, c, d] = [self.corner(0), self.corner(1), self.corner(2), self.corner(3)];
        Aabb { min: a.min(b).min(c.min(d)), max: a.max(b).max(c.max(d)) }
    }

    /// Each of its words in all lanes.
    #[inline(always)]
    pub fn splat<V: Lanes>(&self) -> [V; WIDTH] {
        let mut words = [V::zeroed(); WIDTH];
        for (vector, &word) in words.iter_mut().zip(bytemuck::cast_ref::<_, [u32; WIDTH]>(self)) {
            *vector = V::splat_bits(word);
        }
        words
    }

    /// Its partner and itself, each alone and as the application gave it, if a ray can meet them.
    pub fn separated(&self) -> impl Iterator<Item = Self> {
        let [a, b, c, d] = self.corners;
        let both =
            [(self.shapes[1], d, self.index.wrapping_sub(1)), (self.shapes[0], a, self.index)];
        both.into_iter().filter(|&(shape, ..)| shape != kind::NOTHING).map(
            move |(shape, apart, index)| {
                if shape == kind::BOX {
                    return *self;
                }
                let place = |at: [u32; 2]| {
                    at.iter().position(|bit| shape & bit != 0).map_or(0, |at| at + 1)
                };
                let (second, third) = (place(shape::SECOND_AT), place(shape::THIRD_AT));
                let corners = [3 - second - third, second, third].map(|place| [apart, b, c][place]);
                Self::alone(self.part, index, corners, triangle_shape([0, 1, 2]))
            },
        )
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.separated().map(|it| {
            let [a, b, c, _] = it.corners.map(Vec3::into);
            Leaf { a, b, c, part: it.part, primitive: it.index, kind: it.kind() }
        })
    }
}
