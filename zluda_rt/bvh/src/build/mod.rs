//! Builds a tree over primitives, and fits it to them again when they move.
//!
//! The primitives are split in two, again and again, until each cluster fits in one node. The
//! binary tree over the clusters is collapsed into wide nodes, and their boxes are filled in.
//! Work is divided by size alone, so the result does not depend on the number of threads.

mod collapse;
mod partition;
mod read;
mod split;
mod steps;
mod upkeep;

use std::ops::Range;

use rayon::prelude::*;
use shaders::abi::Schedule;

pub(crate) use self::read::read;
use self::read::read_again;
pub(crate) use self::steps::{Steps, are_in_step, common_schedule};
pub(crate) use self::upkeep::Upkeep;
use crate::aabb::Aabb;
use crate::memory::OutOfMemory;
use crate::node::{FANOUT, Node, link};
use crate::primitive::{Primitive, kind};

/// The primitives that are worth a task of their own.
pub(crate) const TASK: usize = 4096;

/// The level of the nodes whose boxes are the pieces of a tree.
const PIECE_DEPTH: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tree {
    /// Level by level, from the root. There are none if there are no primitives.
    pub nodes: Vec<Node>,
    pub primitives: Vec<Primitive>,
    pub bounds: Aabb,
    /// A few boxes that together hold everything. Rotated, they fit more closely than `bounds`.
    pub pieces: Vec<Aabb>,
    /// The length of a typical node that holds primitives.
    pub grain: f32,
    /// If things move. The other boxes hold them at all times.
    pub steps: Option<Box<Steps>>,
    levels: Vec<Range<usize>>,
    /// The part and index of each primitive that was nothing when the tree was built.
    left_out: Vec<(u32, u32)>,
    /// How many primitives the source had.
    count: usize,
}

/// Where the primitives of a tree come from.
pub(crate) trait Source: Sync {
    /// The bits that all links of the tree have.
    const LINK_BITS: u32;

    /// The number of primitives in each part.
    fn counts(&self) -> impl Iterator<Item = usize>;

    fn has_triangles(&self) -> bool;

    /// Gives nothing for a part or an index that does not exist.
    fn primitive(&self, part: u32, index: u32) -> Primitive;

    /// The schedule that the nodes should follow.
    fn schedule(&self) -> Option<Schedule>;

    /// The box of a primitive at one step, if it moves by this schedule.
    fn bounds_at(&self, part: u32, index: u32, schedule: Schedule, step: u32) -> Option<Aabb>;
}

impl Tree {
    pub fn build<S: Source>(source: &S) -> Result<Self, OutOfMemory> {
        let mut primitives = read(source)?;
        let out_of_memory = OutOfMemory { primitives: primitives.len() };
        let left_out = primitives
            .extract_if(.., |primitive| primitive.is_nothing())
            .map(|primitive| (primitive.part, primitive.index))
            .collect();
        let mut tree =
            Self { primitives, left_out, count: source.counts().sum(), ..Self::default() };
        if !tree.primitives.is_empty() {
            let schedule = source.schedule();
            if let Some(schedule) = schedule {
                // Neighbours at one time are likely to be so at others.
                tree.primitives.par_iter_mut().with_min_len(TASK).for_each(|old| {
                    if old.kind() == kind::BOX {
                        let middle = steps::bounds_at(source, old, schedule, schedule.segments / 2);
                        *old = Primitive::aabb(old.part, old.index, middle);
                    }
                });
            }
            let binary = split::subdivide(&mut tree.primitives);
            let direct = if source.has_triangles() { 0 } else { link::DIRECT };
            let link_bits = [S::LINK_BITS, S::LINK_BITS | link::PRIMITIVE | direct];
            (tree.nodes, tree.levels) = binary.widen(link_bits).ok_or(out_of_memory)?;
            if schedule.is_some() {
                read_again(source, &mut tree.primitives);
            }
            tree.fit_nodes(source)?;
        }
        Ok(tree)
    }

    /// Tells whether the tree had a place for every primitive. If not, it must be built again.
    pub fn refit(&mut self, source: &impl Source) -> Result<bool, OutOfMemory> {
        let is_back = |&(part, index): &(u32, u32)| !source.primitive(part, index).is_nothing();
        if source.counts().sum::<usize>() != self.count
            || self.left_out.par_iter().with_min_len(TASK).any(is_back)
            || !read_again(source, &mut self.primitives)
        {
            return Ok(false);
        }
        self.fit_nodes(source).map(|()| true)
    }

    /// The most links that a ray can have waiting while it is in this tree.
    pub fn stack_size(&self) -> usize {
        self.levels.len() * FANOUT
    }

    fn fit_nodes(&mut self, source: &impl Source) -> Result<(), OutOfMemory> {
        self.pieces.clear();
        let note_pieces = |depth, nodes: &[Node], boxes: &[Aabb]| {
            if depth <= PIECE_DEPTH {
                let nodes = nodes.iter().zip(boxes);
                let ends =
                    nodes.filter(|(node, _)| depth == PIECE_DEPTH || node.holds_primitives());
                self.pieces
                    .extend(ends.map(|(_, bounds)| *bounds).filter(|bounds| !bounds.is_empty()));
            }
        };
        self.bounds = fit_levels(
            &mut self.nodes,
            &self.levels,
            &self.primitives,
            Primitive::bounds,
            note_pieces,
        );
        self.grain = typical(&self.nodes, |node| node.holds_primitives().then(|| node.length()));
        self.steps = None;
        if let Some(schedule) = source.schedule().filter(|_| !self.nodes.is_empty()) {
            self.steps = Some(Steps::new(self, source, schedule)?.into());
        }
        Ok(())
    }
}

/// Fills in the boxes of nodes, and gives that of the root. `after_level` gets each depth, with its
/// nodes and their boxes.
fn fit_levels(
    nodes: &mut [Node],
    levels: &[Range<usize>],
    primitives: &[Primitive],
    bounds_of: impl Fn(&Primitive) -> Aabb + Sync,
    mut after_level: impl FnMut(usize, &[Node], &[Aabb]),
) -> Aabb {
    let mut below: Vec<Aabb> = Vec::new();
    for (depth, level) in levels.iter().enumerate().rev() {
        let fit = |node: &mut Node| {
            let of_node = |child: usize| below[child - level.end];
            node.enclose(&boxes_of_children(node, primitives, &bounds_of, of_node))
        };
        let nodes = &mut nodes[level.clone()];
        below = nodes.par_iter_mut().with_min_len(TASK / FANOUT).map(fit).collect();
        after_level(depth, nodes, &below);
    }
    below.first().copied().unwrap_or_default()
}

#[inline(always)]
fn boxes_of_children(
    node: &Node,
    primitives: &[Primitive],
    of_primitive: impl Fn(&Primitive) -> Aabb,
    of_node: impl Fn(usize) -> Aabb,
) -> [Aabb; FANOUT] {
    let (children, mut boxes) = (node.children(), [Aabb::EMPTY; FANOUT]);
    if node.holds_primitives() {
        for (bounds, primitive) in boxes.iter_mut().zip(&primitives[children]) {
            if !primitive.is_nothing() {
                *bounds = of_primitive(primitive);
            }
        }
    } else {
        for (bounds, child) in boxes.iter_mut().zip(children) {
            *bounds = of_node(child);
        }
    }
    boxes
}

/// The median of some measure over a sample of the items, or 0 if none has it.
pub(crate) fn typical<T>(items: &[T], measure: impl Fn(&T) -> Option<f32>) -> f32 {
    let mut sample: Vec<f32> =
        items.iter().step_by(items.len() / 64 + 1).filter_map(measure).collect();
    sample.sort_unstable_by(f32::total_cmp);
    sample.get(sample.len() / 2).copied().unwrap_or(0.0)
}
