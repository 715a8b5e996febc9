//! Walks all that a launch can reach, checks it, and attaches its programs. Changes nothing.

use indexmap::IndexMap;
use ptx::program::{BuiltIn, Kind as ProgramKind};
use rustc_hash::{FxBuildHasher, FxHashMap};
use shaders::abi::limit::NESTED_TRAVERSALS;

use super::bind::{Attached, Bindings, Producer, Set};
use super::gates::{self, Place};
use super::structures::Shape;
use crate::error::try_reserve;
use crate::graph::*;
use crate::{Error, Result};

/// The sizes of flattened scenes that we accept.
const PLACEMENT_LIMIT: u64 = 1 << 24;
const STEP_LIMIT: u64 = 1 << 26;
const HIT_GROUP_LIMIT: u64 = 1 << 27;

pub(super) struct PlannedInstance {
    pub key: InstanceKey,
    pub surface: Surface,
    pub candidate: Attached,
    /// What runs before `candidate`, for triangles that move.
    pub moving_triangle: Option<Attached>,
    pub attribute: Option<Attached>,
    pub attribute_has_effects: bool,
    /// What defines the attributes of the closest hit.
    pub closest_producer: Producer,
    pub bounds: Option<Attached>,
    pub first_hit_group: u32,
    pub material_count: u32,
}

#[derive(Clone, Copy)]
pub(super) struct PlannedHitGroup {
    pub closest_hit: Option<Attached>,
    pub any_hit: Option<Attached>,
    pub ends_any_ray: bool,
}

pub(super) struct PlannedGroup {
    pub key: GeometryGroupKey,
    pub acceleration: AccelerationKey,
    pub mask: u8,
    pub flags: u32,
    pub instances: Vec<PlannedInstance>,
}

impl PlannedGroup {
    pub fn moves(&self, graph: &Graph) -> bool {
        self.instances.iter().any(|instance| graph.schedule(instance.surface).segments > 0)
    }
}

pub(super) struct PlannedStructure {
    /// The index of the group that it is built from.
    pub group: usize,
    pub is_shared: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    pub bindings: Bindings,
    pub survey: Survey,
    /// The ray generation and exception programs.
    pub entry_points: Vec<[Option<Attached>; 2]>,
    pub miss_programs: Vec<Option<Attached>>,
    /// With their ids.
    pub bindless: Vec<(u32, Attached)>,
    pub groups: Vec<PlannedGroup>,
    pub hit_groups: Vec<PlannedHitGroup>,
    /// For each acceleration of a geometry group.
    pub structures: IndexMap<AccelerationKey, PlannedStructure, FxBuildHasher>,
    /// Where traversals start.
    pub roots: Set<Place>,
    /// How many of the named roots the context and its own programs name.
    pub context_roots: usize,
    /// Each comes after those below it.
    pub gates: Vec<Place>,
    pub gate_programs: FxHashMap<Node, Attached>,
}

impl Plan {
    pub fn new(graph: &Graph) -> Result<Self> {
        let mut plan = Plan::default();
        plan.add_context(graph)?;
        plan.context_roots = plan.bindings.roots.len();
        // Programs name nodes, and nodes have programs, until neither adds any.
        for next in 0.. {
            plan.bindings.attach_callables(graph)?;
            let Some(&root) = plan.bindings.roots.get_index(next) else { break };
            let (first_new, known_slots) = (plan.survey.nodes.len(), plan.survey.material_slots);
            plan.survey.visit(graph, root)?;
            plan.reserve_hit_groups(graph, plan.survey.material_slots - known_slots)?;
            for index in first_new..plan.survey.nodes.len() {
                plan.add_node(graph, plan.survey.nodes[index])?;
            }
        }
        plan.bindings.link_bindless_readers(graph);
        (plan.roots, plan.gates) = gates::find(graph, &plan.survey, &plan.bindings.roots);
        plan.check_size()?;
        Ok(plan)
    }

    fn check_size(&self) -> Result<()> {
        let (mut placements, mut steps, mut gates) = (0u64, 0u64, 0);
        for expansion in self.roots.iter().map(|root| self.survey.expansion(root.node)) {
            placements = placements.saturating_add(expansion.placements);
            steps = steps.saturating_add(expansion.steps);
            gates = gates.max(expansion.gates.into());
        }
        limit("the number of paths to geometry groups", placements, PLACEMENT_LIMIT)?;
        limit("the number of nodes on the paths to geometry groups", steps, STEP_LIMIT)?;
        let what = "the number of selectors and moving transforms on one path";
        limit(what, gates, (NESTED_TRAVERSALS - 1).into())
    }

    fn reserve_hit_groups(&mut self, graph: &Graph, material_slots: u64) -> Result<()> {
        let further = material_slots.saturating_mul(graph.programs.miss.count().into());
        let count = further.saturating_add(self.hit_groups.len() as u64);
        limit("instances x materials x ray types", count, HIT_GROUP_LIMIT)?;
        try_reserve(&mut self.hit_groups, further as usize, "hit groups")
    }

    fn add_context(&mut self, graph: &Graph) -> Result<()> {
        let ContextPrograms { ray_generation, exception, miss } = &graph.programs;
        for (&start, &exception) in ray_generation.as_slice().iter().zip(exception.as_slice()) {
            // Only the entry point that is launched has to have a program.
            let start = start.filter(|&key| graph.pools.contains(key.object()));
            let programs = [
                self.attach_to_context(graph, start, ProgramKind::RayGeneration)?,
                self.attach_to_context(graph, start.and(exception), ProgramKind::Exception)?,
            ];
            self.entry_points.push(programs);
        }
        for &program in miss.as_slice() {
            let attached = self.attach_to_context(graph, program, ProgramKind::Miss)?;
            self.miss_programs.push(attached);
        }
        for (id, key) in graph.program_ids.iter() {
            if graph.library.codes[graph[key].code].program.is_callable() {
                let attached = self.attach_to_context(graph, Some(key), ProgramKind::Bindless)?;
                self.bindless.extend(attached.map(|attached| (id, attached)));
            }
        }
        // The context's nodes are checked and built even if no program traces them yet.
        for &key in graph.scopes.get(&Object::context()).iter().flat_map(|scope| scope.values()) {
            if let Value::Node(node) = graph[key].value
                && graph.pools.contains(node.into())
            {
                self.bindings.roots.insert(node);
            }
        }
        Ok(())
    }

    fn attach_to_context(
        &mut self,
        graph: &Graph,
        program: Option<ProgramKey>,
        kind: ProgramKind,
    ) -> Result<Option<Attached>> {
        let Some(key) = program else { return Ok(None) };
        graph.follow(Object::context(), key)?;
        self.bindings.attach(graph, program, kind, [None; 2], Producer::Nothing).map(Some)
    }

    fn add_node(&mut self, graph: &Graph, node: Node) -> Result<()> {
        let program = match node {
            Node::GeometryGroup(key) => return self.add_geometry_group(graph, key),
            Node::Group(_) => return Ok(()),
            Node::Selector(key) => {
                let (visit, scopes) = (graph[key].visit, [Some(key.object()), None]);
                self.bindings.attach(graph, visit, ProgramKind::Visit, scopes, Producer::Nothing)?
            }
            Node::Transform(key) => {
                let Some(keys) = &graph[key].keys else { return Ok(()) };
                self.bindings.attach_built_in(
                    graph,
                    match keys.ty {
                        KeyType::Matrix => BuiltIn::MatrixMotion,
                        KeyType::ScaleRotateTranslate => BuiltIn::SrtMotion,
                    },
                )?
            }
        };
        self.gate_programs.insert(node, program);
        Ok(())
    }

    pub fn plan_group(&mut self, graph: &Graph, key: GeometryGroupKey) -> Result<PlannedGroup> {
        let GeometryGroup { acceleration, mask, flags, ref children } = graph[key];
        let acceleration = graph.required(key.object(), "acceleration", acceleration)?;
        let mut instances = Vec::with_capacity(children.count() as usize);
        for (instance, surface) in graph.surfaces(key) {
            instances.push(self.add_instance(graph, instance, surface)?);
        }
        Ok(PlannedGroup { key, acceleration, mask, flags, instances })
    }

    fn add_geometry_group(&mut self, graph: &Graph, key: GeometryGroupKey) -> Result<()> {
        let group = self.plan_group(graph, key)?;
        let (acceleration, own) = (group.acceleration, self.groups.len());
        let new = PlannedStructure { group: own, is_shared: false };
        let structure = self.structures.entry(acceleration).or_insert(new);
        if let Some(other) = self.groups.get(structure.group).map(|group| group.key) {
            structure.is_shared = true;
            let sizes = |key| graph.surfaces(key).map(|(_, it)| Shape::of(graph, it).size);
            if !sizes(key).eq(sizes(other)) {
                let (this, other) = (key.object(), other.object());
                let problem = format!("is shared by {other} and {this}, whose geometry differs");
                return Err(Error::Inconsistent { object: acceleration.object(), problem });
            }
        }
        self.groups.push(group);
        Ok(())
    }

    pub fn add_instance(
        &mut self,
        graph: &Graph,
        key: InstanceKey,
        surface: Surface,
    ) -> Result<PlannedInstance> {
        let (materials, ray_types) = (&graph[key].materials, graph.programs.miss.count());
        let first_hit_group = self.hit_groups.len() as u32;
        self.reserve_hit_groups(graph, materials.count().into())?;
        let hit_programs = || {
            materials.iter().flat_map(move |material| {
                (0..ray_types).map(move |ray_type| (material, graph[material].programs(ray_type)))
            })
        };

        let scopes = [Some(key.object()), Some(surface.into())];
        let mut attach =
            |program, kind| self.bindings.attach(graph, program, kind, scopes, Producer::Nothing);
        let (candidate, attribute, bounds) = match surface {
            Surface::Custom(geometry) => {
                let Geometry { intersection, bounds, .. } = graph[geometry];
                let candidate = attach(intersection, ProgramKind::Intersection)?;
                (candidate, None, Some(attach(bounds, ProgramKind::Bounds)?))
            }
            Surface::Triangles(mesh) => {
                let attribute = graph[mesh].attribute;
                let any_hit_reads_attributes = (hit_programs().filter_map(|(_, it)| it.any_hit))
                    .any(|program| graph.library.codes[graph[program].code].may_read_attributes);
                let early = attribute.filter(|_| any_hit_reads_attributes);
                let candidate = attach(early, ProgramKind::TriangleCandidate)?;
                let late = attribute.map(|_| attach(attribute, ProgramKind::Attribute));
                (candidate, late.transpose()?, None)
            }
        };
        let attribute_has_effects = matches!(surface, Surface::Triangles(mesh) if graph[mesh].attribute
            .is_some_and(|program| graph.library.codes[graph[program].code].has_effects()));
        let moving_triangle =
            matches!(surface, Surface::Triangles(mesh) if graph[mesh].motion_steps > 1)
                .then(|| self.bindings.attach_built_in(graph, BuiltIn::MovingTriangle))
                .transpose()?;

        let of_candidate = self.bindings.as_producer(candidate);
        let of_closest = match (surface, attribute) {
            (Surface::Custom(_), _) => of_candidate,
            (Surface::Triangles(_), Some(attribute)) => self.bindings.as_producer(attribute),
            (Surface::Triangles(_), None) => Producer::Barycentrics,
        };
        for (material, programs) in hit_programs() {
            let scopes = [Some(key.object()), Some(material.object())];
            let mut attach = |program: Option<ProgramKey>, kind, producer| {
                program
                    .map(|_| self.bindings.attach(graph, program, kind, scopes, producer))
                    .transpose()
            };
            let closest_hit = attach(programs.closest_hit, ProgramKind::ClosestHit, of_closest)?;
            let any_hit = attach(programs.any_hit, ProgramKind::AnyHit, of_candidate)?;
            let ends_any_ray = (programs.any_hit)
                .is_some_and(|program| graph.library.codes[graph[program].code].ends_any_ray);
            self.hit_groups.push(PlannedHitGroup { closest_hit, any_hit, ends_any_ray });
        }
        let material_count = materials.count();
        Ok(PlannedInstance {
            key,
            surface,
            candidate,
            moving_triangle,
            attribute,
            attribute_has_effects,
            closest_producer: of_closest,
            bounds,
            first_hit_group,
            material_count,
        })
    }
}

pub(super) fn limit(what: &'static str, amount: u64, limit: u64) -> Result<()> {
    if amount > limit { Err(Error::Limit { what, limit }) } else { Ok(()) }
}
