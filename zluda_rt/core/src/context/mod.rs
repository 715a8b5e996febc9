//! A context: the graph, the scene that is made from it, and the device that runs it.
//!
//! Every edit goes through here, so that the resolver hears of it.

mod buffers;
mod commands;
mod demand;
mod launch;
mod opengl;
mod options;
mod programs;
mod progressive;
mod stages;
mod variables;

use std::ffi::CStr;

pub use launch::Report;
pub use options::{Hint, Options};
use progressive::Progressive;
pub use progressive::ProgressiveLaunch;

use crate::device::{CudaInterop, Device};
use crate::graph::*;
use crate::memory::Mirrors;
use crate::resolve::{Resolver, Target};
use crate::{Error, Result};

/// The kinds of object that are created empty, and whose edits may change the graph's structure.
pub trait Structural: Key<Target: Default> {}
impl Structural for GeometryKey {}
impl Structural for MeshKey {}
impl Structural for MaterialKey {}
impl Structural for InstanceKey {}
impl Structural for GeometryGroupKey {}
impl Structural for GroupKey {}
impl Structural for TransformKey {}
impl Structural for SelectorKey {}

type Buffers = indexmap::IndexSet<BufferKey, rustc_hash::FxBuildHasher>;

pub struct Context {
    pub options: Options,
    /// Comes first so that it is dropped before the memory that it has seen.
    device: Box<dyn Device>,
    graph: Graph,
    resolver: Resolver,
    /// The mapped buffers, except for streams, which no launch touches.
    mapped: Buffers,
    gl_buffers: Buffers,
    demand_buffers: Buffers,
    /// Whether there has been a launch since the requests for pages were last taken.
    may_have_requests: bool,
    /// The buffers and samplers whose ids the application has, and so may have given to programs.
    known_ids: rustc_hash::FxHashSet<Object>,
    progressive: Option<Progressive>,
    reports: Vec<Report>,
    /// Set once the application has used a device pointer.
    cuda_interop: Option<&'static dyn CudaInterop>,
}

impl Context {
    pub fn new(device: Box<dyn Device>) -> Self {
        Context {
            options: Options::default(),
            resolver: Resolver::new(Mirrors::new(device.heap())),
            device,
            graph: Graph::default(),
            mapped: Buffers::default(),
            gl_buffers: Buffers::default(),
            demand_buffers: Buffers::default(),
            may_have_requests: false,
            known_ids: Default::default(),
            progressive: None,
            reports: Vec::new(),
            cuda_interop: None,
        }
    }

    pub fn contains(&self, object: Object) -> bool {
        self.graph.pools.contains(object)
    }

    fn check_live(&self, object: Object) -> Result<()> {
        if self.contains(object) { Ok(()) } else { Err(Error::StaleHandle(object.kind())) }
    }

    pub fn get<K: Key>(&self, key: K) -> Result<&K::Target> {
        self.graph.get(key)
    }

    pub fn create<K: Structural>(&mut self) -> Result<K> {
        self.graph.pools.insert(K::Target::default())
    }

    /// The next launch resolves again what the object is part of.
    pub fn edit<K: Structural>(&mut self, key: K) -> Result<&mut K::Target> {
        self.resolver.note_edit(key.object());
        self.graph.get_mut(key)
    }

    /// Applies `change`, which counts as an edit only if it alters what `get_value` returns.
    pub fn modify<K: Structural, T: PartialEq>(
        &mut self,
        key: K,
        get_value: impl Fn(&K::Target) -> T,
        change: impl FnOnce(&mut K::Target) -> Result<()>,
    ) -> Result<()> {
        let object = self.graph.get_mut(key)?;
        let old = get_value(object);
        let result = change(object);
        if get_value(object) != old {
            self.resolver.note_edit(key.object());
        }
        result
    }

    /// Assigns a field, which counts as an edit only if `value` differs from it.
    pub fn set_field<K: Structural, T: PartialEq>(
        &mut self,
        key: K,
        get_field: impl FnOnce(&mut K::Target) -> &mut T,
        value: T,
    ) -> Result<()> {
        let field = get_field(self.graph.get_mut(key)?);
        if std::mem::replace(field, value) != *field {
            self.resolver.note_edit(key.object());
        }
        Ok(())
    }

    pub fn set_entry_point_count(&mut self, count: u32) -> Result<()> {
        if self.programs().ray_generation.count() == count {
            return Ok(());
        }
        self.edit_programs().set_entry_point_count(count)
    }

    pub fn set_ray_type_count(&mut self, count: u32) -> Result<()> {
        if self.programs().miss.count() == count {
            return Ok(());
        }
        self.edit_programs().miss.resize(count)
    }

    pub fn programs(&self) -> &ContextPrograms {
        &self.graph.programs
    }

    pub fn edit_programs(&mut self) -> &mut ContextPrograms {
        self.resolver.invalidate();
        &mut self.graph.programs
    }

    pub fn hit_programs(&self, material: MaterialKey, ray_type: u32) -> Result<HitPrograms> {
        self.graph.programs.miss.get(ray_type)?;
        Ok(self.get(material)?.programs(ray_type))
    }

    pub fn edit_hit_programs(
        &mut self,
        material: MaterialKey,
        ray_type: u32,
    ) -> Result<&mut HitPrograms> {
        self.graph.programs.miss.get(ray_type)?;
        Ok(self.edit(material)?.programs_mut(ray_type))
    }

    /// Also removes any motion.
    pub fn set_matrices(&mut self, key: TransformKey, matrices: Matrices) -> Result<()> {
        let transform = self.graph.get_mut(key)?;
        let old = std::mem::replace(&mut transform.matrices, matrices);
        if transform.keys.take().is_some() {
            self.resolver.invalidate();
        } else if old.to_bits() == matrices.to_bits() {
            return Ok(());
        }
        self.resolver.note_move(key);
        Ok(())
    }

    pub fn create_acceleration(&mut self) -> Result<AccelerationKey> {
        self.graph.pools.insert(Acceleration::default())
    }

    pub fn mark_dirty(&mut self, key: AccelerationKey) -> Result<()> {
        self.graph.get_mut(key)?.is_dirty = true;
        self.resolver.note_dirty(key);
        Ok(())
    }

    pub fn set_builder(&mut self, key: AccelerationKey, builder: &CStr) -> Result<()> {
        crate::require(!builder.is_empty(), "the builder", builder, "a name")?;
        if *self.get(key)?.builder != *builder {
            self.graph[key].builder = builder.into();
            self.mark_dirty(key)?;
        }
        Ok(())
    }

    pub fn set_traverser(&mut self, key: AccelerationKey, traverser: &CStr) -> Result<()> {
        self.graph.get_mut(key).map(|acceleration| acceleration.traverser = traverser.into())
    }

    pub fn set_property(&mut self, key: AccelerationKey, name: &CStr, value: &CStr) -> Result<()> {
        self.graph.get_mut(key).map(|acceleration| acceleration.set_property(name, value))
    }

    /// Destroys an object and its variables, but nothing that it refers to.
    pub fn destroy(&mut self, object: Object) -> Result<()> {
        self.check_live(object)?;
        self.resolver.release(&self.graph, object)?;
        match object.kind() {
            Kind::Buffer => self.release_buffer(object.downcast()?),
            Kind::Sampler => self.release_sampler(object.downcast()?)?,
            Kind::Program => self.release_program(object.downcast()?),
            _ => {}
        }
        for (_, variable) in self.graph.scopes.remove(&object).into_iter().flatten() {
            self.graph.pools.remove(variable.object());
        }
        self.known_ids.remove(&object);
        self.graph.pools.remove(object);
        Ok(())
    }

    /// For the context, finds all that would stop a launch short of compiling and building. For
    /// another object, checks what is attached below it.
    pub fn validate(&mut self, object: Object) -> Result<()> {
        self.check_live(object)?;
        if object.kind() != Kind::Context {
            return self.graph.validate(object);
        }
        self.check_unmapped()?;
        let (resolver, graph, target) = self.resolving();
        resolver.validate(graph, target)
    }

    fn resolving(&mut self) -> (&mut Resolver, &Graph, Target<'_>) {
        let Context { options, device, graph, resolver, .. } = self;
        let (settings, checked) = (&options.settings, options.is_checked());
        (resolver, graph, Target { device: device.as_mut(), settings, checked })
    }

    /// The bytes of the buffers and of the scene's tables.
    pub fn used_host_memory(&self) -> usize {
        let levels = self.graph.pools.buffers.values().flat_map(|buffer| &buffer.levels);
        levels.map(|memory| memory.bytes().len()).sum::<usize>() + self.resolver.scene.table_bytes()
    }
}
