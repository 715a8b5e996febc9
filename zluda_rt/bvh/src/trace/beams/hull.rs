//! Bounds on where the rays of a beam can be, which are tested against a node in their stead.

use bytemuck::Zeroable;

use crate::lanes::{Mask, WIDTH, Wide, unrolled};
use crate::node::{self, Node};
use crate::trace::boxes::Span;
use crate::trace::rays::Rays;

/// The lanes in which an axis of a node has its low planes.
const LOW: Mask = 0x00FF;

/// At each t from 0 on, the rays lie in the box from `least origin + t * least direction` to
/// `greatest origin + t * greatest direction`. Its high sides are tested against low planes, so
/// they are in the low lanes.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Hull<V> {
    origin: [V; 3],
    inverse: [V; 3],
    /// The lanes where reaching a plane starts the overlap with a box, and does not end it.
    starts: [Mask; 3],
    /// The sum of the box's sides at t = 0, and its growth with t.
    width: f32,
    spread: f32,
    t_min: f32,
    /// The length of a typical node that holds primitives.
    grain: f32,
}

impl<V: Wide> Hull<V> {
    #[inline(always)]
    pub fn new(rays: &Rays<V>, lanes: Mask, grain: f32) -> Self {
        let mut hull = Self { t_min: range(rays.t_min, lanes)[0], grain, ..Self::zeroed() };
        unrolled!(axis in 0 1 2 {
            let (origins, directions) = (range(rays.origin[axis], lanes), range(rays.direction[axis], lanes));
            let origin = V::select(LOW, V::splat(origins[1]), V::splat(origins[0]));
            let inverse = V::splat(1.0) / V::select(LOW, V::splat(directions[1]), V::splat(directions[0]));
            (hull.origin[axis], hull.inverse[axis]) = (origin, inverse);
            hull.starts[axis] = inverse.lt_int(V::zeroed()) ^ LOW;
            hull.width += origins[1] - origins[0];
            hull.spread += directions[1] - directions[0];
        });
        hull
    }

    /// Whether the beam is so wide at `t` that its rays would meet different parts of `node`.
    /// A beam that is hardly wider than the leaves may as well go on to them.
    #[inline(always)]
    pub fn dwarfs(&self, node: &Node, t: f32) -> bool {
        let widest = (1.5 * self.grain).max(0.4 * node.length()).min(2.0 * node.length());
        self.width + t * self.spread > widest
    }

    /// For each child, a t before any ray enters it, or a negative one if none can before `t_max`.
    #[inline(always)]
    pub fn meet(&self, node: &Node, t_max: f32) -> V {
        let mut span = Span { enter: V::splat(self.t_min), leave: V::splat(t_max) };
        unrolled!(axis in 0 1 2 {
            let (origin, inverse, starts) = (self.origin[axis], self.inverse[axis], self.starts[axis]);
            let planes = V::from_bytes(bytemuck::cast_ref::<_, [u8; WIDTH]>(&node.axes[axis]));
            let step = V::splat(node::step(node.axes[axis].exponent));
            let t = planes.mul_add(step, V::splat(node.origin[axis]) - origin) * inverse;
            span.enter = V::select(starts, t.max(span.enter), span.enter);
            span.leave = V::select(starts, span.leave, t.min(span.leave));
        });
        let enter = span.enter.max(span.enter.swap_halves());
        let (lanes, enter) = Span { enter, leave: span.leave.min(span.leave.swap_halves()) }.hits();
        V::select(lanes, enter.abs(), V::splat(-0.0))
    }
}

/// The least and the greatest value in `lanes`.
#[inline(always)]
fn range<V: Wide>(values: V, lanes: Mask) -> [f32; 2] {
    let none = V::splat(f32::NEG_INFINITY);
    let negated = V::select(lanes, values ^ V::splat(-0.0), none);
    [-negated.greatest(), V::select(lanes, values, none).greatest()]
}
