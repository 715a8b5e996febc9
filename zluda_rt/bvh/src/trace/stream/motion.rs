//! How rays start in trees that have motion steps, and below moving transforms.

use super::slots::Transposed;
use super::tickets::ticket;
use super::{Batch, Cursor, Rays, Stream, placement, tree_behind};
use crate::build::Tree;
use crate::lanes::{Lanes, Mask, WIDTH, lanes_of};
use crate::memory::prefetch;
use crate::node::link;

impl<V: Lanes> Stream<V> {
    /// Queues a ray that has entered a tree, at the root of the motion step before its time.
    #[inline(always)]
    pub(super) fn start_in_time(&mut self, batch: &Batch, ticket: u32, tree: &Tree) {
        if let ([only], 0) = (&tree.primitives[..], ticket & ticket::WORLD)
            && !only.has_partner()
        {
            // The node above a lone primitive, such as a moving transform, decides nothing.
            prefetch((&raw const *only).addr());
            return self.queues.at_hits.push([ticket, 0]);
        }
        let (nodes, to_next, fraction) = match &tree.steps {
            None => (&tree.nodes[..], 0, 0.0),
            Some(steps) => {
                let (step, fraction) = steps.moment(batch.time(self.slots.trace(ticket)));
                (
                    &steps.nodes[step * tree.nodes.len()..],
                    tree.nodes.len() as u32 * link::NEXT,
                    fraction,
                )
            }
        };
        self.slots.set_step(ticket, nodes.as_ptr().expose_provenance(), to_next, fraction);
        self.queues.at_nodes.push([ticket, 0]);
    }

    /// Starts rays whose roots mostly differ, as those below moving transforms do. Gives the lanes
    /// that it has left, because their worlds call for another start.
    #[inline(always)]
    pub fn admit_each<W: Lanes>(
        &mut self,
        batch: &mut Batch,
        roots: W,
        rays: &Rays<W>,
        lanes: Mask,
    ) -> Mask {
        self.run_until_free(batch, WIDTH);
        let (roots, masks) = (roots.to_bits(), rays.mask.to_bits());
        let (rows, mut left) = (Transposed::new(rays), 0);
        for lane in lanes_of(lanes) {
            let world = &batch.scene.roots[roots[lane] as usize];
            if world.is_moving
                || world.list.is_some()
                || world.tree.nodes.is_empty()
                || !self.can_hold(world)
            {
                left |= 1 << lane;
                continue;
            }
            let (mut cursor, mut space) = (Cursor::new(world), ticket::WORLD);
            if let Some(only) = world.only_entrance().filter(|_| !world.has_transforms) {
                let tree = tree_behind(&batch.scene, only, self.stack_sizes[0]);
                let Some(tree) =
                    tree.filter(|_| placement::admits(&batch.scene, only, masks[lane]))
                else {
                    continue;
                };
                cursor.enter(only, tree);
                space = 0;
            }
            let ticket = self.stacks.emptied(self.queues.free.pop_many(1)[0]) | space;
            self.slots.fill(ticket, &rows, lane, &cursor);
            self.queues.at_nodes.push([ticket, 0]);
        }
        left
    }
}
