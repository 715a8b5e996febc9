//! Traces up to 16 rays that run close together as one beam, with one stack.
//!
//! Nodes are tested against the beam's hull, and only primitives against its rays. Beams take turns,
//! so that one's step overlaps another's wait. Where a beam grows wide for the geometry around it,
//! its rays go on in the stream from where they are.

mod beam;
mod hull;

use self::beam::Beam;
use super::batch::Batch;
use super::cursor::END;
use super::rays::Rays;
use super::stream::Stream;
use crate::lanes::{Mask, Wide, members, outlined};
use crate::node::link;
use crate::world::World;

/// A bit for each beam.
type Set = u64;
const BEAMS: usize = Set::BITS as usize;

/// So many beams hide each other's waits, and still fit in the cache. The others are for those that
/// are parked, since the judge is at its best with many candidates.
const MOST_STEPPING: u32 = 16;

/// Fewer rays than this are not worth a beam.
const FEWEST_RAYS: u32 = 8;

/// How much directions may differ, relative to their length. It can be generous, because a beam that
/// has grown wide is disbanded; shadow rays to a large light have done most of their work by then.
const WIDEST_TURN: f32 = 0.3;

pub(super) struct Beams<V> {
    beams: Box<[Beam<V>; BEAMS]>,
    /// A beam that is in none of these sets is free. One that has stepped has no target yet.
    stepped: Set,
    parked: Set,
}

impl<V: Wide> Default for Beams<V> {
    fn default() -> Self {
        Self { beams: bytemuck::zeroed_box(), stepped: 0, parked: 0 }
    }
}

/// The rays of `lanes` that should form a beam: those like the one in the middle, if enough are.
#[inline(always)]
pub(super) fn coherent<V: Wide>(world: &World, rays: &Rays<V>, lanes: Mask) -> Mask {
    const MIDDLE: usize = 6;
    let (mut length, mut turn, mut shift) = (V::zeroed(), V::zeroed(), V::zeroed());
    for (&origin, &direction) in rays.origin.iter().zip(&rays.direction) {
        length = length + direction.abs();
        turn = turn + (direction - direction.broadcast(MIDDLE)).abs();
        shift = shift + (origin - origin.broadcast(MIDDLE)).abs();
    }
    let alike = lanes
        & turn.lt(length * V::splat(WIDEST_TURN))
        & shift.le(V::splat(world.grain))
        & V::zeroed().le(rays.t_min)
        & rays.mask.eq_int(rays.mask.broadcast(MIDDLE));
    if alike.count_ones() >= FEWEST_RAYS { alike } else { 0 }
}

impl<V: Wide> Beams<V> {
    fn busy(&self) -> Set {
        self.stepped | self.parked
    }

    /// The rays must be [`coherent`], and the stream must be prepared for the world.
    #[inline(always)]
    pub fn admit(
        &mut self,
        batch: &mut Batch,
        stream: &mut Stream<V::Register>,
        world: &World,
        rays: &Rays<V>,
        lanes: Mask,
    ) {
        self.step_until(batch, stream, MOST_STEPPING - 1);
        while self.busy() == Set::MAX {
            outlined!(V, self.judge(batch));
            self.step_until(batch, stream, MOST_STEPPING - 1);
        }
        let index = self.busy().trailing_ones() as usize;
        self.beams[index].start(batch, world, rays, lanes);
        self.stepped |= 1 << index;
    }

    /// The last beams have few candidates, so they share the judge with the stream.
    pub fn finish(&mut self, batch: &mut Batch, stream: &mut Stream<V::Register>) {
        while self.busy() != 0 {
            self.step_until(batch, stream, 0);
            if self.parked != 0 {
                stream.run_until_judged(batch);
                outlined!(V, self.judge(batch));
            }
        }
    }

    #[inline(never)]
    fn step_until(&mut self, batch: &mut Batch, stream: &mut Stream<V::Register>, stepping: u32) {
        outlined!(
            V,
            while self.stepped.count_ones() > stepping {
                self.step(batch, stream);
            }
        );
    }

    /// Takes one step for each beam that can.
    #[inline(always)]
    fn step(&mut self, batch: &mut Batch, stream: &mut Stream<V::Register>) {
        let (mut at_leaves, mut in_world, mut done): (Set, Set, Set) = (0, 0, 0);
        for index in members(self.stepped) {
            let next = self.beams[index].advance();
            at_leaves |= Set::from(next & link::PRIMITIVE != 0) << index;
            in_world |= Set::from(next & link::WORLD != 0) << index;
            done |= Set::from(next == END) << index;
        }
        self.stepped &= !done;
        for index in members(done) {
            self.beams[index].save(batch);
        }

        // Short loops, so that the processor overlaps the work of several beams.
        let mut wide: Set = 0;
        for index in members(self.stepped & !at_leaves) {
            wide |= Set::from(!self.beams[index].meet_children()) << index;
        }
        self.stepped &= !wide;
        for index in members(self.stepped & !at_leaves) {
            self.beams[index].push_children();
        }
        for index in members(wide) {
            self.disband(index, batch, stream);
        }
        for index in members(at_leaves & in_world) {
            self.beams[index].visit_placement(batch);
        }

        let (mut hit, mut intricate): (Set, Set) = (0, 0);
        for index in members(at_leaves & !in_world) {
            match self.beams[index].meet_plainly(batch) {
                Some(lanes) => hit |= Set::from(lanes != 0) << index,
                None => intricate |= 1 << index,
            }
        }
        for index in members(hit) {
            self.beams[index].settle();
        }
        for index in members(intricate) {
            if self.beams[index].meet_thoroughly(batch) != 0 {
                self.stepped &= !(1 << index);
                self.parked |= 1 << index;
            }
        }
    }

    #[inline(never)]
    fn disband(&mut self, index: usize, batch: &mut Batch, stream: &mut Stream<V::Register>) {
        outlined!(V, self.beams[index].disband(batch, stream));
    }

    #[inline(always)]
    fn judge(&mut self, batch: &mut Batch) {
        batch.judge();
        for index in members(self.parked) {
            let beam = &mut self.beams[index];
            let (t_max, stopped) = batch.verdicts(&beam.traces().to_bits());
            beam.shorten(t_max, stopped);
        }
        self.stepped |= std::mem::take(&mut self.parked);
    }
}
