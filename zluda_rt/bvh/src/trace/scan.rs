//! Traces rays through small worlds by testing every box, for a vector of rays at once.
//!
//! A scan finds each ray's nearest boxes. The ray visits the first, and the second too if enough of
//! its vector does. The few that must go further gather in full vectors and scan again from there.

use bytemuck::Zeroable;
use glam::Vec3;

use super::batch::Batch;
use super::boxes::{KEY_TAG, Span, key, key_limit, tilted};
use super::leaf::{self, Leaves, Outcome};
use super::rays::{Hits, Rays, Vector, groups};
use super::{placement, queue};
use crate::lanes::{Lanes, Mask, WIDTH, first_lanes, outlined, unrolled};
use crate::list::{LONGEST_LIST, List};
use crate::world::World;

const _: () = assert!(LONGEST_LIST <= KEY_TAG as usize + 1, "a tag is the index of an entry");

/// The most rays that wait, for the judge or for another scan.
const CAPACITY: usize = 256;

/// A second visit for this many rays of a vector costs less than their share of another scan.
const WORTH_A_VISIT: u32 = 4;

/// The key that stands for no box. It is a NaN, so it lies beyond every ray.
const NO_KEY: u32 = i32::MAX as u32;

/// Rays, each with the key of the next box on its way.
type Waiting = queue::Queue<{ CAPACITY + WIDTH }, 2>;

#[derive(Default)]
pub(super) struct Scan {
    parked: Waiting,
    unfinished: Waiting,
}

impl Scan {
    fn len(&self) -> usize {
        self.parked.len() + self.unfinished.len()
    }

    /// The world must have a list.
    #[inline(always)]
    pub fn admit<V: Lanes>(
        &mut self,
        batch: &mut Batch,
        world: &World,
        rays: &Rays<V>,
        lanes: Mask,
    ) {
        self.visit_next(batch, world, rays, None, lanes);
        if self.len() > CAPACITY - WIDTH {
            outlined!(V, self.run_until::<V>(batch, CAPACITY / 2));
        }
    }

    pub fn finish<V: Lanes>(&mut self, batch: &mut Batch) {
        outlined!(V, self.run_until::<V>(batch, 0));
    }

    #[inline(always)]
    fn run_until<V: Lanes>(&mut self, batch: &mut Batch, waiting: usize) {
        while self.len() > waiting {
            let unfinished = self.unfinished.len();
            if unfinished == 0 {
                self.judge::<V>(batch);
                continue;
            }
            let start = unfinished.saturating_sub(V::LANES);
            let floors = V::from_bits(&queue::padded(&self.unfinished.column(1)[start..]));
            let (rays, roots) =
                batch.load::<V>(&queue::padded(&self.unfinished.column(0)[start..]));
            self.unfinished.truncate(start);
            let mut rest = first_lanes(unfinished - start);
            while let Some((root, lanes)) = groups(roots, &mut rest) {
                let world = &batch.scene.roots[root as usize];
                self.visit_next(batch, world, &rays, Some(floors), lanes);
            }
        }
    }

    #[inline(always)]
    fn judge<V: Lanes>(&mut self, batch: &mut Batch) {
        batch.judge();
        let count = self.parked.len();
        self.parked.pad::<V>(count);
        for ([traces, keys], lanes) in self.parked.vectors::<V>(0, count) {
            let keys = V::from_bits(keys);
            let lanes = lanes & !V::splat_bits(NO_KEY).eq_int(keys);
            if lanes != 0 {
                let (t_max, stopped) = batch.verdicts::<V>(traces);
                self.unfinished.extend(
                    [V::from_bits(traces), keys],
                    lanes & !stopped & !key_limit(t_max).lt_int(keys),
                );
            }
        }
        self.parked.truncate(0);
    }

    /// Takes each ray to the nearest box whose key is at least its floor, if it has one.
    #[inline(always)]
    fn visit_next<V: Lanes>(
        &mut self,
        batch: &mut Batch,
        world: &World,
        rays: &Rays<V>,
        floors: Option<V>,
        lanes: Mask,
    ) {
        let Some(list) = &world.list else { return };
        let [mut nearest, mut next, third] = three_nearest(batch, world, list, rays, floors, lanes);
        let mut lanes = lanes & !nearest.eq_int(V::splat_bits(NO_KEY));
        let mut t_max = rays.t_max;
        for is_last in [false, true] {
            if lanes == 0 {
                return;
            }
            let outcome = visit(batch, world, list, &Rays { t_max, ..*rays }, nearest, lanes);
            self.parked.extend([rays.trace, next], outcome.proposed);
            t_max = V::select(outcome.committed, outcome.t, t_max);
            lanes &= !outcome.proposed & !outcome.ended & !key_limit(t_max).lt_int(next);
            if is_last || lanes.count_ones() < WORTH_A_VISIT {
                return self.unfinished.extend([rays.trace, next], lanes);
            }
            (nearest, next) = (next, third);
        }
    }
}

/// Takes each ray to the entry that its key names.
#[inline(always)]
fn visit<V: Lanes>(
    batch: &mut Batch,
    world: &World,
    list: &List,
    rays: &Rays<V>,
    keys: V,
    lanes: Mask,
) -> Outcome<V> {
    let indices = V::select(lanes, keys & V::splat_bits(KEY_TAG), V::zeroed()).to_bits();
    let entry = |lane: usize| &list.entries[indices[lane] as usize];
    let [placement, first_instance, instance, primitive] = V::from_rows(|lane| entry(lane).placed);
    let mut rays = *rays;
    if world.has_transforms {
        rays = placement::enter_each(
            |lane| &batch.scene.placements[entry(lane).placed[0] as usize],
            &rays,
        );
    }
    if !list.needs_second_look {
        batch.propose(
            &rays,
            &Hits { t: rays.t_max, instance, placement, primitive, ..Hits::zeroed() },
            lanes,
        );
        return Outcome { committed: 0, ended: 0, proposed: lanes, t: rays.t_max };
    }
    let words = V::from_lines(|lane| bytemuck::cast_ref(&entry(lane).primitive));
    leaf::meet(batch, &rays, &Leaves::new(&words, 0, placement, first_instance), lanes)
}

/// The t of a coordinate is `inverse` times it, plus `t_zero`.
struct Slabs<V> {
    inverse: Vector<V>,
    t_zero: Vector<V>,
}

impl<V: Lanes> Slabs<V> {
    #[inline(always)]
    fn new(rays: &Rays<V>, list: &List) -> Self {
        let (mut inverse, mut t_zero) = (rays.inverse(), rays.origin);
        unrolled!(axis in 0 1 2 {
            inverse[axis] = tilted(inverse[axis], rays.origin[axis].abs() + V::splat(list.reach + 1.0));
            t_zero[axis] = (rays.origin[axis] ^ V::splat(-0.0)) * inverse[axis];
        });
        Self { inverse, t_zero }
    }

    #[inline(always)]
    fn clip(&self, mut span: Span<V>, [centre, half]: &[Vec3; 2]) -> Span<V> {
        unrolled!(axis in 0 1 2 {
            let t_centre = V::splat(centre[axis]).mul_add(self.inverse[axis], self.t_zero[axis]);
            let (half, rate) = (V::splat(half[axis]), self.inverse[axis].abs());
            span.enter = span.enter.max_int(half.mul_add(rate ^ V::splat(-0.0), t_centre));
            span.leave = span.leave.min_int(half.mul_add(rate, t_centre));
        });
        span
    }
}

#[inline(always)]
fn three_nearest<V: Lanes>(
    batch: &Batch,
    world: &World,
    list: &List,
    rays: &Rays<V>,
    floors: Option<V>,
    lanes: Mask,
) -> [V; 3] {
    let none = V::splat_bits(NO_KEY);
    let mut nearest = [none; 3];
    let mut slabs = Slabs::new(rays, list);
    for (number, range) in &list.runs {
        let placement = &batch.scene.placements[*number as usize];
        let seeing = placement::seeing(placement, rays, lanes);
        if world.has_transforms {
            slabs = Slabs::new(&placement::enter(&placement.object_from_world, rays), list);
        }
        let mut tag = V::splat_bits(range.start as u32);
        for extents in &list.boxes[range.clone()] {
            let (hits, enter) = slabs.clip(rays.span(), extents).hits();
            let key = key(enter, tag);
            let passed = if let Some(floors) = floors { key.lt_int(floors) } else { 0 };
            let mut key = V::select(seeing & hits & !passed, key, none);
            for held in &mut nearest {
                (*held, key) = (held.min_int(key), held.max_int(key));
            }
            tag = tag.add_int(V::splat_bits(1));
        }
    }
    nearest
}
