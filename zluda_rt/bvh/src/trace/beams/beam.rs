//! One beam: its rays, its stack, and the steps that it takes.

use bytemuck::Zeroable;

use super::hull::Hull;
use crate::lanes::{Mask, WIDTH, Wide};
use crate::memory::prefetch;
use crate::node::{FANOUT, Node, link};
use crate::primitive::{Primitive, kind};
use crate::trace::batch::Batch;
use crate::trace::boxes::{Entry, KEY_TAG, SPARE_ENTRIES, cull, key};
use crate::trace::cursor::{Cursor, END, follow, tree_behind};
use crate::trace::leaf::{self, Leaves};
use crate::trace::placement;
use crate::trace::rays::{Fates, Rays};
use crate::trace::stream::Stream;
use crate::trace::triangle::{Crossings, Shear};
use crate::world::{Entrance, World};

const STACK: usize = 64;

/// After this many nodes a beam has cost about what its rays would have on their own.
const MOST_NODES: u32 = 100;

/// The end of a ray that has ended, which lies before every box and triangle.
const ENDED: f32 = -1.0;

const OBJECT: usize = 0;
const WORLD: usize = 1;

#[derive(Zeroable)]
pub(super) struct Beam<V> {
    /// In the current placement, and in the world. Only the first have the current ends.
    rays: [Rays<V>; 2],
    hulls: [Hull<V>; 2],
    shear: Shear<V>,
    /// The closest hits of the `unsaved` lanes, which their traces do not have yet. They are kept
    /// without their corners.
    closest: (Leaves<V>, Crossings<V>),
    unsaved: Mask,
    /// The rays that have not ended, and the greatest `t_max` among them.
    lanes: Mask,
    farthest: f32,
    /// What the triangles of this instance do to the rays.
    fates: (u32, Fates),
    /// The rays that the last triangle has ended.
    ended: Mask,
    /// Whether each ray crosses at most one of the target and its partner, and which do the latter.
    partners: (bool, Mask),
    cursor: Cursor,
    /// The stack size that the world's structures may have.
    structure_stack_size: usize,
    /// The address of what is being visited.
    target: usize,
    /// Where the beam enters each child of the node that is being visited.
    starts: V,
    nodes_visited: u32,
    /// The stack, from its `END` up. The link that is being visited lies just above it.
    stack: [Entry; STACK],
    len: usize,
}

impl<V: Wide> Beam<V> {
    #[inline(always)]
    pub fn start(&mut self, batch: &Batch, world: &World, rays: &Rays<V>, lanes: Mask) {
        self.rays[WORLD] = *rays;
        (self.cursor, self.structure_stack_size) = (Cursor::new(world), world.structure_stack_size);
        (self.stack[0], self.stack[1], self.len) = ([END, 0], [0; 2], 1);
        (self.lanes, self.nodes_visited, self.fates.0) = (lanes, 0, u32::MAX);
        self.rays[OBJECT].t_max = V::select(lanes, rays.t_max, V::splat(ENDED));
        self.farthest = self.rays[OBJECT].t_max.greatest();
        match world.only_entrance() {
            Some(only) => self.enter(batch, only),
            None => {
                self.hulls[WORLD] = Hull::new(rays, lanes, world.grain);
                self.push(link::WORLD);
            }
        }
    }

    pub fn traces(&self) -> V {
        self.rays[WORLD].trace
    }

    /// Pops the next link, and makes it the target.
    #[inline(always)]
    pub fn advance(&mut self) -> u32 {
        self.len -= 1;
        let next = self.link();
        self.target = self.cursor.address(next);
        prefetch(self.target);
        next
    }

    /// The link that is being visited.
    #[inline(always)]
    fn link(&self) -> u32 {
        self.stack[self.len % STACK][0]
    }

    #[inline(always)]
    fn space(&self) -> usize {
        usize::from(self.link() & link::WORLD != 0)
    }

    /// Puts a link in the place of the one that was visited, and so gives it the same key.
    #[inline(always)]
    fn push(&mut self, link: u32) {
        self.stack[self.len][0] = link;
        self.len += 1;
    }

    #[inline(always)]
    pub fn visit_placement(&mut self, batch: &Batch) {
        // SAFETY: The beam is at a primitive of a world, whose stead its entrance takes.
        self.enter(batch, unsafe { follow(self.target) });
    }

    #[inline(always)]
    fn enter(&mut self, batch: &Batch, entrance: &Entrance) {
        let ray_mask = self.rays[WORLD].mask.lane(self.lanes.trailing_zeros() as usize);
        if placement::admits(&batch.scene, entrance, ray_mask)
            && let Some(tree) = tree_behind(&batch.scene, entrance, self.structure_stack_size)
        {
            self.cursor.enter(entrance, tree);
            let inside = placement::enter(&entrance.object_from_world, &self.rays[WORLD]);
            self.hulls[OBJECT] = Hull::new(&inside, self.lanes, tree.grain);
            self.shear = Shear::new(&inside);
            self.rays[OBJECT] = Rays { t_max: self.rays[OBJECT].t_max, ..inside };
            self.push(0);
        }
    }

    #[inline(always)]
    fn node<'a>(&self) -> &'a Node {
        // SAFETY: Only the two halves of a visit to a node ask for it.
        unsafe { follow(self.target) }
    }

    /// The first half of a visit to a node. Fails if the beam should be disbanded.
    #[inline(always)]
    pub fn meet_children(&mut self) -> bool {
        let (hull, node) = (&self.hulls[self.space()], self.node());
        self.starts = hull.meet(node, self.farthest);
        self.nodes_visited += 1;
        let start = f32::from_bits(self.stack[self.len % STACK][1]);
        !hull.dwarfs(node, start)
            & (self.nodes_visited <= MOST_NODES)
            & (self.len <= STACK - FANOUT - SPARE_ENTRIES)
    }

    #[inline(always)]
    pub fn push_children(&mut self) {
        let node = self.node();
        let children = Mask::from(node.axes[1].children) & !self.starts.lt_int(V::zeroed());
        let tags = V::lane_numbers().shift_bits_left(V::splat_bits(link::NEXT.ilog2()));
        let keys = V::select(children, key(self.starts, tags), V::splat(-0.0)).sort_low_half();
        let links = (keys & V::splat_bits(KEY_TAG)).add_int(V::splat_bits(node.first));
        links.interleave(keys).store(self.stack[self.len..].as_flattened_mut());
        self.len += children.count_ones() as usize;
    }

    #[inline(always)]
    fn primitive<'a>(&self) -> &'a Primitive {
        // SAFETY: Only the two ways to visit a primitive ask for it.
        unsafe { follow(self.target) }
    }

    #[inline(always)]
    fn leaves(&self, words: &[V; WIDTH], partners: Mask) -> Leaves<V> {
        let Cursor { placement, first_instance, .. } = self.cursor;
        Leaves::new(words, partners, V::splat_bits(placement), V::splat_bits(first_instance))
    }

    /// Meets a triangle and its partner with no branch on the result, and gives the rays that have
    /// hit. Fails for a box, a candidate, a tie, or anything else out of the ordinary.
    #[inline(always)]
    pub fn meet_plainly(&mut self, batch: &Batch) -> Option<Mask> {
        let (primitive, rays) = (self.primitive(), &self.rays[OBJECT]);
        self.partners = (false, 0);
        if primitive.kind() != kind::TRIANGLE || self.link() & link::DIRECT != 0 {
            return None;
        }
        let words = primitive.splat();
        let has_partner = if primitive.has_partner() { Mask::MAX } else { 0 };
        let instance = self.cursor.first_instance + primitive.part;
        if self.fates.0 != instance {
            self.fates = (instance, rays.fates(leaf::ray_types(batch, V::splat_bits(instance))));
        }
        let (crossings, partners, unsure) = self.shear.cross_pair(&words, has_partner);
        let lanes = crossings.reached_by(rays);
        if self.lanes & (unsure | lanes & (self.fates.1.judged | rays.t_max.le(crossings.t))) != 0 {
            self.partners = (self.lanes & unsure == 0, partners);
            return None;
        }
        let leaves = self.leaves(&words, partners);
        self.closest.0.update(lanes, &leaves);
        self.closest.1.update(lanes, &crossings);
        self.rays[OBJECT].t_max = V::select(lanes, crossings.t, rays.t_max);
        self.unsaved |= lanes;
        self.ended = lanes & self.fates.1.ended;
        Some(lanes)
    }

    /// Follows `meet_plainly`, if a ray has hit.
    #[inline(always)]
    pub fn settle(&mut self) {
        self.shorten(self.rays[OBJECT].t_max, self.ended);
    }

    /// Follows `meet_plainly` if that has failed, and gives the lanes that have a candidate.
    #[inline(always)]
    pub fn meet_thoroughly(&mut self, batch: &mut Batch) -> Mask {
        let (primitive, link) = (self.primitive(), self.link());
        let (are_known, mut partners) = self.partners;
        if !are_known && primitive.has_partner() && link & link::DIRECT == 0 {
            self.push(link | link::DIRECT);
            partners = Mask::MAX;
        }
        self.save(batch);
        let leaves = self.leaves(&primitive.splat(), partners);
        let outcome = leaf::meet(batch, &self.rays[OBJECT], &leaves, self.lanes);
        if outcome.committed != 0 {
            self.shorten(
                V::select(outcome.committed, outcome.t, self.rays[OBJECT].t_max),
                outcome.ended,
            );
        }
        outcome.proposed
    }

    /// Brings the closest hits in the traces up to date.
    #[inline(always)]
    pub fn save(&mut self, batch: &Batch) {
        if self.unsaved != 0 {
            let hits = self.closest.0.hits_at(&self.closest.1);
            batch.commit(self.traces(), &hits, std::mem::take(&mut self.unsaved));
        }
    }

    /// Gives the rays new ends, and drops the links that lie beyond them all.
    #[inline(always)]
    pub fn shorten(&mut self, t_max: V, ended: Mask) {
        self.lanes &= !ended;
        self.rays[OBJECT].t_max = V::select(self.lanes, t_max, V::splat(ENDED));
        let waiting = if self.lanes == 0 { 0 } else { self.len - 1 };
        self.farthest = self.rays[OBJECT].t_max.greatest();
        // SAFETY: `meet_children` leaves entries to spare.
        self.len = 1 + unsafe { cull::<V>(self.stack[1..].as_mut_ptr(), waiting, self.farthest) };
    }

    /// Hands the rays to the stream, with the stack and the link that was to be visited.
    #[inline(always)]
    pub fn disband(&mut self, batch: &mut Batch, stream: &mut Stream<V::Register>) {
        self.save(batch);
        self.rays[WORLD].t_max = self.rays[OBJECT].t_max;
        stream.adopt(batch, &self.rays, self.lanes, &self.cursor, &self.stack[1..], self.len);
    }
}
