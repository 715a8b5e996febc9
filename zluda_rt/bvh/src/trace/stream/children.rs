//! Tests a vector of rays against one node each.

use bytemuck::Zeroable;

use crate::lanes::{BYTE_BIAS, Lanes, Mask, WIDTH, unrolled};
use crate::node::{FANOUT, link};
use crate::trace::boxes::{KEY_TAG, SLACK, Span, tilted};

/// The words of each lane's node, at one motion step or at two that are blended.
pub(super) type Nodes<V> = [[V; WIDTH]; 2];

/// The children that each ray meets.
#[derive(Zeroable)]
pub(super) struct Children<V> {
    /// Negative for a miss. The tag of a key is its child's distance from `last`.
    pub keys: [V; FANOUT],
    pub last: V,
}

/// One axis of each lane's node, as its ray sees it.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Slabs<V> {
    /// The t of a plane is its biased bytes times `t_step`, plus one of the others. Those include
    /// the slack, which moves near planes earlier and far planes later.
    t_near: V,
    t_far: V,
    t_step: [V; 2],
}

impl<V: Lanes> Slabs<V> {
    /// With two `STEPS`, `fraction` is the weight of the second.
    #[inline(always)]
    pub fn set<const STEPS: usize>(
        &mut self,
        nodes: &Nodes<V>,
        fraction: V,
        axis: usize,
        origin: V,
        inverse: V,
    ) {
        let (mut steps, mut offsets) = ([V::zeroed(); STEPS], [V::zeroed(); STEPS]);
        for (index, node) in nodes[..STEPS].iter().enumerate() {
            steps[index] = node[4 * axis + 1].shift_bits_right(1) & V::splat(f32::INFINITY);
            offsets[index] = node[12 + axis] - origin;
        }
        let (mut step, mut offset, mut distance) = (steps[0], offsets[0], offsets[0].abs());
        if let ([first_step, second_step], &[first, second]) = (&mut steps[..], &offsets[..]) {
            let rest = V::splat(1.0) - fraction;
            (*first_step, *second_step) = (*first_step * rest, *second_step * fraction);
            step = *first_step + *second_step;
            offset = first.mul_add(rest, second * fraction);
            distance = first.abs().mul_add(rest, second.abs() * fraction);
        }

        let inverse = tilted(inverse, step.mul_add(V::splat(256.0), V::splat(1.0)) + distance);
        let rate = inverse.abs();
        let t_zero = step.mul_add(V::splat(-BYTE_BIAS), offset) * inverse;
        let mut slack = (distance * V::splat(SLACK)).mul_add(rate, V::splat(1e-30));
        if STEPS == 2 {
            // Blending rounds the biased bytes more often than a node's own clearance allows for.
            // A ray that blends nothing gets the same keys as with one step.
            let step = V::select(V::zeroed().lt(fraction), step, V::zeroed());
            slack = (step * V::splat(BYTE_BIAS * SLACK)).mul_add(rate, slack);
        }
        (self.t_near, self.t_far) = (t_zero - slack, t_zero + slack);
        for (t_step, step) in self.t_step.iter_mut().zip(steps) {
            *t_step = step * inverse;
        }
    }
}

/// The same axis with its planes: two words of near ones and two of far ones for each step.
struct Planes<V> {
    slabs: Slabs<V>,
    near: [[V; 2]; 2],
    far: [[V; 2]; 2],
}

impl<V: Lanes> Planes<V> {
    #[inline(always)]
    fn new<const STEPS: usize>(slabs: &Slabs<V>, nodes: &Nodes<V>, axis: usize) -> Self {
        let (mut near, mut far) = ([[V::zeroed(); 2]; 2], [[V::zeroed(); 2]; 2]);
        for (step, node) in nodes[..STEPS].iter().enumerate() {
            unrolled!(word in 0 1 {
                let (low, high) = (node[4 * axis + word], node[4 * axis + 2 + word]);
                near[step][word] = slabs.t_step[0].if_negative(high, low);
                far[step][word] = slabs.t_step[0].if_negative(low, high);
            });
        }
        Self { slabs: *slabs, near, far }
    }

    #[inline(always)]
    fn span<const STEPS: usize>(&self, child: usize) -> Span<V> {
        let mut span = Span { enter: self.slabs.t_near, leave: self.slabs.t_far };
        for (step, &t_step) in self.slabs.t_step[..STEPS].iter().enumerate() {
            span.enter =
                self.near[step][child / 4].biased_byte(child % 4).mul_add(t_step, span.enter);
            span.leave =
                self.far[step][child / 4].biased_byte(child % 4).mul_add(t_step, span.leave);
        }
        span
    }
}

impl<V: Lanes> Children<V> {
    #[inline(always)]
    pub fn meet<const STEPS: usize>(
        &mut self,
        nodes: &Nodes<V>,
        [x, y, z]: &[Slabs<V>; 3],
        ray: Span<V>,
    ) {
        // The tags of the slots that a node does not fill are negative, as is the key of a miss.
        let (mut tag, next) = (nodes[0][3].shift_bits_right(24), V::splat_bits(link::NEXT));
        self.last = nodes[0][15].add_int(tag.sub_int(next));
        // The keys of a ray that starts before 0 are all 0.
        let key_bits = ray.enter.if_negative(V::zeroed(), V::splat_bits(!KEY_TAG));
        // Copies, which no store to the keys can change.
        let (x, y, z) = (
            Planes::new::<STEPS>(x, nodes, 0),
            Planes::new::<STEPS>(y, nodes, 1),
            Planes::new::<STEPS>(z, nodes, 2),
        );
        unrolled!(child in 0 1 2 3 4 5 6 {
            let (x, y, z) = (x.span::<STEPS>(child), y.span::<STEPS>(child), z.span::<STEPS>(child));
            let enter = x.enter.max_int(y.enter).max_int(z.enter.max_int(ray.enter));
            let leave = x.leave.min_int(y.leave).min_int(z.leave.min_int(ray.leave));
            tag = tag.sub_int(next);
            self.keys[child] = (leave - enter).and_or(V::splat(-0.0), enter.and_or(key_bits, tag));
        });
    }

    /// The link to the nearest, the lanes that meet any, and those that meet several.
    #[inline(always)]
    pub fn nearest(&self) -> (V, Mask, Mask) {
        let [a, b, c, d, e, f, g] = self.keys;
        let nearest = a.min_unsigned(b).min_unsigned(c.min_unsigned(d));
        let nearest = nearest.min_unsigned(e.min_unsigned(f).min_unsigned(g));
        let farthest = a.max_int(b).max_int(c.max_int(d)).max_int(e.max_int(f).max_int(g));
        let any = nearest.lt_int(V::zeroed()) ^ V::ALL;
        (self.link(nearest), any, any & nearest.lt_int(farthest))
    }

    /// Puts the keys in order from far to near, and then the misses. Gives how many are met.
    #[inline(always)]
    pub fn sort(&mut self) -> V {
        let (keys, mut count) = (&mut self.keys, V::splat_bits(FANOUT as u32));
        for key in &*keys {
            count = count.sub_int(key.shift_bits_right(31));
        }
        macro_rules! order {
            ($($a:literal $b:literal),*) => {$(
                (keys[$a], keys[$b]) = (keys[$a].max_int(keys[$b]), keys[$a].min_int(keys[$b]));
            )*};
        }
        // The shortest network that sorts seven.
        order!(0 2, 1 3, 4 6, 0 4, 1 5, 2 6, 0 1, 2 3, 4 5, 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
        count
    }

    #[inline(always)]
    pub fn link(&self, key: V) -> V {
        self.last.sub_int(key & V::splat_bits(KEY_TAG))
    }
}
