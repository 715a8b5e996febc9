//! Keeps the acceleration structures in step with the scene.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use shaders::abi::{Call, Placement};
use zluda_rt_bvh::{self as bvh, Aabb};
use zluda_rt_core::device::DeviceError;
use zluda_rt_core::scene::{Gate, Part, Revision, Root, Scene, Structure};
use zluda_rt_os::try_reserve;

use crate::motion::{self, Outline};

const EMPTY_BOX: [f32; 6] = [1.0, 1.0, 1.0, -1.0, -1.0, -1.0];

/// A geometry whose boxes are wanted.
pub struct BoundsPart {
    pub program: Call,
    pub first_primitive: u32,
    /// How many motion steps, and so boxes, each primitive has.
    pub steps: u32,
    /// Where its boxes go. The parts of a launch follow one another without gaps.
    pub boxes: Range<u32>,
}

impl BoundsPart {
    /// The `Thread::launch_index` of the program that finds one of the part's boxes.
    pub fn launch_index(&self, index: u32) -> [u32; 3] {
        let own = index - self.boxes.start;
        [self.first_primitive.wrapping_add(own / self.steps), index, own % self.steps]
    }
}

/// Makes a device's own form of structures and roots. A failure may leave `old` unusable.
pub trait Builder: Sync {
    type Tree: Send + Sync;
    type World: Default + Send;

    /// `old` is given if it may be refitted.
    fn tree(&self, parts: &[bvh::Part], old: Option<Self::Tree>)
    -> Result<Self::Tree, DeviceError>;

    /// A box around all that a tree holds.
    fn bounds(tree: &Self::Tree) -> Aabb;

    /// Smaller boxes that together do the same, if the tree has them at hand.
    fn pieces(_tree: &Self::Tree) -> Option<&[Aabb]> {
        None
    }

    /// Places the trees that `placements[range]` name. `old` is given if it may be refitted.
    fn world(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        trees: &[Option<Self::Tree>],
        old: Option<Self::World>,
    ) -> Result<Self::World, DeviceError>;

    /// The same, if the range is that of `old` and only the `changed` placements in it differ.
    fn patch_world(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        trees: &[Option<Self::Tree>],
        old: Self::World,
        _changed: &[u32],
    ) -> Result<Self::World, DeviceError> {
        self.world(placements, range, trees, Some(old))
    }
}

pub struct Structures<B: Builder> {
    builder: B,
    pub trees: Vec<Option<B::Tree>>,
    pub roots: Vec<B::World>,
    /// What each of those was built for.
    tree_revisions: Vec<Option<Revision>>,
    built_roots: Vec<Option<Root>>,
    revision: Option<Revision>,
}

impl<B: Builder> Structures<B> {
    pub fn new(builder: B) -> Self {
        Structures {
            builder,
            trees: Vec::new(),
            roots: Vec::new(),
            tree_revisions: Vec::new(),
            built_roots: Vec::new(),
            revision: None,
        }
    }

    pub fn is_current(&self, scene: &Scene) -> bool {
        self.revision == Some(scene.geometry_revision)
    }

    /// Builds on the current thread pool. `find_boxes` runs bounds programs.
    pub fn update(
        &mut self,
        scene: &Scene,
        find_boxes: impl FnOnce(&[BoundsPart], &mut [[f32; 6]]) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        if self.is_current(scene) {
            return Ok(());
        }
        let _span = tracing::info_span!("build").entered();
        self.trees.resize_with(scene.structures.len(), || None);
        self.tree_revisions.resize(scene.structures.len(), None);

        let no_room = |boxes: u32| DeviceError::StructureTooLarge(boxes as usize);
        // The boxes of all structures come from one launch, since most have few.
        let (mut parts, mut box_count) = (Vec::new(), 0u32);
        let (mut stale, mut gates) = (Vec::new(), Vec::new());
        let built = self.trees.iter_mut().zip(&mut self.tree_revisions);
        for (index, (structure, (tree, revision))) in scene.structures.iter().zip(built).enumerate()
        {
            let Some(structure) = structure else {
                (*tree, *revision) = (None, None);
                continue;
            };
            if *revision == Some(structure.revision) {
                continue;
            }
            if let [Part::Gate(gate)] = &structure.parts[..] {
                gates.push((index, gate, structure.revision));
                continue;
            }
            stale.push((structure, box_count as usize, tree, revision));
            for part in &structure.parts {
                if let &Part::Custom { bounds, first_primitive, count, schedule, .. } = part {
                    let steps = schedule.segments + 1;
                    let end = count.checked_mul(steps).and_then(|own| own.checked_add(box_count));
                    let end = end.ok_or_else(|| no_room(u32::MAX))?;
                    parts.push(BoundsPart {
                        program: bounds,
                        first_primitive,
                        steps,
                        boxes: box_count..end,
                    });
                    box_count = end;
                }
            }
        }
        let mut boxes = Vec::new();
        try_reserve(&mut boxes, box_count as usize).ok_or(no_room(box_count))?;
        boxes.resize(box_count as usize, EMPTY_BOX);
        find_boxes(&parts, &mut boxes)?;
        stale.into_par_iter().try_for_each(|(structure, first_box, tree, revision)| {
            *revision = None;
            *tree = Some(build(&self.builder, structure, &boxes[first_box..], tree.take())?);
            *revision = Some(structure.revision);
            Ok::<_, DeviceError>(())
        })?;

        self.update_gates(scene, gates)?;
        self.update_roots(scene)?;
        self.revision = Some(scene.geometry_revision);
        Ok(())
    }

    /// Each gate comes with the index and the revision of its structure.
    fn update_gates(
        &mut self,
        scene: &Scene,
        mut gates: Vec<(usize, &Gate, Revision)>,
    ) -> Result<(), DeviceError> {
        gates.sort_by_key(|(_, gate, _)| gate.height);
        let mut outlines = FxHashMap::default();
        for (index, gate, revision) in gates {
            for &root in &gate.roots {
                outlines.entry(root).or_insert_with(|| self.outline(scene, root));
            }
            let children = gate.roots.iter().map(|root| outlines[root].bounds);
            let still = children.fold(Aabb::EMPTY, Aabb::union);
            let tree = match gate.motion.as_ref().filter(|_| !still.is_empty()) {
                Some(&(ref keys, schedule)) => {
                    let boxes = &motion::around_keys(keys, &outlines[&gate.roots[0]]);
                    self.builder.tree(&[bvh::Part::MovingBoxes { schedule, boxes }], None)?
                }
                None => self.builder.tree(&[bvh::Part::Boxes(&[still.into()])], None)?,
            };
            self.trees[index] = Some(tree);
            self.tree_revisions[index] = Some(revision);
        }
        Ok(())
    }

    fn outline(&self, scene: &Scene, root: u32) -> Outline {
        let Range { start, end } = scene.roots[root as usize].placements;
        let mut pieces = Vec::new();
        for placement in &scene.placements[start as usize..end as usize] {
            let Some(tree) = &self.trees[placement.structure as usize] else { continue };
            let whole = [B::bounds(tree)];
            let own = B::pieces(tree).filter(|_| end - start == 1).unwrap_or(&whole);
            pieces.extend(own.iter().map(|piece| piece.transformed(&placement.world_from_object)));
        }
        Outline::new(pieces)
    }

    fn update_roots(&mut self, scene: &Scene) -> Result<(), DeviceError> {
        self.roots.resize_with(scene.roots.len(), B::World::default);
        self.built_roots.resize(scene.roots.len(), None);
        let roots = (&scene.roots, &mut self.roots, &mut self.built_roots).into_par_iter();
        roots.try_for_each(|(root, world, built)| {
            let old = built.take();
            if old.as_ref().is_none_or(|old| old.revision != root.revision) {
                let is_alike = old.is_some_and(|old| old.shape_revision == root.shape_revision);
                let old = Some(std::mem::take(world)).filter(|_| is_alike);
                let (builder, placements) = (&self.builder, &scene.placements);
                let (range, trees) = (root.placements.clone(), &self.trees);
                *world = match (old, scene.changed_placements(root)) {
                    (Some(old), Some(changed)) => {
                        builder.patch_world(placements, range, trees, old, changed)?
                    }
                    (old, _) => builder.world(placements, range, trees, old)?,
                };
            }
            *built = Some(root.clone());
            Ok(())
        })
    }
}

fn build<B: Builder>(
    builder: &B,
    structure: &Structure,
    mut boxes: &[[f32; 6]],
    old: Option<B::Tree>,
) -> Result<B::Tree, DeviceError> {
    let corners: Vec<_> = (structure.parts.iter())
        .filter_map(|part| match part {
            Part::Triangles(triangles) => Some(triangles),
            _ => None,
        })
        .map(|triangles| |primitive| triangles.corners(primitive))
        .collect();
    let mut triangle_boxes = Vec::new();
    for part in &structure.parts {
        if let Part::MovingTriangles(triangles) = part {
            let corners = triangles.corners();
            try_reserve(&mut triangle_boxes, corners.len())
                .ok_or(DeviceError::StructureTooLarge(corners.len()))?;
            triangle_boxes.extend(corners.iter().map(motion::around_triangle));
        }
    }
    let (mut corners, mut triangle_boxes) = (corners.iter(), &triangle_boxes[..]);
    let parts: Vec<bvh::Part> = (structure.parts.iter())
        .filter_map(|part| match part {
            Part::Triangles(triangles) => {
                Some(bvh::Part::Triangles { count: triangles.count(), corners: corners.next()? })
            }
            Part::MovingTriangles(triangles) => {
                let boxes = triangle_boxes.split_off(..triangles.corners().len())?;
                Some(bvh::Part::MovingBoxes { schedule: triangles.schedule, boxes })
            }
            &Part::Custom { count, schedule, .. } => {
                let boxes = boxes.split_off(..count as usize * (schedule.segments as usize + 1))?;
                Some(match schedule.segments {
                    0 => bvh::Part::Boxes(boxes),
                    _ => bvh::Part::MovingBoxes { schedule, boxes },
                })
            }
            Part::Gate(_) => None,
        })
        .collect();
    builder.tree(&parts, old.filter(|_| structure.refit))
}

pub fn too_large(error: bvh::OutOfMemory) -> DeviceError {
    DeviceError::StructureTooLarge(error.primitives)
}
