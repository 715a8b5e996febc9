//! The state of the rays in flight, laid out in rows that transpose into vectors.

use bytemuck::{Pod, Zeroable};

use super::tickets::{SLOTS, Tickets, ticket};
use crate::lanes::{Lanes, Row, WIDTH, inlined};
use crate::trace::cursor::{Arrays, Cursor};
use crate::trace::rays::Rays;

/// A ray in world space or in that of a placement. A slot has both, so leaving a placement takes no
/// work.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Space {
    /// The origin and `t_min`, then the inverse of the direction and `t_max`.
    slabs: [Row; 2],
    /// The direction, and the fraction of the way to the next motion step.
    heading: Row,
    arrays: Arrays,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Labels {
    /// The trace, the ray type, the flags and the mask.
    ray: Row,
    /// The placement and its first instance.
    place: [u32; 2],
    /// For each space, the difference between the links to a node and to the same node at the next
    /// motion step; 0 in a tree that stands still.
    to_next_step: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Slots {
    spaces: [Space; 2 * SLOTS],
    labels: [Labels; SLOTS],
}

/// The rows of a vector of rays, for [`Slots::fill`].
pub(super) struct Transposed([[Row; WIDTH]; 4]);

impl Transposed {
    #[inline(always)]
    pub fn new<V: Lanes>(rays: &Rays<V>) -> Self {
        let ([start, end, heading], Rays { trace, ray_type, flags, mask, .. }) =
            (columns(rays), *rays);
        let labels = [trace, ray_type, flags, mask];
        Self([V::to_rows(start), V::to_rows(end), V::to_rows(heading), V::to_rows(labels)])
    }
}

/// What a slot keeps for each space.
#[inline(always)]
fn columns<V: Lanes>(rays: &Rays<V>) -> [[V; 4]; 3] {
    let Rays { origin: [ox, oy, oz], direction: [dx, dy, dz], t_min, t_max, .. } = *rays;
    let [ix, iy, iz] = rays.inverse();
    [[ox, oy, oz, t_min], [ix, iy, iz, t_max], [dx, dy, dz, V::zeroed()]]
}

impl Slots {
    /// Puts one of `rays` in the ticket's space, at the cursor.
    #[inline(always)]
    pub fn fill(&mut self, ticket: u32, rays: &Transposed, lane: usize, cursor: &Cursor) {
        let (Transposed([start, end, heading, labels]), space) = (rays, ticket::space(ticket));
        // Row by row: whole structs would be put together on the stack, and read back with a stall.
        let (to, labels_to) = (&mut self.spaces[space], &mut self.labels[ticket::slot(ticket)]);
        (to.slabs[0], to.slabs[1], to.heading) = (start[lane], end[lane], heading[lane]);
        to.arrays = cursor.arrays[space / SLOTS];
        labels_to.ray = labels[lane];
        (labels_to.place, labels_to.to_next_step) =
            ([cursor.placement, cursor.first_instance], [0; 2]);
    }

    /// Puts each ray in the object space of its ticket's slot.
    #[inline(always)]
    pub fn transform<V: Lanes>(&mut self, tickets: Tickets, rays: &Rays<V>) {
        let [start, end, heading] = columns(rays);
        let (start, end) = (V::to_rows(start), V::to_rows(end));
        V::for_rows(
            heading,
            inlined!(|lane, row| {
                let space = &mut self.spaces[tickets.slot(lane)];
                (space.slabs[0], space.slabs[1], space.heading) = (start[lane], end[lane], row);
            }),
        );
    }

    #[inline(always)]
    pub fn enter(&mut self, ticket: u32, arrays: Arrays, place: [u32; 2]) {
        let slot = ticket::slot(ticket);
        (self.spaces[slot].arrays, self.labels[slot].place) = (arrays, place);
    }

    #[inline(always)]
    pub fn trace(&self, ticket: u32) -> u32 {
        self.labels[ticket::slot(ticket)].ray[0]
    }

    #[inline(always)]
    pub fn mask(&self, ticket: u32) -> u32 {
        self.labels[ticket::slot(ticket)].ray[3]
    }

    /// `nodes` are those of the motion step before the ray's time.
    #[inline(always)]
    pub fn set_step(&mut self, ticket: u32, nodes: usize, to_next: u32, fraction: f32) {
        let space = &mut self.spaces[ticket::space(ticket)];
        (space.arrays.nodes, space.heading[3]) = (nodes, fraction.to_bits());
        self.labels[ticket::slot(ticket)].to_next_step[ticket::space(ticket) / SLOTS] = to_next;
    }

    #[inline(always)]
    pub fn step_distance(&self, ticket: u32) -> u32 {
        self.labels[ticket::slot(ticket)].to_next_step[ticket::space(ticket) / SLOTS]
    }

    #[inline(always)]
    pub fn shorten(&mut self, ticket: u32, t_max: f32) {
        self.spaces[ticket::slot(ticket)].slabs[1][3] = t_max.to_bits();
        self.spaces[ticket::slot(ticket) + SLOTS].slabs[1][3] = t_max.to_bits();
    }

    #[inline(always)]
    pub fn arrays(&self, tickets: Tickets, lane: usize) -> &Arrays {
        &tickets.in_space(lane, &self.spaces).arrays
    }

    #[inline(always)]
    pub fn slabs<V: Lanes>(&self, tickets: Tickets) -> [V; 8] {
        V::from_double_rows(|lane| &tickets.in_space(lane, &self.spaces).slabs)
    }

    #[inline(always)]
    pub fn fractions<V: Lanes>(&self, tickets: Tickets) -> V {
        V::from_rows(|lane| tickets.in_space(lane, &self.spaces).heading)[3]
    }

    /// Without their labels.
    #[inline(always)]
    pub fn lines<V: Lanes>(&self, tickets: Tickets) -> Rays<V> {
        let [ox, oy, oz, t_min, _, _, _, t_max, dx, dy, dz, ..] =
            V::from_lines(|lane| bytemuck::cast_ref(tickets.in_space(lane, &self.spaces)));
        Rays { origin: [ox, oy, oz], direction: [dx, dy, dz], t_min, t_max, ..Rays::zeroed() }
    }

    /// Also gives the placements that they are in, and their first instances.
    #[inline(always)]
    pub fn rays<V: Lanes>(&self, tickets: Tickets) -> (Rays<V>, [V; 2]) {
        let [trace, ray_type, flags, mask, placement, first_instance, ..] =
            V::from_double_rows(|lane| bytemuck::cast_ref(&self.labels[tickets.slot(lane)]));
        (Rays { trace, ray_type, flags, mask, ..self.lines(tickets) }, [placement, first_instance])
    }
}
