//! The hierarchy over the placements of one root.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use shaders::abi::{Placement, Schedule};

use crate::aabb::{Aabb, IDENTITY};
use crate::build::{Source, Tree, Upkeep, are_in_step, common_schedule, typical};
use crate::list::List;
use crate::memory::OutOfMemory;
use crate::node::link;
use crate::primitive::Primitive;
use crate::structure::Bvh;

/// Everything that a ray from one root can meet. The default is empty.
///
/// It must be built or refitted whenever one of its placements or structures changes. Until then
/// rays may miss what they should hit.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// Its primitives are the boxes of placements.
    pub(crate) tree: Tree,
    /// What rays meet in the stead of each primitive.
    pub(crate) entrances: Vec<Entrance>,
    pub(crate) list: Option<List>,
    /// Whether any placement may have a matrix other than the identity.
    pub(crate) has_transforms: bool,
    /// Whether any of its trees has motion steps.
    pub(crate) is_moving: bool,
    /// The length of a typical node that holds primitives, in world space.
    pub(crate) grain: f32,
    /// The largest stack size of its structures.
    pub(crate) structure_stack_size: usize,
    /// Made by the first refit.
    upkeep: Option<Box<Upkeep>>,
}

/// All that most rays need of a placement, in one cache line.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Entrance {
    pub object_from_world: [[f32; 4]; 3],
    pub placement: u32,
    pub first_instance: u32,
    /// One that does not exist, if the placement cannot be entered.
    pub structure: u32,
    /// The last word of `Placement::visible_to`, which has the bit of the default mask.
    pub visible_to_last: u32,
}

impl Entrance {
    /// `placements` are those of the world, and `first` is the number of `placements[0]`.
    fn new(placed: &Primitive, placements: &[Placement], first: u32) -> Self {
        let placement = &placements[placed.index as usize];
        Self {
            object_from_world: placement.object_from_world,
            placement: first + placed.index,
            first_instance: placement.first_instance,
            structure: if placed.is_nothing() { u32::MAX } else { placement.structure },
            visible_to_last: placement.visible_to[7],
        }
    }
}

impl World {
    /// Places the structures named by `placements[range]`.
    pub fn build(
        placements: &[Placement],
        range: Range<u32>,
        structures: &[Option<Bvh>],
    ) -> Result<Self, OutOfMemory> {
        let placed = Placed::new(placements, &range, structures);
        let mut world = Self { tree: Tree::build(&placed)?, ..Self::default() };
        world.survey_all(&placed, range.start);
        Ok(world)
    }

    /// Follows new matrices and structures. It keeps the shape of the tree while that has a place
    /// for every placement, and has not become much looser than it was built.
    pub fn refit(
        &mut self,
        placements: &[Placement],
        range: Range<u32>,
        structures: &[Option<Bvh>],
    ) -> Result<(), OutOfMemory> {
        let placed = Placed::new(placements, &range, structures);
        let upkeep = self.upkeep.get_or_insert_with(|| Upkeep::new(&self.tree).into());
        if self.tree.refit(&placed)? {
            upkeep.measure(&self.tree);
            if !upkeep.is_worn_out() {
                self.survey_all(&placed, range.start);
                return Ok(());
            }
        }
        Self::build(placements, range, structures).map(|new| *self = new)
    }

    /// The same, if the range is as it was and only the `changed` placements in it differ.
    pub fn refit_some(
        &mut self,
        placements: &[Placement],
        range: Range<u32>,
        structures: &[Option<Bvh>],
        changed: &[u32],
    ) -> Result<(), OutOfMemory> {
        /// One placement alone costs about this many times what it does among all.
        const DEARER: usize = 8;
        let each = changed.iter().map(|&index| &placements[index as usize]);
        let mut trees = each.clone().filter_map(|it| tree_of(it.structure, structures));
        let is_moving = self.is_moving || trees.any(|tree| tree.steps.is_some());
        if is_moving || changed.len() > range.len().div_ceil(DEARER) {
            return self.refit(placements, range, structures);
        }
        let placed = Placed::new(placements, &range, structures);
        let upkeep = self.upkeep.get_or_insert_with(|| Upkeep::new(&self.tree).into());
        let indices = changed.iter().map(|index| index - range.start);
        if !upkeep.refit_some(&mut self.tree, &placed, indices.clone()) || upkeep.is_worn_out() {
            return Self::build(placements, range, structures).map(|new| *self = new);
        }
        for position in indices.filter_map(|index| upkeep.position(index)) {
            let primitive = &self.tree.primitives[position];
            self.entrances[position] = Entrance::new(primitive, placed.placements, range.start);
        }
        self.survey(&placed, range.start, each);
        Ok(())
    }

    fn survey_all(&mut self, placed: &Placed, first: u32) {
        let entrance = |primitive| Entrance::new(primitive, placed.placements, first);
        self.entrances.clear();
        self.entrances.extend(self.tree.primitives.iter().map(entrance));
        (self.has_transforms, self.is_moving, self.structure_stack_size) = (false, false, 0);
        self.survey(placed, first, placed.placements.iter());
    }

    /// Takes in what traversal must know of the `changed` placements, once the tree fits them.
    fn survey<'a>(
        &mut self,
        &Placed { placements, structures }: &Placed,
        first: u32,
        changed: impl Iterator<Item = &'a Placement>,
    ) {
        self.list = List::new(placements, first, structures);
        for placement in changed {
            self.has_transforms |= placement.object_from_world != IDENTITY;
            if let Some(tree) = tree_of(placement.structure, structures) {
                self.is_moving |= tree.steps.is_some();
                self.structure_stack_size = self.structure_stack_size.max(tree.stack_size());
            }
        }
        self.grain = typical(&self.tree.primitives, |placed| {
            let tree = tree_of(placements[placed.index as usize].structure, structures)?;
            Some(
                tree.grain * placed.bounds().extent().max_element()
                    / tree.bounds.extent().max_element(),
            )
        });
    }

    /// The way into a world that has but one placement.
    pub(crate) fn only_entrance(&self) -> Option<&Entrance> {
        self.entrances.first().filter(|_| self.entrances.len() == 1)
    }
}

/// The tree of a structure, unless it is empty.
#[inline(always)]
pub(crate) fn tree_of(structure: u32, structures: &[Option<Bvh>]) -> Option<&Tree> {
    let tree = &structures.get(structure as usize)?.as_ref()?.tree;
    (!tree.nodes.is_empty()).then_some(tree)
}

struct Placed<'a> {
    placements: &'a [Placement],
    structures: &'a [Option<Bvh>],
}

impl<'a> Placed<'a> {
    fn new(placements: &'a [Placement], range: &Range<u32>, structures: &'a [Option<Bvh>]) -> Self {
        Self { placements: &placements[range.start as usize..range.end as usize], structures }
    }
}

impl Source for Placed<'_> {
    const LINK_BITS: u32 = link::WORLD;

    fn counts(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.placements.len())
    }

    fn has_triangles(&self) -> bool {
        false
    }

    fn primitive(&self, part: u32, index: u32) -> Primitive {
        let placement = &self.placements[index as usize];
        let bounds = tree_of(placement.structure, self.structures).map(|tree| {
            tree.bounds.transformed_in_pieces(&tree.pieces, &placement.world_from_object)
        });
        Primitive::aabb(part, index, bounds.unwrap_or_default())
    }

    fn schedule(&self) -> Option<Schedule> {
        let trees = self.placements.iter().filter_map(|it| tree_of(it.structure, self.structures));
        common_schedule(trees.map(|tree| {
            (1, tree.steps.as_ref().map_or_else(Schedule::default, |steps| steps.schedule))
        }))
    }

    fn bounds_at(&self, _: u32, index: u32, schedule: Schedule, step: u32) -> Option<Aabb> {
        let placement = &self.placements[index as usize];
        let steps = tree_of(placement.structure, self.structures)?.steps.as_ref()?;
        are_in_step(steps.schedule, schedule)
            .then(|| steps.bounds[step as usize].transformed(&placement.world_from_object))
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::Part;

    const ALL: Range<u32> = 0..500;

    fn shifted(shift: Vec3) -> Placement {
        let mut placement = Placement::default();
        (placement.world_from_object, placement.object_from_world) = (IDENTITY, IDENTITY);
        for axis in 0..3 {
            placement.world_from_object[axis][3] = shift[axis];
            placement.object_from_world[axis][3] = -shift[axis];
        }
        placement
    }

    #[test]
    fn refitting_some_is_refitting_all_until_the_tree_is_worn_out() -> Result<(), OutOfMemory> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut place = || shifted(100.0 * Vec3::from_array([(); 3].map(|()| random.f32())));
        let cube = [Some(Bvh::build(&[Part::Boxes(&[[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]])])?)];
        let mut placements: Vec<_> = ALL.map(|_| place()).collect();
        let mut some = World::build(&placements, ALL, &cube)?;
        let (mut all, mut builds) = (some.clone(), 0);
        for moved in ALL {
            placements[moved as usize] = place();
            // A placement that shows nothing for a while may lose its place in the tree.
            placements[0].structure = moved / 100 % 2;
            some.refit_some(&placements, ALL, &cube, &[0, moved])?;
            all.refit(&placements, ALL, &cube)?;
            assert!(some.tree.nodes == all.tree.nodes, "after {moved}");
            let entrances = [&some, &all].map(|it| bytemuck::cast_slice::<_, u32>(&it.entrances));
            assert!(entrances[0] == entrances[1], "after {moved}");
            builds += u32::from(some.upkeep.is_none());
        }
        assert!((5..150).contains(&builds), "{builds} builds");
        Ok(())
    }
}
