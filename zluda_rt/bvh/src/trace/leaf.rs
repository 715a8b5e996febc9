//! Tests a vector of rays against one primitive each, and commits or proposes what they hit.

use bytemuck::Zeroable;
use shaders::abi::hit_flag;

use super::batch::Batch;
use super::queue::read;
use super::rays::{Fates, Hits, Rays, Vector};
use super::triangle::{Crossings, Shear};
use crate::lanes::{Lanes, Mask, WIDTH, inlined, lanes_of};
use crate::primitive::{kind, shape};

/// One box or triangle of one placement in each lane.
#[derive(Zeroable)]
pub(super) struct Leaves<V> {
    corners: [Vector<V>; 3],
    /// Bits of [`shape`].
    shape: V,
    instance: V,
    placement: V,
    primitive: V,
}

impl<V: Lanes> Leaves<V> {
    /// `words` are those of each lane's `Primitive`, and `partners` the lanes that want its partner.
    #[inline(always)]
    pub fn new(words: &[V; WIDTH], partners: Mask, placement: V, first_instance: V) -> Self {
        let [ax, ay, az, bx, by, bz, cx, cy, cz, dx, dy, dz, part, index, own, other] = *words;
        let pick = inlined!(|own, other| V::select(partners, other, own));
        Self {
            corners: [[pick(ax, dx), pick(ay, dy), pick(az, dz)], [bx, by, bz], [cx, cy, cz]],
            shape: pick(own, other),
            instance: first_instance.add_int(part),
            placement,
            primitive: pick(index, index.sub_int(V::splat_bits(1))),
        }
    }

    /// Leaves the corners alone.
    #[inline(always)]
    pub fn update(&mut self, lanes: Mask, new: &Self) {
        self.shape = V::select(lanes, new.shape, self.shape);
        self.instance = V::select(lanes, new.instance, self.instance);
        self.placement = V::select(lanes, new.placement, self.placement);
        self.primitive = V::select(lanes, new.primitive, self.primitive);
    }

    /// The hits on triangles, in terms of the application's order of their corners.
    #[inline(always)]
    pub fn hits_at(&self, crossings: &Crossings<V>) -> Hits<V> {
        let Self { shape, instance, placement, primitive, .. } = *self;
        let [a, b, c] = crossings.weights;
        let is = inlined!(|bit: u32| shape.has_bits(V::splat_bits(bit)));
        let weight =
            inlined!(|[at_b, at_c]: [u32; 2]| V::select(is(at_b), b, V::select(is(at_c), c, a))
                / (a + b + c));
        let front = V::splat_bits(hit_flag::TRIANGLE | hit_flag::FRONT_FACE);
        Hits {
            t: crossings.t,
            barycentrics: [weight(shape::SECOND_AT), weight(shape::THIRD_AT)],
            flags: (crossings.turn ^ shape).if_negative(front, V::splat_bits(hit_flag::TRIANGLE)),
            instance,
            placement,
            primitive,
        }
    }
}

pub(super) struct Outcome<V> {
    /// The rays that have a new closest hit, and those of them that it ends.
    pub committed: Mask,
    pub ended: Mask,
    /// The rays that have a candidate.
    pub proposed: Mask,
    /// Where the committed rays now end.
    pub t: V,
}

/// The rays are in object space.
#[inline(always)]
pub(super) fn meet<V: Lanes>(
    batch: &mut Batch,
    rays: &Rays<V>,
    leaves: &Leaves<V>,
    lanes: Mask,
) -> Outcome<V> {
    let Leaves { instance, placement, primitive, .. } = *leaves;
    let mut hits = Hits { t: rays.t_max, instance, placement, primitive, ..Hits::zeroed() };
    let (mut committed, mut ended, mut proposed) = (0, 0, 0);

    let boxes = lanes & leaves.shape.has_bits(V::splat_bits(kind::BOX));
    if boxes != 0 {
        let mut span = rays.span();
        span.clip_box([leaves.corners[0], leaves.corners[1]], &rays.origin, &rays.inverse());
        proposed = boxes & span.hits().0;
    }

    let triangles = lanes & leaves.shape.has_bits(V::splat_bits(kind::TRIANGLE));
    if triangles != 0 {
        let crossings = Shear::new(rays).cross(leaves.corners, triangles);
        let reached = crossings.reached_by(rays);
        let closer = reached & crossings.t.lt(rays.t_max);
        let Hits { t, barycentrics: [u, v], flags, .. } = leaves.hits_at(&crossings);
        let if_reached = inlined!(|value| V::select(reached, value, V::zeroed()));
        (hits.t, hits.flags) = (V::select(reached, t, hits.t), if_reached(flags));
        hits.barycentrics = [if_reached(u), if_reached(v)];

        let fates @ Fates { judged, .. } = rays.fates(ray_types(batch, leaves.instance));
        proposed |= closer & judged;
        committed = closer & !judged;
        if reached & !closer & !judged != 0 {
            committed |= win_ties(batch, rays.trace, &hits, reached & !closer & !judged);
        }
        batch.commit(rays.trace, &hits, committed);
        ended = committed & fates.ended;
    }

    if proposed != 0 {
        batch.propose(rays, &hits, proposed);
    }
    Outcome { committed, ended, proposed, t: hits.t }
}

/// The argument of [`Rays::fates`].
#[inline(always)]
pub(super) fn ray_types<V: Lanes>(batch: &Batch, instances: V) -> [V; 2] {
    let types = |instance: u32| {
        let instance = &batch.scene.instances[instance as usize];
        [instance.any_hit_ray_types, instance.ending_ray_types, 0, 0]
    };
    if instances.eq_int(instances.broadcast(0)) == V::ALL {
        let [any_hit, ending, ..] = types(instances.lane(0));
        return [V::splat_bits(any_hit), V::splat_bits(ending)];
    }
    let instances = instances.to_bits();
    let [any_hit, ending, ..] = V::from_rows(|lane| types(read(&instances[lane])));
    [any_hit, ending]
}

/// Of two triangles at the same distance the one with the lower indices wins, so that the order in
/// which they are met does not matter.
#[inline(always)]
fn win_ties<V: Lanes>(batch: &Batch, traces: V, hits: &Hits<V>, lanes: Mask) -> Mask {
    let mut winners = 0;
    let rows = V::to_rows([traces, hits.placement, hits.instance, hits.primitive]);
    for lane in lanes_of(lanes) {
        let [trace, indices @ ..] = rows[lane];
        let holder = batch.closest_hit(trace);
        let wins = holder.flags & hit_flag::TRIANGLE != 0
            && indices < [holder.placement, holder.instance, holder.primitive];
        winners |= Mask::from(wins) << lane;
    }
    winners
}
