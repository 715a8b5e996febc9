//! The hierarchy over the geometry of one group.

use glam::Vec3;
use shaders::abi::Schedule;

use crate::aabb::Aabb;
use crate::build::{Source, Tree, are_in_step, common_schedule};
use crate::memory::OutOfMemory;
use crate::primitive::Primitive;

/// The primitives of one child of a group.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A triangle with no area, or with a corner that is not finite, is left out.
    Triangles { count: u32, corners: &'a (dyn Fn(u32) -> [Vec3; 3] + Sync) },
    /// The least and the greatest corner of each custom primitive. A box may be flat or infinite;
    /// one that is inverted or has a NaN is left out.
    Boxes(&'a [[f32; 6]]),
    /// Such a box for each primitive, and within that for each step of the schedule.
    MovingBoxes { schedule: Schedule, boxes: &'a [[f32; 6]] },
}

impl Part<'_> {
    fn count(&self) -> usize {
        match self {
            Part::Triangles { count, .. } => *count as usize,
            Part::Boxes(boxes) => boxes.len(),
            Part::MovingBoxes { schedule, boxes } => boxes.len() / (schedule.segments as usize + 1),
        }
    }
}

/// A hierarchy over triangles and custom primitives.
#[derive(Clone, Debug, PartialEq)]
pub struct Bvh {
    pub(crate) tree: Tree,
}

impl Bvh {
    /// Runs on the current rayon pool. The result is the same for any number of threads.
    pub fn build(parts: &[Part]) -> Result<Self, OutOfMemory> {
        Ok(Self { tree: Tree::build(&parts)? })
    }

    /// Follows primitives that have moved, keeping the shape of the tree if it has a place for
    /// them all. The parts must have the counts that they had.
    pub fn refit(&mut self, parts: &[Part]) -> Result<(), OutOfMemory> {
        if !self.tree.refit(&parts)? {
            *self = Self::build(parts)?;
        }
        Ok(())
    }

    /// Holds all primitives, at all times.
    pub fn bounds(&self) -> Aabb {
        self.tree.bounds
    }

    /// A few boxes that together do the same. Rotated, they fit more closely.
    pub fn pieces(&self) -> &[Aabb] {
        &self.tree.pieces
    }

    /// The bytes of the nodes and primitives.
    pub fn size_in_bytes(&self) -> usize {
        let steps = self.tree.steps.as_ref().map_or(0, |steps| size_of_val(&*steps.nodes));
        steps + size_of_val(&*self.tree.nodes) + size_of_val(&*self.tree.primitives)
    }
}

impl Source for &[Part<'_>] {
    const LINK_BITS: u32 = 0;

    fn counts(&self) -> impl Iterator<Item = usize> {
        self.iter().map(Part::count)
    }

    fn has_triangles(&self) -> bool {
        self.iter().any(|part| matches!(part, Part::Triangles { .. }))
    }

    #[inline]
    fn primitive(&self, part: u32, index: u32) -> Primitive {
        match self.get(part as usize) {
            Some(Part::Triangles { count, corners }) if index < *count => {
                Primitive::triangle(part, index, corners(index))
            }
            Some(Part::Boxes(boxes)) if (index as usize) < boxes.len() => {
                Primitive::aabb(part, index, boxes[index as usize].into())
            }
            Some(&Part::MovingBoxes { schedule, boxes }) => {
                let steps = boxes.chunks(schedule.segments as usize + 1).nth(index as usize);
                let steps = steps.into_iter().flatten().map(|&step| Aabb::from(step));
                let swept = steps.filter(|step| !step.is_empty()).fold(Aabb::EMPTY, Aabb::union);
                Primitive::aabb(part, index, swept)
            }
            _ => Primitive::aabb(part, index, Aabb::EMPTY),
        }
    }

    fn schedule(&self) -> Option<Schedule> {
        common_schedule(self.iter().map(|part| match part {
            &Part::MovingBoxes { schedule, .. } => (part.count(), schedule),
            _ => (part.count(), Schedule::default()),
        }))
    }

    fn bounds_at(&self, part: u32, index: u32, common: Schedule, step: u32) -> Option<Aabb> {
        match self[part as usize] {
            Part::MovingBoxes { schedule, boxes } if are_in_step(schedule, common) => Some(
                boxes[index as usize * (schedule.segments as usize + 1) + step as usize].into(),
            ),
            _ => None,
        }
    }
}
