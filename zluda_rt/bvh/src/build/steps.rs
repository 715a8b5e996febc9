//! The boxes of a tree's nodes at each motion step. A ray meets a blend of those of two steps,
//! which for small, fast primitives is far tighter than a box around their whole way.

use shaders::abi::Schedule;

use super::{Source, Tree, fit_levels};
use crate::aabb::Aabb;
use crate::memory::{self, OutOfMemory};
use crate::node::Node;
use crate::primitive::Primitive;

/// A tree has boxes for each step only if that makes at most this many for each that it was given.
const GROWTH: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps {
    pub schedule: Schedule,
    /// The tree's nodes for each step in turn.
    pub nodes: Vec<Node>,
    pub bounds: Vec<Aabb>,
}

/// Whether steps with the same number are reached at the same time.
pub(crate) fn are_in_step(a: Schedule, b: Schedule) -> bool {
    (a.begin, a.end, a.segments) == (b.begin, b.end, b.segments)
}

/// The schedule that most moving primitives have, if one has a majority. `groups` gives counts of
/// primitives with their schedules.
pub(crate) fn common_schedule(
    groups: impl Iterator<Item = (usize, Schedule)> + Clone,
) -> Option<Schedule> {
    let steps = |schedule: Schedule| schedule.segments as usize + 1;
    let (mut leader, mut lead) = (None, 0);
    for (count, schedule) in groups.clone().filter(|(_, schedule)| schedule.segments > 0) {
        if leader.is_some_and(|leader| are_in_step(leader, schedule)) {
            lead += count;
        } else if count > lead {
            (leader, lead) = (Some(schedule), count - lead);
        } else {
            lead -= count;
        }
    }
    let total: usize = groups.clone().map(|(count, _)| count).sum();
    let given: usize = groups.map(|(count, schedule)| count * steps(schedule)).sum();
    leader.filter(|&leader| total.saturating_mul(steps(leader)) <= GROWTH * given)
}

/// The box of a primitive, which is something, at a step.
pub(super) fn bounds_at(
    source: &impl Source,
    primitive: &Primitive,
    schedule: Schedule,
    step: u32,
) -> Aabb {
    let own = source.bounds_at(primitive.part, primitive.index, schedule, step);
    own.filter(|bounds| !bounds.is_empty()).map_or_else(|| primitive.bounds(), Aabb::limited)
}

impl Steps {
    pub(super) fn new(
        tree: &Tree,
        source: &impl Source,
        schedule: Schedule,
    ) -> Result<Self, OutOfMemory> {
        let nodes = memory::zeroed(tree.nodes.len() * (schedule.segments as usize + 1));
        let mut nodes = nodes.ok_or(OutOfMemory { primitives: tree.primitives.len() })?;
        let bounds = nodes.chunks_mut(tree.nodes.len()).zip(0..).map(|(nodes, step)| {
            nodes.copy_from_slice(&tree.nodes);
            let bounds = |primitive: &_| bounds_at(source, primitive, schedule, step);
            fit_levels(nodes, &tree.levels, &tree.primitives, bounds, |_, _, _| {})
        });
        Ok(Self { schedule, bounds: bounds.collect(), nodes })
    }

    /// The step before a time, and how far the time is towards the next. This rounds just as
    /// `moment_of` in `shaders/device/motion.h` does.
    #[inline(always)]
    pub fn moment(&self, time: f32) -> (usize, f32) {
        let Schedule { begin, end, segments, .. } = self.schedule;
        let progress = (time - begin) / (end - begin);
        let position = if progress > 0.0 { progress.min(1.0) } else { 0.0 } * segments as f32;
        let step = (position as u32).min(segments - 1);
        (step as usize, position - step as f32)
    }
}
