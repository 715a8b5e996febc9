//! Selectors and moving transforms. Each is placed as a geometry group with one primitive would be,
//! and its children become roots, which all paths through it share.

use rustc_hash::{FxHashMap, FxHashSet};
use shaders::abi::Dynamics;

use super::Calls;
use super::bind::Set;
use super::flatten::{Leaf, Leaves, Roots};
use super::instances::Instances;
use super::plan::{Plan, limit};
use super::space::Space;
use crate::Result;
use crate::error::try_resize;
use crate::graph::*;
use crate::scene::{Gate, Part, Revision, Row, Scene, Structure, grow_to};

/// How a ray has come to a node, as far as that changes the placements below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Way {
    /// It starts there.
    Direct,
    /// Through a gate, but no group.
    ThroughGate,
    ThroughGroup,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub node: Node,
    pub way: Way,
}

impl Place {
    /// A gate has the way of its children.
    pub fn gate(node: Node, is_in_group: bool) -> Self {
        Place { node, way: if is_in_group { Way::ThroughGroup } else { Way::ThroughGate } }
    }

    fn children(self, graph: &Graph) -> impl Iterator<Item = Place> {
        let way = if matches!(self.node, Node::Group(_)) { Way::ThroughGroup } else { self.way };
        graph.children(self.node).iter().flatten().map(move |&node| Place { node, way })
    }
}

/// A geometry group has one structure and one list of instances, by whichever way it is reached.
impl From<GeometryGroupKey> for Place {
    fn from(key: GeometryGroupKey) -> Self {
        Place { node: Node::GeometryGroup(key), way: Way::Direct }
    }
}

/// Gives all roots, and the gates below the named ones, lowest first.
pub(super) fn find(graph: &Graph, survey: &Survey, named: &Set<Node>) -> (Set<Place>, Vec<Place>) {
    let mut roots: Set<_> = named.iter().map(|&node| Place { node, way: Way::Direct }).collect();
    let mut open: Vec<_> = named.iter().map(|&node| Place::gate(node, false)).collect();
    let (mut gates, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(place) = open.pop() {
        if survey.expansion(place.node).gates == 0 || !seen.insert(place) {
            continue;
        }
        open.extend(place.children(graph));
        if graph.is_gate(place.node) {
            gates.push(place);
            roots.extend(place.children(graph));
        }
    }
    gates.sort_by_key(|gate| survey.expansion(gate.node).gates);
    (roots, gates)
}

/// What has been decided by the time that gates are written.
pub(super) struct Tables<'a> {
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub calls: &'a Calls,
    pub roots: &'a Roots,
    pub instances: &'a Instances,
}

#[derive(Default)]
pub(super) struct Gates {
    structures: FxHashMap<Place, u32>,
    /// The same, lowest first.
    in_order: Vec<u32>,
    /// The scene's revision when the gates were last in step with their roots.
    followed: Revision,
}

impl Gates {
    /// Writes each gate's instance and structure, and adds it to the leaves.
    pub fn write(
        &mut self,
        tables: &Tables,
        scene: &mut Scene,
        indices: &mut Space,
        leaves: &mut Leaves,
    ) -> Result<()> {
        let Tables { graph, plan, calls, roots, instances } = *tables;
        let wanted: FxHashSet<_> = plan.gates.iter().collect();
        for (_, index) in self.structures.extract_if(|gate, _| !wanted.contains(gate)) {
            indices.free(index..index + 1);
            scene.structures[index as usize] = None;
            scene.next_revision();
        }
        self.in_order.clear();
        scene.motion_keys.clear();
        scene.child_roots.clear();
        for &place in &plan.gates {
            let mut gate = Gate {
                roots: place.children(graph).map(|child| roots.index_of(child)).collect(),
                motion: None,
                height: plan.survey.expansion(place.node).gates,
            };
            let mut dynamics = Dynamics::default();
            if let Node::Transform(key) = place.node
                && let Transform { keys: Some(keys), timing, .. } = &graph[key]
            {
                dynamics.schedule = timing.schedule(keys.count());
                dynamics.first_key_row = append_keys(scene, keys)?;
                dynamics.child_root = gate.roots[0];
                gate.motion = Some((keys.clone(), dynamics.schedule));
            } else {
                dynamics.first_child = scene.child_roots.len() as u32;
                dynamics.child_count = gate.roots.len() as u32;
                scene.child_roots.extend(&gate.roots);
            }
            let instance = instances.of_gate(place);
            scene.dynamics[instance as usize] = dynamics;
            scene.instances[instance as usize].candidate =
                calls.get(Some(plan.gate_programs[&place.node]));

            let index = *self.structures.entry(place).or_insert_with(|| indices.allocate(1).start);
            if gate_at(grow_to(&mut scene.structures, index)).is_none_or(|(old, _)| *old != gate) {
                let (revision, parts) = (scene.next_revision(), vec![Part::Gate(gate)]);
                scene.structures[index as usize] =
                    Some(Structure { revision, refit: false, parts });
            }
            self.in_order.push(index);
            leaves.insert(place, Leaf { first_instance: instance, structure: index });
        }
        Ok(())
    }

    /// Renews the gates whose roots have changed, and so the roots above them.
    pub fn follow_roots(&mut self, scene: &mut Scene, roots: &Roots) {
        if self.followed == scene.geometry_revision {
            return;
        }
        for &index in &self.in_order {
            let is_stale =
                gate_at(&scene.structures[index as usize]).is_some_and(|(gate, built)| {
                    gate.roots.iter().any(|&root| scene.roots[root as usize].revision > built)
                });
            if is_stale {
                let revision = scene.next_revision();
                scene.structures[index as usize].iter_mut().for_each(|it| it.revision = revision);
                roots.follow_build(scene, index);
            }
        }
        self.followed = scene.geometry_revision;
    }
}

fn gate_at(structure: &Option<Structure>) -> Option<(&Gate, Revision)> {
    match structure {
        Some(Structure { parts, revision, .. }) => match &parts[..] {
            [Part::Gate(gate)] => Some((gate, *revision)),
            _ => None,
        },
        None => None,
    }
}

/// Gives the first row.
fn append_keys(scene: &mut Scene, keys: &MotionKeys) -> Result<u32> {
    let bytes: &[u8] = bytemuck::cast_slice(&keys.floats);
    let first = scene.motion_keys.len();
    let end = first + bytes.len() / size_of::<Row>();
    limit("the number of rows of four floats in all motion keys", end as u64, u32::MAX.into())?;
    try_resize(&mut scene.motion_keys, end, Row::default(), "motion keys")?;
    bytemuck::cast_slice_mut(&mut scene.motion_keys[first..]).copy_from_slice(bytes);
    Ok(first as u32)
}
