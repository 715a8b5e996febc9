//! Traces incoherent rays, many at once, each with its own stack.
//!
//! Rays wait in one queue for each kind of step. A round takes one step for every ray, a vector at a
//! time and with hardly a branch, and starts to fetch what the next step needs. By the time a ray
//! is looked at again its data has arrived.

mod children;
mod motion;
mod slots;
mod stacks;
mod steps;
mod tickets;

use self::slots::{Slots, Transposed};
use self::stacks::Stacks;
use self::steps::Bench;
use self::tickets::{SLOTS, ticket};
use super::batch::Batch;
use super::boxes::Entry;
use super::cursor::{Cursor, tree_behind};
use super::placement;
use super::queue;
use super::rays::Rays;
use crate::lanes::{Lanes, Mask, WIDTH, lanes_of, outlined};
use crate::node::FANOUT;
use crate::world::World;

type Queue<const C: usize> = queue::Queue<{ SLOTS + WIDTH }, C>;

/// The ticket of every slot is in the first column of one of these.
#[derive(Default)]
struct Queues {
    free: Queue<1>,
    /// With the links to their targets, less the three bits.
    at_nodes: Queue<2>,
    at_triangles: Queue<2>,
    at_hits: Queue<2>,
    at_placements: Queue<2>,
    /// With their traces and their ends.
    parked: Queue<3>,
    /// They have taken a step, and have no target yet.
    stepped: Queue<1>,
    /// They have taken a step, and come with the link to their next target.
    aimed: Queue<2>,
    /// With their [`Children`](children::Children).
    at_forks: Queue<{ 2 + FANOUT }>,
}

pub(super) struct Stream<V> {
    bench: Box<Bench<V>>,
    slots: Box<Slots>,
    stacks: Stacks,
    /// What the stacks can hold of a placement's links, and of a world's.
    stack_sizes: [usize; 2],
    queues: Box<Queues>,
    /// Whether any ray may be in a tree with motion steps.
    is_moving: bool,
}

impl<V: Lanes> Default for Stream<V> {
    fn default() -> Self {
        Self {
            bench: bytemuck::zeroed_box(),
            slots: bytemuck::zeroed_box(),
            stacks: Stacks::default(),
            stack_sizes: [0; 2],
            queues: Box::default(),
            is_moving: false,
        }
    }
}

impl<V: Lanes> Stream<V> {
    #[inline(always)]
    fn can_hold(&self, world: &World) -> bool {
        world.structure_stack_size <= self.stack_sizes[0]
            && world.tree.stack_size() <= self.stack_sizes[1]
    }

    /// Makes the stacks deep enough for a world.
    #[inline(always)]
    pub fn prepare(&mut self, batch: &mut Batch, world: &World) {
        if !self.can_hold(world) {
            self.finish(batch);
            let [inner, outer] = &mut self.stack_sizes;
            (*inner, *outer) =
                (world.structure_stack_size.max(*inner), world.tree.stack_size().max(*outer));
            self.stacks = Stacks::new(*inner + *outer);
            self.queues.free.truncate(0);
            (0..self.stacks.slots as u32)
                .rev()
                .for_each(|slot| self.queues.free.push([slot * ticket::SLOT_UNIT]));
        }
    }

    /// Starts rays in a world that the stream is prepared for, after tracing others for as long as
    /// it takes to make room.
    #[inline(always)]
    pub fn admit<W: Lanes>(
        &mut self,
        batch: &mut Batch,
        world: &World,
        rays: &Rays<W>,
        mut lanes: Mask,
    ) {
        self.run_until_free(batch, WIDTH);
        let (mut rays, mut cursor) = (*rays, Cursor::new(world));
        let (mut tree, mut space) = (&world.tree, ticket::WORLD);
        if let Some(only) = world.only_entrance() {
            let Some(inner) = tree_behind(&batch.scene, only, self.stack_sizes[0]) else { return };
            cursor.enter(only, inner);
            let placement = &batch.scene.placements[only.placement as usize];
            (lanes, tree, space) = (placement::seeing(placement, &rays, lanes), inner, 0);
            if world.has_transforms {
                rays = placement::enter(&only.object_from_world, &rays);
            }
        }

        let rows = Transposed::new(&rays);
        self.is_moving |= world.is_moving;
        for lane in lanes_of(lanes) {
            let ticket = self.stacks.emptied(self.queues.free.pop_many(1)[0]) | space;
            self.slots.fill(ticket, &rows, lane, &cursor);
            if world.is_moving {
                self.start_in_time(batch, ticket, tree);
            } else {
                self.queues.at_nodes.push([ticket, 0]);
            }
        }
    }

    /// Takes over rays that are under way, given in object space and in world space.
    #[inline(always)]
    pub fn adopt<W: Lanes>(
        &mut self,
        batch: &mut Batch,
        rays: &[Rays<W>; 2],
        lanes: Mask,
        cursor: &Cursor,
        stack: &[Entry],
        len: usize,
    ) {
        self.run_until_free(batch, WIDTH);
        let (inside, outside) = (Transposed::new(&rays[0]), Transposed::new(&rays[1]));
        let tickets = self.queues.free.pop_many(lanes.count_ones() as usize);
        for (&ticket, lane) in tickets.iter().zip(lanes_of(lanes)) {
            let ticket = self.stacks.fill(ticket, stack, len);
            self.slots.fill(ticket, &inside, lane, cursor);
            self.slots.fill(ticket | ticket::WORLD, &outside, lane, cursor);
            self.queues.stepped.push([ticket]);
        }
    }

    pub fn finish(&mut self, batch: &mut Batch) {
        self.run_until_free(batch, SLOTS);
        self.is_moving = false;
    }

    /// Runs until the judge has been called, or until no ray is left.
    pub fn run_until_judged(&mut self, batch: &mut Batch) {
        while self.queues.free.len() < self.stacks.slots && !self.round(batch) {}
    }

    #[inline(always)]
    fn run_until_free(&mut self, batch: &mut Batch, wanted: usize) {
        while self.queues.free.len() < wanted.min(self.stacks.slots) {
            self.round(batch);
        }
    }

    /// Tells whether it was the judge's turn.
    #[inline(never)]
    fn round(&mut self, batch: &mut Batch) -> bool {
        // A step costs the same for one ray as for a vector. So rays wait for their vector to fill
        // up, unless no queue has a full one.
        let Queues { at_nodes, at_triangles, at_hits, at_placements, parked, .. } = &*self.queues;
        let waiting = [at_nodes.len(), at_triangles.len(), at_hits.len(), at_placements.len()];
        let longest = waiting.into_iter().fold(0, usize::max);
        // Programs cost far more than steps, so the judge waits until few other rays can move.
        let is_judging = 4 * waiting.iter().sum::<usize>() < parked.len();
        if is_judging {
            outlined!(V, self.judge(batch));
        } else {
            let unit = if longest < WIDTH { 1 } else { V::LANES };
            let ready = |queue: &Queue<2>| queue.len() & !(unit - 1);
            let nodes = ready(&self.queues.at_nodes);
            if nodes != 0 && self.is_moving {
                outlined!(V, self.visit_nodes::<2>(nodes));
            } else if nodes != 0 {
                outlined!(V, self.visit_nodes::<1>(nodes));
            }
            outlined!(V, self.visit_forks());
            if let triangles @ 1.. = ready(&self.queues.at_triangles) {
                outlined!(V, self.sift_triangles(triangles));
            }
            if let hits @ 1.. = ready(&self.queues.at_hits) {
                outlined!(V, self.visit_hits(batch, hits));
            }
            if let placements @ 1.. = ready(&self.queues.at_placements) {
                outlined!(V, self.visit_placements(batch, placements));
            }
        }
        outlined!(V, self.pop());
        outlined!(V, self.route(batch));
        is_judging
    }
}
