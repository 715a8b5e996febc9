//! Flattens each root to a list of placements, and follows the matrices as they change.

use std::ops::Range;

use glam::{Affine3A, Mat4};
use rustc_hash::FxHashMap;
use shaders::abi::{Placement, group_child};
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::bind::Set;
use super::gates::{Place, Way};
use super::space::Ranges;
use crate::Result;
use crate::device::DeviceError;
use crate::error::{try_reserve, try_resize};
use crate::graph::*;
use crate::scene::{Root, Scene, grow_to};

/// Where a geometry group or a gate is in the scene's tables.
pub(super) struct Leaf {
    pub first_instance: u32,
    pub structure: u32,
}

pub(super) type Leaves = FxHashMap<Place, Leaf>;

/// The product of the transforms on a path.
#[derive(Clone, Copy, Default)]
struct Pose {
    world_from_object: Affine3A,
    object_from_world: Affine3A,
}

impl Pose {
    fn then(&self, matrices: &Matrices) -> Pose {
        Pose {
            world_from_object: self.world_from_object
                * Affine3A::from_mat4(matrices.parent_from_child),
            object_from_world: Affine3A::from_mat4(matrices.child_from_parent)
                * self.object_from_world,
        }
    }

    fn apply(&self, placement: &mut Placement) {
        let rows = |matrix: Affine3A| {
            let rows = Mat4::from(matrix).transpose();
            [rows.x_axis.into(), rows.y_axis.into(), rows.z_axis.into()]
        };
        placement.world_from_object = rows(self.world_from_object);
        placement.object_from_world = rows(self.object_from_world);
    }
}

/// One pass through a transform. Visits are in depth-first order, so those below one follow it.
struct Visit {
    pose: Pose,
    transform: TransformKey,
    /// The visit above this one.
    parent: Option<u32>,
    root: u32,
    /// The first visit that is not below this one.
    end: u32,
    placements: Range<u32>,
}

/// What a path has gathered on its way down.
#[derive(Clone, Copy)]
struct Path {
    visit: Option<u32>,
    /// The slot taken in the last group, if there was a group.
    group_child: Option<u32>,
    visible_to: [u32; 8],
}

impl Path {
    fn through(mut self, mask: u8) -> Self {
        if mask == u8::MAX {
            self.visible_to[0] &= !1;
            return self;
        }
        for ray_mask in (0..=u8::MAX).filter(|ray_mask| ray_mask & mask == 0) {
            self.visible_to[usize::from(ray_mask / 32)] &= !(1 << (ray_mask % 32));
        }
        self
    }
}

enum Step {
    Enter(Node, Path),
    /// Go on with a group at this child.
    Children(GroupKey, u32, Path),
    Leave(u32),
}

#[derive(Default)]
pub(super) struct Roots {
    indices: Ranges<Place>,
    placements: Ranges<Place>,
    visits: Vec<Visit>,
    /// For each placement, the last visit on its path.
    last_visits: Vec<Option<u32>>,
    visits_by_transform: SecondaryMap<TransformKey, SmallVec<[u32; 2]>>,
    /// For each structure, the root and the index of its placements.
    by_structure: Vec<SmallVec<[(u32, u32); 2]>>,
    moved: Set<TransformKey>,
}

/// For a list that may get an item for every path.
fn try_push<A: smallvec::Array>(list: &mut SmallVec<A>, item: A::Item) -> Result<()> {
    let (bytes, purpose) = (size_of_val(list.as_slice()) as u64, "placements");
    list.try_reserve(1).map_err(|_| DeviceError::OutOfMemory { bytes, purpose })?;
    list.push(item);
    Ok(())
}

impl Roots {
    /// Of a node that a variable names.
    pub fn index(&self, node: Node) -> Option<u32> {
        self.indices.get(Place { node, way: Way::Direct }).map(|range| range.start)
    }

    /// Of a root that has been assigned.
    pub fn index_of(&self, root: Place) -> u32 {
        self.indices.start(root)
    }

    /// Gives each root its index. One that stays keeps its index and its placements.
    pub fn assign(&mut self, scene: &mut Scene, roots: &Set<Place>, survey: &Survey) -> Result<()> {
        for freed in self.indices.assign(roots.iter().map(|&root| (root, 1))) {
            let revision = scene.next_revision();
            if let Some(root) = scene.roots.get_mut(freed.start as usize) {
                *root = Root { revision, shape_revision: revision, placements: 0..0 };
            }
        }
        scene.roots.resize(self.indices.end(), Root::default());
        let counts = roots.iter().map(|&it| (it, survey.expansion(it.node).placements as u32));
        for freed in self.placements.assign(counts) {
            let gap =
                scene.placements.iter_mut().take(freed.end as usize).skip(freed.start as usize);
            gap.for_each(|placement| *placement = Placement::default());
        }
        let len = self.placements.end();
        try_resize(&mut scene.placements, len, Placement::default(), "placements")?;
        try_resize(&mut self.last_visits, len, None, "placements")
    }

    /// Writes the placements of the assigned roots. A root whose placements and structures are as
    /// they were keeps its revisions.
    pub fn flatten(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        roots: &Set<Place>,
        survey: &Survey,
        leaves: &Leaves,
    ) -> Result<()> {
        self.visits.clear();
        self.visits_by_transform.clear();
        self.by_structure.clear();
        scene.edits.is_flattened = true;
        self.moved = Set::default();
        for &top in roots {
            let (index, start) = (self.indices.start(top), self.placements.start(top));
            let old = scene.roots[index as usize].clone();
            let (mut end, mut changed, mut reshaped) = (start, false, old.revision == 0);
            self.walk(graph, survey, top, |key, mut placement| {
                let Leaf { first_instance, structure } = leaves[&key];
                (placement.first_instance, placement.structure) = (first_instance, structure);
                let mut before = std::mem::replace(&mut scene.placements[end as usize], placement);
                let built = scene.structures[structure as usize].as_ref();
                changed |= bytemuck::bytes_of(&before) != bytemuck::bytes_of(&placement)
                    || built.is_some_and(|built| built.revision > old.revision);
                before.world_from_object = placement.world_from_object;
                before.object_from_world = placement.object_from_world;
                reshaped |= bytemuck::bytes_of(&before) != bytemuck::bytes_of(&placement);
                end += 1;
                structure
            })?;
            reshaped |= old.placements != (start..end);
            if changed || reshaped {
                let revision = scene.next_revision();
                let shape_revision = if reshaped { revision } else { old.shape_revision };
                scene.roots[index as usize] =
                    Root { revision, shape_revision, placements: start..end };
            }
        }
        Ok(())
    }

    /// Calls `place` for each path that ends at primitives or at a gate; it gives their structure.
    fn walk(
        &mut self,
        graph: &Graph,
        survey: &Survey,
        top: Place,
        mut place: impl FnMut(Place, Placement) -> u32,
    ) -> Result<()> {
        let (root, mut next) = (self.indices.start(top), self.placements.start(top));
        // The mask of the node that a ray starts at is not tested.
        let enter = |path: Path, node, mask| match top == (Place { node, way: Way::Direct }) {
            true => path,
            false => path.through(mask),
        };
        let group_child = (top.way == Way::ThroughGroup).then_some(group_child::INHERITED);
        let start = Path { visit: None, group_child, visible_to: [u32::MAX; 8] };
        let mut steps = vec![Step::Enter(top.node, start)];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(node, _) if survey.expansion(node).placements == 0 => {}
                Step::Enter(node @ Node::Group(key), path) => {
                    steps.push(Step::Children(key, 0, enter(path, node, graph[key].mask)));
                }
                Step::Children(key, slot, path) => {
                    if let Some(&Some(child)) = graph[key].children.as_slice().get(slot as usize) {
                        steps.push(Step::Children(key, slot + 1, path));
                        steps.push(Step::Enter(child, Path { group_child: Some(slot), ..path }));
                    }
                }
                Step::Enter(node @ Node::Transform(transform), path) if !graph.is_gate(node) => {
                    let (parent, visit) = (path.visit, self.visits.len() as u32);
                    let pose = self.pose(parent).then(&graph[transform].matrices);
                    try_reserve(&mut self.visits, 1, "transforms")?;
                    self.visits.push(Visit {
                        pose,
                        transform,
                        parent,
                        root,
                        end: 0,
                        placements: next..next,
                    });
                    let visits = self.visits_by_transform.entry(transform);
                    try_push(visits.expect("the transform is live").or_default(), visit)?;
                    steps.push(Step::Leave(visit));
                    let path = Path { visit: Some(visit), ..path };
                    steps.extend(graph[transform].child.map(|child| Step::Enter(child, path)));
                }
                Step::Leave(visit) => {
                    let end = self.visits.len() as u32;
                    let visit = &mut self.visits[visit as usize];
                    (visit.end, visit.placements.end) = (end, next);
                }
                Step::Enter(node, path) => {
                    let (leaf, path, flags) = match node {
                        Node::GeometryGroup(key) => {
                            (key.into(), enter(path, node, graph[key].mask), graph[key].flags)
                        }
                        _ => (Place::gate(node, path.group_child.is_some()), path, 0),
                    };
                    let mut placement = Placement {
                        instance_flags: path.group_child.map_or(0, |_| flags),
                        group_child: path.group_child.unwrap_or(0),
                        visible_to: path.visible_to,
                        ..Placement::default()
                    };
                    self.pose(path.visit).apply(&mut placement);
                    let users = grow_to(&mut self.by_structure, place(leaf, placement));
                    try_push(users, (root, next))?;
                    self.last_visits[next as usize] = path.visit;
                    next += 1;
                }
            }
        }
        Ok(())
    }

    fn pose(&self, visit: Option<u32>) -> Pose {
        visit.map_or_else(Pose::default, |visit| self.visits[visit as usize].pose)
    }

    pub fn note_move(&mut self, transform: TransformKey) {
        if self.visits_by_transform.contains_key(transform) {
            self.moved.insert(transform);
        }
    }

    /// Patches the placements below the transforms that have moved.
    pub fn follow_moves(&mut self, graph: &Graph, scene: &mut Scene) {
        let moved = std::mem::take(&mut self.moved).into_iter();
        let mut firsts: Vec<u32> =
            moved.flat_map(|transform| &self.visits_by_transform[transform]).copied().collect();
        firsts.sort_unstable();
        let mut done = 0;
        for first in firsts {
            if first < done {
                continue;
            }
            let Visit { root, end, ref placements, .. } = self.visits[first as usize];
            scene.edits.placements.extend(placements.clone());
            let placements = placements.start as usize..placements.end as usize;
            for index in first as usize..end as usize {
                let Visit { transform, parent, .. } = self.visits[index];
                self.visits[index].pose = self.pose(parent).then(&graph[transform].matrices);
            }
            for index in placements {
                self.pose(self.last_visits[index]).apply(&mut scene.placements[index]);
            }
            scene.roots[root as usize].revision = scene.next_revision();
            done = end;
        }
    }

    /// Renews the roots that lead to a structure that has been built again.
    pub fn follow_build(&self, scene: &mut Scene, structure: u32) {
        let revision = scene.next_revision();
        for &(root, placement) in self.placements_of(structure) {
            scene.roots[root as usize].revision = revision;
            scene.edits.placements.push(placement);
        }
    }

    /// Follows a geometry group that has been written again, and has its structure to itself.
    pub fn follow_leaf(&self, scene: &mut Scene, leaf: Leaf) {
        for &(_, placement) in self.placements_of(leaf.structure) {
            scene.placements[placement as usize].first_instance = leaf.first_instance;
        }
        self.follow_build(scene, leaf.structure);
    }

    fn placements_of(&self, structure: u32) -> &[(u32, u32)] {
        self.by_structure.get(structure as usize).map_or(&[], |placements| placements)
    }
}
