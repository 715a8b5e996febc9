//! Keeps a [`Scene`] in step with the graph.
//!
//! The edits of an interactive loop patch the tables: a new value, another buffer of the same
//! shape, a resize, a matrix, a dirty acceleration. Those of materials, instances, geometry groups
//! and callables [`revise`] the plan where they touch it. Any other edit makes the tables stale,
//! and the next launch writes them again in linear time. Even then it compiles only new programs,
//! and structures and roots that did not change keep their revisions.

mod bind;
mod decompress;
mod flatten;
mod gates;
mod instances;
mod internal;
mod kernels;
mod plan;
mod records;
mod revise;
mod space;
mod structures;
mod textures;
mod update;

use bind::{Attached, Set};
use flatten::Roots;
use gates::Gates;
use instances::Instances;
use internal::ModuleData;
use kernels::Kernels;
use plan::Plan;
use records::Copies;
use revise::{Changes, Reviser};
use shaders::abi::{BufferView, Call, SamplerView};
use structures::Structures;
use textures::Textures;

use crate::Result;
use crate::device::{Device, Settings};
use crate::graph::*;
use crate::memory::Mirrors;
use crate::scene::Scene;

/// The call of each attachment.
#[derive(Default)]
struct Calls(Vec<Call>);

impl Calls {
    fn get(&self, attached: Option<Attached>) -> Call {
        attached.map_or_else(Call::default, |attached| self.0[attached as usize])
    }
}

/// What the scene is readied for.
pub(crate) struct Target<'a> {
    pub device: &'a mut dyn Device,
    pub settings: &'a Settings,
    pub checked: bool,
}

/// The work of a successful validation, which the next launch reuses.
enum Validation {
    /// The plan for the next rewrite.
    Planned(Box<Plan>),
    /// The current plan has been revised, but the tables do not show it yet.
    Revised(Changes),
}

#[derive(Default)]
pub(crate) struct Resolver {
    pub scene: Scene,
    /// The ray generation and exception programs.
    pub entry_points: Vec<[Call; 2]>,
    /// Unless the tables are stale, whether their kernels are the checked ones.
    current: Option<bool>,
    plan: Plan,
    reviser: Reviser,
    /// Lasts until the next launch, or the next edit that could break a rule.
    validation: Option<Validation>,
    calls: Calls,
    kernels: Kernels,
    module_data: ModuleData,
    copies: Copies,
    textures: Textures,
    structures: Structures,
    instances: Instances,
    roots: Roots,
    gates: Gates,
    /// The dirty accelerations that a launch can reach.
    dirty: Set<AccelerationKey>,
}

impl Resolver {
    pub fn new(mirrors: Mirrors) -> Self {
        let scene = Scene {
            mirrors,
            buffers: vec![BufferView::default()],
            samplers: vec![SamplerView::default()],
            ..Scene::default()
        };
        Resolver { scene, ..Resolver::default() }
    }

    pub fn invalidate(&mut self) {
        self.current = None;
        self.validation = None;
    }

    fn discard_validation(&mut self) {
        // The revised plan may refer to what is being edited, and nothing tracks those references.
        if let Some(Validation::Revised(_)) = self.validation.take() {
            self.invalidate();
        }
    }

    /// Follows an edit of an object.
    pub fn note_edit(&mut self, object: Object) {
        self.discard_validation();
        if self.current.is_some() && !self.reviser.touch(&self.plan, object) {
            self.invalidate();
        }
    }

    /// Follows a variable that has just been declared, or is about to be removed.
    pub fn note_declaration(&mut self, graph: &Graph, key: VariableKey) {
        if affects_scene(graph, &graph[key]) {
            self.note_scope(graph[key].owner);
        }
    }

    /// Follows a change in which variables an object has.
    fn note_scope(&mut self, owner: Object) {
        self.note_edit(owner);
        if self.current.is_some() {
            self.reviser.rebind(owner);
        }
    }

    /// Makes [`Resolver::is_used`] exact from the next update on.
    pub fn forget_leftovers(&mut self) {
        if self.reviser.has_leftovers() {
            self.invalidate();
        }
    }

    /// Follows a variable whose value was `old`.
    pub fn note_value(&mut self, graph: &Graph, key: VariableKey, old: &Value) {
        if !affects_scene(graph, &graph[key]) {
            return;
        }
        let new = &graph[key].value;
        if !matches!((old, new), (Value::Bytes(_, old), Value::Bytes(_, new)) if old.len() == new.len())
        {
            self.discard_validation();
        }
        if self.current.is_none() {
            return;
        }
        let is_read = self.copies.has(key);
        let is_like_old = match (old, new) {
            (Value::Program(old), Value::Program(new)) if old == new => true,
            (Value::Program(_), _) => return self.reviser.rebind(key.object()),
            (_, Value::Program(_)) => return self.note_scope(graph[key].owner),
            (_, &Value::Node(node)) => self.roots.index(node).is_some(),
            _ if !is_read => true,
            (Value::Bytes(_, old), Value::Bytes(_, new)) => old.len() == new.len(),
            (&Value::Buffer(old), &Value::Buffer(new)) => {
                graph[old].shape.signature() == graph[new].shape.signature()
                    && graph[new].check_for_variable(new.object()).is_ok()
            }
            (_, &Value::Sampler(new)) => graph.check_sampler(new).is_ok(),
            _ => false,
        };
        if !is_like_old {
            self.invalidate();
        } else if let Value::Bytes(_, bytes) = new {
            self.copies.overwrite(&mut self.scene, key, bytes);
        } else if is_read && let Some((old, object)) = old.object().zip(new.object()) {
            let id = records::id_of(graph, &self.roots, new).unwrap_or_default();
            self.copies.overwrite(&mut self.scene, key, &id.to_ne_bytes());
            self.copies.replace_user(old, object);
        }
    }

    /// Follows a buffer whose shape was `old`.
    pub fn note_reshape(&mut self, graph: &Graph, key: BufferKey, old: BufferShape) {
        self.discard_validation();
        let buffer = &graph[key];
        self.scene.set_buffer(buffer.id, buffer.view(0));
        self.textures.note_buffer(graph, key);
        if self.copies.is_used(key.object())
            && (old.signature() != buffer.shape.signature()
                || buffer.check_for_variable(key.object()).is_err())
        {
            self.invalidate();
        }
    }

    /// Follows a buffer that the application may have written to.
    pub fn note_contents(&mut self, graph: &Graph, key: BufferKey) {
        if graph[key].shape.format.compression().is_some() {
            self.textures.note_buffer(graph, key);
        }
    }

    pub fn note_sampler(&mut self, key: SamplerKey) {
        self.discard_validation();
        self.textures.note_sampler(key);
    }

    pub fn note_move(&mut self, key: TransformKey) {
        self.roots.note_move(key);
    }

    pub fn note_dirty(&mut self, key: AccelerationKey) {
        if self.plan.survey.accelerations.contains_key(&key) {
            self.dirty.insert(key);
        }
    }

    /// Lets go of an object that is about to be destroyed.
    pub fn release(&mut self, graph: &Graph, object: Object) -> Result<()> {
        self.discard_validation();
        let mut is_used = false;
        match object.kind() {
            Kind::Buffer => {
                let key: BufferKey = object.downcast()?;
                self.scene.set_buffer(graph[key].id, BufferView::default());
                self.textures.note_buffer(graph, key);
                is_used = self.copies.is_used(object);
            }
            Kind::Sampler => {
                let key: SamplerKey = object.downcast()?;
                self.textures.release(&mut self.scene, key, graph[key].id);
                is_used = self.copies.is_used(object);
            }
            Kind::Acceleration => {
                let key = object.downcast()?;
                self.structures.release(&mut self.scene, key);
                is_used = self.plan.survey.accelerations.contains_key(&key);
            }
            Kind::Stage | Kind::CommandList => {}
            _ => self.note_edit(object),
        }
        if is_used {
            self.invalidate();
        }
        Ok(())
    }

    pub fn release_module(&mut self, module: &Digest) {
        self.module_data.release(&mut self.scene, module);
    }

    /// Finds all that would stop a launch, short of compiling and building.
    pub fn validate(&mut self, graph: &Graph, mut target: Target) -> Result<()> {
        self.refresh_textures(graph, &mut target)?;
        if self.current.is_some() && self.reviser.has_work() {
            // The tables count as stale unless the revision succeeds.
            let current = self.current.take();
            self.validation = self.revise_plan(graph).map(Validation::Revised);
            self.current = current.filter(|_| self.validation.is_some());
        }
        if self.current.is_none() && !matches!(self.validation, Some(Validation::Planned(_))) {
            self.validation = Some(Validation::Planned(Box::new(Plan::new(graph)?)));
        }
        Ok(())
    }

    fn revise_plan(&mut self, graph: &Graph) -> Option<Changes> {
        self.reviser.revise(&mut self.plan, graph, !self.scene.dynamics.is_empty())
    }

    /// Whether a program reads the object through a variable, as of the last update.
    pub fn is_used(&self, object: Object) -> bool {
        self.copies.is_used(object)
    }

    /// Whether the next update may read triangles.
    pub fn may_build(&self) -> bool {
        self.current.is_none()
            || self.reviser.has_work()
            || self.validation.is_some()
            || !self.dirty.is_empty()
    }

    pub fn refresh_textures(&mut self, graph: &Graph, target: &mut Target) -> Result<()> {
        self.textures.refresh(graph, &mut self.scene, target, |incomplete| {
            if self.copies.is_used(incomplete.object()) {
                self.current = None;
            }
        })
    }
}

/// Whether a launch can depend on `variable`. A program that is created later needs a new kernel,
/// which resolves the whole scene again. A node is a root even if no program reads its variable.
fn affects_scene(graph: &Graph, variable: &Variable) -> bool {
    variable.owner.kind() != Kind::Stage
        && (matches!(variable.value, Value::Node(_)) || graph.library.uses_variable(&variable.name))
}
