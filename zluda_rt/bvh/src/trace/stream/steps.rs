//! The steps that rays take, one for each queue.
//!
//! A processor overlaps the work on one vector with that on the next only if the loop is short. So
//! the longer steps are several loops, each over a few vectors, which meet in the `Bench`.

use bytemuck::Zeroable;

use super::children::{Children, Nodes, Slabs};
use super::slots::Slots;
use super::tickets::{Tickets, ticket};
use super::{Queue, Queues, Stream};
use crate::lanes::{Lanes, Mask, WIDTH, inlined, lanes_of, unrolled};
use crate::memory::prefetch;
use crate::node::{FANOUT, link};
use crate::primitive::kind;
use crate::trace::batch::Batch;
use crate::trace::cursor::{Arrays, END, address, follow, tree_behind};
use crate::trace::leaf::{self, Leaves};
use crate::trace::placement;
use crate::trace::queue::read;
use crate::trace::rays::Rays;
use crate::trace::triangle::Shear;
use crate::world::Entrance;

/// The vectors that one loop takes.
const PASS: usize = 4;

/// In the queue of hits, marks the link of a ray that is to meet the partner.
const PARTNER: u32 = 1;

pub(super) type Bench<V> = [Work<V>; PASS];

/// One vector of rays, between two loops.
#[derive(Zeroable)]
pub(super) struct Work<V> {
    targets: Nodes<V>,
    rays: Rays<V>,
    slabs: [Slabs<V>; 3],
    children: Children<V>,
}

/// The address of a lane's target, given a vector from a queue.
#[inline(always)]
fn target<const IS_LEAF: bool>(slots: &Slots, [tickets, links]: [&[u32]; 2], lane: usize) -> usize {
    let arrays = slots.arrays(Tickets(tickets), lane);
    address(if IS_LEAF { arrays.leaves } else { arrays.nodes }, read(&links[lane]))
}

/// The address of a lane's node at the next motion step.
#[inline(always)]
fn next_step(slots: &Slots, vector: [&[u32]; 2], lane: usize) -> usize {
    address(target::<false>(slots, vector, lane), slots.step_distance(read(&vector[0][lane])))
}

/// The words of each lane's line.
///
/// # Safety
///
/// The addresses must be in trees that are alive.
#[inline(always)]
unsafe fn lines<V: Lanes>(address: impl Fn(usize) -> usize) -> [V; WIDTH] {
    // SAFETY: All that is in a tree fills an aligned line.
    V::from_lines(|lane| unsafe { follow(address(lane)) })
}

/// The ranges of up to `PASS` vectors that make up `count` entries.
#[inline(always)]
fn passes<V: Lanes>(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let size = PASS * V::LANES;
    (0..count.div_ceil(size)).map(move |pass| (pass * size, count.min((pass + 1) * size)))
}

impl<V: Lanes> Stream<V> {
    #[inline(always)]
    pub(super) fn visit_nodes<const STEPS: usize>(&mut self, count: usize) {
        let Queues { at_nodes, stepped, aimed, at_forks, .. } = &mut *self.queues;
        let slots = &*self.slots;
        at_nodes.pad::<V>(count);
        for (start, end) in passes::<V>(count) {
            let vectors = at_nodes.vectors::<V>(start, end);
            let bench = &mut self.bench[..(end - start).div_ceil(V::LANES)];
            for ((vector, _), work) in vectors.clone().zip(&mut *bench) {
                // SAFETY: These rays are at nodes of the scene.
                work.targets[0] = unsafe { lines(|lane| target::<false>(slots, vector, lane)) };
                if STEPS == 2 {
                    // SAFETY: The step that a ray is in is never the last.
                    work.targets[1] = unsafe { lines(|lane| next_step(slots, vector, lane)) };
                }
            }
            for (([tickets, _], _), work) in vectors.clone().zip(&mut *bench) {
                let ray = slots.slabs(Tickets(tickets));
                let fraction =
                    if STEPS == 2 { slots.fractions(Tickets(tickets)) } else { V::zeroed() };
                (work.rays.t_min, work.rays.t_max) = (ray[3], ray[7]);
                unrolled!(axis in 0 1 2 {
                    let (origin, inverse) = (ray[axis], ray[4 + axis]);
                    work.slabs[axis].set::<STEPS>(&work.targets, fraction, axis, origin, inverse);
                });
            }
            for Work { targets, rays, slabs, children } in &mut *bench {
                children.meet::<STEPS>(targets, slabs, rays.span());
            }
            for (([tickets, _], lanes), Work { children, .. }) in vectors.zip(&*bench) {
                let (tickets, (nearest, any, several)) =
                    (V::from_bits(tickets), children.nearest());
                let [a, b, c, d, e, f, g] = children.keys;
                stepped.extend([tickets], lanes & !any);
                aimed.extend([tickets, nearest], lanes & any & !several);
                at_forks.extend([tickets, children.last, a, b, c, d, e, f, g], lanes & several);
            }
        }
        at_nodes.remove_first(count);
    }

    /// Takes each ray that meets several children to the nearest, and stacks up the others. Most
    /// rays meet one or none, and are spared this.
    #[inline(always)]
    pub(super) fn visit_forks(&mut self) {
        let Queues { at_forks, aimed, .. } = &mut *self.queues;
        let count = at_forks.len();
        at_forks.pad::<V>(count);
        for ([tickets, last, columns @ ..], lanes) in at_forks.vectors::<V>(0, count) {
            let mut children = Children { keys: [V::zeroed(); FANOUT], last: V::from_bits(last) };
            for (keys, column) in children.keys.iter_mut().zip(columns) {
                *keys = V::from_bits(column);
            }
            let (nearest, ..) = children.nearest();
            let others = children.sort().sub_int(V::splat_bits(1));
            // SAFETY: A ray enters only trees that its stack can hold.
            let tickets = unsafe { self.stacks.push(Tickets(tickets), &children, others) };
            aimed.extend([tickets, nearest], lanes);
        }
        at_forks.truncate(0);
    }

    /// Most triangles are missed. This step costs far less than the next, and spares it those.
    #[inline(always)]
    pub(super) fn sift_triangles(&mut self, count: usize) {
        let Queues { at_triangles, at_hits, stepped, .. } = &mut *self.queues;
        let (slots, stacks) = (&*self.slots, &mut self.stacks);
        at_triangles.pad::<V>(count);
        for (start, end) in passes::<V>(count) {
            let vectors = at_triangles.vectors::<V>(start, end);
            for ((vector, _), work) in vectors.clone().zip(&mut *self.bench) {
                // SAFETY: These rays are at primitives of the scene.
                work.targets[0] = unsafe { lines(|lane| target::<true>(slots, vector, lane)) };
            }
            for (([tickets, _], _), Work { rays, .. }) in vectors.clone().zip(&mut *self.bench) {
                let Rays { origin, direction, t_min, t_max, .. } = slots.lines(Tickets(tickets));
                (rays.origin, rays.direction, rays.t_min, rays.t_max) =
                    (origin, direction, t_min, t_max);
            }
            for (([tickets, links], lanes), Work { targets: [words, _], rays, .. }) in
                vectors.zip(&*self.bench)
            {
                let [.., own, other] = *words;
                let has_partner = other.has_bits(V::splat_bits(kind::TRIANGLE));
                let boxes = lanes & own.has_bits(V::splat_bits(kind::BOX));
                let (shear, triangles) = (Shear::new(rays), lanes & !boxes);
                let (mut passing, mut partners, mut both) = (boxes, 0, 0);
                if triangles != 0 {
                    let (crossings, crossing_partners, unsure) =
                        shear.cross_pair(words, has_partner);
                    let reached = crossings.reached_by(rays);
                    passing |= triangles & (reached | unsure);
                    partners = triangles & crossing_partners;
                    both = partners & unsure;
                }

                let mut vector = V::from_bits(tickets);
                stepped.extend([vector], lanes & !passing);
                if both != 0 {
                    for lane in lanes_of(both) {
                        let alone = links[lane] | link::PRIMITIVE | link::DIRECT;
                        // SAFETY: There is room for all children of a node, and this is one.
                        unsafe { stacks.push_one(tickets[lane], alone) };
                    }
                    vector =
                        V::select(both, vector.add_int(V::splat_bits(ticket::TOP_UNIT)), vector);
                }
                let links = V::from_bits(links);
                at_hits.extend(
                    [vector, V::select(partners, links | V::splat_bits(PARTNER), links)],
                    passing,
                );
            }
        }
        at_triangles.remove_first(count);
    }

    #[inline(always)]
    pub(super) fn visit_hits(&mut self, batch: &mut Batch, count: usize) {
        let Queues { at_hits, stepped, free, parked, .. } = &mut *self.queues;
        let (slots, stacks) = (&mut *self.slots, &mut self.stacks);
        at_hits.pad::<V>(count);
        for (entries @ [tickets, links], lanes) in at_hits.vectors::<V>(0, count) {
            let vector = V::from_bits(tickets);
            let (rays, [placement, first_instance]) = slots.rays::<V>(Tickets(tickets));
            let unmarked = !address(0, PARTNER);
            // SAFETY: These rays are at primitives of the scene.
            let words = unsafe { lines(|lane| target::<true>(slots, entries, lane) & unmarked) };
            let partners = V::from_bits(links).has_bits(V::splat_bits(PARTNER));
            let leaves = Leaves::new(&words, partners, placement, first_instance);
            let outcome = leaf::meet(batch, &rays, &leaves, lanes);

            stepped.extend([vector], lanes & !outcome.proposed & !outcome.committed);
            free.extend([vector], outcome.ended);
            parked.extend([vector, rays.trace, rays.t_max], outcome.proposed);
            let t = outcome.t.to_floats();
            for lane in lanes_of(outcome.committed & !outcome.ended) {
                slots.shorten(tickets[lane], t[lane]);
                // SAFETY: The ticket is current.
                stepped.push([unsafe { stacks.cull::<V>(tickets[lane], t[lane]) }]);
            }
        }
        at_hits.remove_first(count);
    }

    #[inline(always)]
    pub(super) fn visit_placements(&mut self, batch: &Batch, count: usize) {
        self.queues.at_placements.pad::<V>(count);
        for start in (0..count).step_by(V::LANES) {
            let (entries @ [tickets, _], lanes) =
                self.queues.at_placements.vector::<V>(start, count);
            let mut entrances = [0; WIDTH];
            (0..V::LANES)
                .for_each(|lane| entrances[lane] = target::<true>(&self.slots, entries, lane));
            // SAFETY: These rays are at primitives of a world, whose stead its entrances take.
            let [matrix @ .., _, _, _, _] = unsafe { lines::<V>(|lane| entrances[lane]) };
            let rays = self.slots.lines(Tickets(tickets)).transformed(&matrix);
            self.slots.transform(Tickets(tickets), &rays);

            let vector = V::from_bits(tickets);
            let (inside, mut entering) = (vector & V::splat_bits(!ticket::WORLD), 0);
            for (lane, ticket) in
                inside.to_bits().into_iter().enumerate().take(lanes.count_ones() as usize)
            {
                // SAFETY: As above.
                let entrance: &Entrance = unsafe { follow(entrances[lane]) };
                if placement::admits(&batch.scene, entrance, self.slots.mask(ticket))
                    && let Some(tree) = tree_behind(&batch.scene, entrance, self.stack_sizes[0])
                {
                    let place = [entrance.placement, entrance.first_instance];
                    self.slots.enter(ticket, Arrays::of_structure(tree), place);
                    prefetch(tree.nodes.as_ptr().addr());
                    entering |= 1 << lane;
                    if self.is_moving {
                        self.start_in_time(batch, ticket, tree);
                    }
                }
            }
            self.queues.stepped.extend([vector], lanes & !entering);
            if !self.is_moving {
                self.queues.at_nodes.extend([inside, V::zeroed()], entering);
            }
        }
        self.queues.at_placements.remove_first(count);
    }

    #[inline(always)]
    pub(super) fn judge(&mut self, batch: &mut Batch) {
        let Queues { parked, stepped, free, .. } = &mut *self.queues;
        let (slots, stacks, count) = (&mut *self.slots, &mut self.stacks, parked.len());
        batch.judge();
        parked.pad::<V>(count);
        for ([tickets, traces, ends], lanes) in parked.vectors::<V>(0, count) {
            let ((t_max, stopped), vector) = (batch.verdicts::<V>(traces), V::from_bits(tickets));
            let (shortened, t) =
                (lanes & !stopped & t_max.lt(V::from_bits(ends)), t_max.to_floats());
            free.extend([vector], lanes & stopped);
            stepped.extend([vector], lanes & !stopped & !shortened);
            for lane in lanes_of(shortened) {
                slots.shorten(tickets[lane], t[lane]);
                // SAFETY: The ticket is current.
                stepped.push([unsafe { stacks.cull::<V>(tickets[lane], t[lane]) }]);
            }
        }
        parked.truncate(0);
    }

    /// Pops the next target of each ray that has none.
    #[inline(always)]
    pub(super) fn pop(&mut self) {
        let Queues { stepped, aimed, .. } = &mut *self.queues;
        let count = stepped.len();
        stepped.pad::<V>(count);
        for ([tickets], lanes) in stepped.vectors::<V>(0, count) {
            let [popped, links] = aimed.append::<V>(lanes.count_ones() as usize);
            V::from_bits(tickets).sub_int(V::splat_bits(ticket::TOP_UNIT)).store(popped);
            // SAFETY: The tickets are current.
            unsafe { self.stacks.tops(Tickets(tickets), links) };
        }
        stepped.truncate(0);
    }

    /// Queues each ray for the step that its target calls for.
    #[inline(always)]
    pub(super) fn route(&mut self, batch: &Batch) {
        let Queues { free, at_nodes, at_triangles, at_hits, at_placements, aimed, .. } =
            &mut *self.queues;
        let old = [at_nodes.len(), at_triangles.len(), at_hits.len(), at_placements.len()];
        for ([tickets, links], lanes) in aimed.vectors::<V>(0, aimed.len()) {
            let links = V::from_bits(links);
            let has = inlined!(|bit| -> Mask { lanes & links.has_bits(V::splat_bits(bit)) });
            let (at_leaves, in_world, direct) =
                (has(link::PRIMITIVE), has(link::WORLD), has(link::DIRECT));
            let tickets = V::from_bits(tickets) & V::splat_bits(!ticket::WORLD);
            let tickets = V::select(in_world, tickets | V::splat_bits(ticket::WORLD), tickets);
            let entries = [tickets, links & V::splat_bits(link::BARE)];
            const { assert!(END == link::DIRECT) };
            at_nodes.extend(entries, lanes & !at_leaves & !direct);
            at_triangles.extend(entries, at_leaves & !in_world & !direct);
            at_hits.extend(entries, at_leaves & !in_world & direct);
            at_placements.extend(entries, at_leaves & in_world);
            free.extend([tickets], !at_leaves & direct);
        }
        aimed.truncate(0);

        let slots = &*self.slots;
        if batch.scene.fits_in_cache {
            return;
        }
        fetch(at_nodes, old[0], |vector, lane| target::<false>(slots, vector, lane));
        if self.is_moving {
            fetch(at_nodes, old[0], |vector, lane| next_step(slots, vector, lane));
        }
        for (queue, old) in [at_triangles, at_hits, at_placements].into_iter().zip(&old[1..]) {
            fetch(queue, *old, |vector, lane| target::<true>(slots, vector, lane));
        }
    }
}

/// Starts to fetch the targets of the entries from `start` on.
#[inline(always)]
fn fetch(queue: &Queue<2>, start: usize, target: impl Fn([&[u32]; 2], usize) -> usize) {
    let entries = [&queue.column(0)[start..], &queue.column(1)[start..]];
    (0..entries[0].len()).for_each(|index| prefetch(target(entries, index)));
}
