//! The structural rules: what each object needs, and that nodes form no cycle.

use rustc_hash::FxHashMap;
use shaders::abi::Schedule;

use super::*;
use crate::{Error, Result};

impl Graph {
    /// Checks an object and all that is attached below it, except for variables.
    pub fn validate(&self, object: Object) -> Result<()> {
        match object.kind() {
            Kind::Buffer => self[object.downcast::<BufferKey>()?].check(object),
            Kind::Sampler => self.check_sampler(object.downcast()?).map(drop),
            Kind::Geometry => self.check_geometry(object.downcast()?),
            Kind::Mesh => self.check_mesh(object.downcast()?),
            Kind::Material => self.check_material(object.downcast()?),
            Kind::Instance => self.check_instance(object.downcast()?),
            Kind::Acceleration => self.check_acceleration(object.downcast()?),
            Kind::Group | Kind::GeometryGroup | Kind::Transform | Kind::Selector => {
                Survey::default().visit(self, object.try_into()?)
            }
            Kind::Context | Kind::Variable | Kind::Program | Kind::Stage | Kind::CommandList => {
                Ok(())
            }
        }
    }

    /// Gives the sampler's buffer, and the type and count of its channels.
    pub fn check_sampler(&self, key: SamplerKey) -> Result<(BufferKey, (u32, u32))> {
        let buffer = self.required(key.object(), "buffer", self[key].buffer)?;
        self[buffer].check(buffer.object())?;
        let format = self[buffer].shape.format;
        let channels = format.channels().ok_or_else(|| Error::Inconsistent {
            object: key.object(),
            problem: format!("cannot sample a buffer of the format {:#x}", format.raw()),
        })?;
        Ok((buffer, channels))
    }

    fn check_geometry(&self, key: GeometryKey) -> Result<()> {
        let (this, geometry) = (key.object(), &self[key]);
        self.required(this, "intersection program", geometry.intersection)?;
        let bounds = self.required(this, "bounding box program", geometry.bounds)?;
        if geometry.motion_steps > 1
            && !self.library.codes[self[bounds].code].program.takes_motion_step()
        {
            let what = "bounding box program that takes a motion step";
            return Err(Error::Missing { owner: this, what });
        }
        Ok(())
    }

    fn check_mesh(&self, key: MeshKey) -> Result<()> {
        let (this, mesh) = (key.object(), &self[key]);
        if let Some(attribute) = mesh.attribute {
            self.follow(this, attribute)?;
        }
        if mesh.primitive_count == 0 {
            return Ok(());
        }
        let vertices =
            mesh.vertices.as_ref().ok_or(Error::Missing { owner: this, what: "vertices" })?;
        let (steps, buffers) = (mesh.motion_steps, vertices.sources.len());
        if vertices.step_stride.is_none() && buffers != steps as usize {
            let problem = format!("has {steps} motion steps, but vertices for {buffers}");
            return Err(Error::Inconsistent { object: this, problem });
        }
        if mesh.material_count > 1 && mesh.material_indices.is_none() {
            return Err(Error::Missing { owner: this, what: "material indices" });
        }
        Ok(())
    }

    fn check_material(&self, key: MaterialKey) -> Result<()> {
        (self[key].programs.iter().take(self.programs.miss.count() as usize))
            .flat_map(|programs| [programs.closest_hit, programs.any_hit])
            .flatten()
            .try_for_each(|program| self.follow(key.object(), program).map(drop))
    }

    fn check_instance(&self, key: InstanceKey) -> Result<()> {
        let (this, Instance { surface, materials }) = (key.object(), &self[key]);
        if materials.count() == 0 {
            return Err(Error::Missing { owner: this, what: "material" });
        }
        materials.check_filled(this)?;
        for material in materials.iter() {
            self.follow(this, material)?;
            self.check_material(material)?;
        }
        match surface.ok_or(Error::Missing { owner: this, what: "geometry" })? {
            Surface::Custom(geometry) => {
                self.follow(this, geometry)?;
                self.check_geometry(geometry)
            }
            Surface::Triangles(mesh) => {
                let (own, wanted) = (materials.count(), self.follow(this, mesh)?.material_count);
                if own != wanted {
                    let problem = format!("has {own} materials, but its triangles have {wanted}");
                    return Err(Error::Inconsistent { object: this, problem });
                }
                self.check_mesh(mesh)
            }
        }
    }

    fn check_acceleration(&self, key: AccelerationKey) -> Result<()> {
        if self[key].builder.is_empty() {
            return Err(Error::Missing { owner: key.object(), what: "builder" });
        }
        Ok(())
    }

    /// The nodes just below a node.
    pub fn children(&self, node: Node) -> &[Option<Node>] {
        match node {
            Node::Group(key) => self[key].children.as_slice(),
            Node::Selector(key) => self[key].children.as_slice(),
            Node::Transform(key) => std::slice::from_ref(&self[key].child),
            Node::GeometryGroup(_) => &[],
        }
    }

    /// Whether the way below a node depends on the ray, so that it cannot be flattened.
    pub(crate) fn is_gate(&self, node: Node) -> bool {
        match node {
            Node::Selector(_) => true,
            Node::Transform(key) => self[key].keys.is_some(),
            Node::Group(_) | Node::GeometryGroup(_) => false,
        }
    }

    /// The instances of a geometry group that has been checked.
    pub fn surfaces(&self, key: GeometryGroupKey) -> impl Iterator<Item = (InstanceKey, Surface)> {
        self[key].children.iter().filter_map(|instance| Some((instance, self[instance].surface?)))
    }

    pub(crate) fn schedule(&self, surface: Surface) -> Schedule {
        match surface {
            Surface::Custom(key) => self[key].timing.schedule(self[key].motion_steps),
            Surface::Triangles(key) => self[key].timing.schedule(self[key].motion_steps),
        }
    }

    fn has_primitives(&self, surface: Surface) -> bool {
        match surface {
            Surface::Custom(key) => self[key].primitive_count > 0,
            Surface::Triangles(key) => self[key].primitive_count > 0,
        }
    }
}

/// What a node amounts to when every path below it is followed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expansion {
    /// The paths that end at a geometry group with primitives, or at a gate above one.
    pub placements: u64,
    /// The nodes looked at on the way to them.
    pub steps: u64,
    /// The most gates on any path to primitives.
    pub gates: u32,
}

/// Checks each node once, however many paths lead to it.
#[derive(Default)]
pub(crate) struct Survey {
    /// `None` while the node's descendants are being visited.
    expansions: FxHashMap<Node, Option<Expansion>>,
    /// The nodes seen so far, in the order of their discovery.
    pub nodes: Vec<Node>,
    /// The kind of group that each acceleration serves.
    pub accelerations: FxHashMap<AccelerationKey, Kind>,
    /// The materials of each child of each geometry group.
    pub material_slots: u64,
}

impl Survey {
    pub fn expansion(&self, node: Node) -> Expansion {
        self.expansions.get(&node).copied().flatten().unwrap_or_default()
    }

    pub fn visit(&mut self, graph: &Graph, root: Node) -> Result<()> {
        let mut path = Vec::new();
        if !self.expansions.contains_key(&root) {
            path.push((root, self.enter(graph, root)?));
        }
        while let Some((node, children)) = path.last_mut() {
            let (node, Some(&Some(child))) = (*node, children.next()) else {
                let node = *node;
                self.expansions.insert(node, Some(self.expand(graph, node)));
                path.pop();
                continue;
            };
            match self.expansions.get(&child) {
                Some(Some(_)) => {}
                Some(None) => return Err(Error::Cycle(child.into())),
                None if graph.pools.contains(child.into()) => {
                    path.push((child, self.enter(graph, child)?));
                }
                None => {
                    let owner = Object::from(node).to_string();
                    return Err(Error::Destroyed { owner, target: child.into() });
                }
            }
        }
        Ok(())
    }

    /// Checks the node itself, and gives its children, which are then all set.
    fn enter<'g>(
        &mut self,
        graph: &'g Graph,
        node: Node,
    ) -> Result<std::slice::Iter<'g, Option<Node>>> {
        let this = Object::from(node);
        match node {
            Node::Group(key) => {
                self.use_acceleration(graph, this, graph[key].acceleration)?;
                graph[key].children.check_filled(this)?;
            }
            Node::GeometryGroup(key) => {
                self.use_acceleration(graph, this, graph[key].acceleration)?;
                graph[key].children.check_filled(this)?;
                for instance in graph[key].children.iter() {
                    graph.follow(this, instance)?;
                    graph.check_instance(instance)?;
                    self.material_slots += u64::from(graph[instance].materials.count());
                }
            }
            Node::Transform(key) => {
                graph[key].child.ok_or(Error::Missing { owner: this, what: "child" })?;
            }
            Node::Selector(key) => {
                graph.required(this, "visit program", graph[key].visit)?;
                graph[key].children.check_filled(this)?;
            }
        }
        self.expansions.insert(node, None);
        self.nodes.push(node);
        Ok(graph.children(node).iter())
    }

    fn use_acceleration(
        &mut self,
        graph: &Graph,
        group: Object,
        key: Option<AccelerationKey>,
    ) -> Result<()> {
        let key = graph.required(group, "acceleration", key)?;
        if *self.accelerations.entry(key).or_insert(group.kind()) != group.kind() {
            let problem = "serves both a group and a geometry group".into();
            return Err(Error::Inconsistent { object: key.object(), problem });
        }
        graph.check_acceleration(key)
    }

    fn expand(&self, graph: &Graph, node: Node) -> Expansion {
        let mut total = Expansion { placements: 0, steps: 1, gates: 0 };
        if let Node::GeometryGroup(key) = node {
            let mut surfaces = graph.surfaces(key);
            total.placements = surfaces.any(|(_, surface)| graph.has_primitives(surface)).into();
        }
        for &child in graph.children(node).iter().flatten() {
            let Expansion { placements, steps, gates } = self.expansion(child);
            total.placements = total.placements.saturating_add(placements);
            total.steps = total.steps.saturating_add(if placements == 0 { 1 } else { steps });
            total.gates = total.gates.max(gates);
        }
        if graph.is_gate(node) && total.placements > 0 {
            return Expansion { placements: 1, steps: 1, gates: total.gates + 1 };
        }
        total
    }
}
