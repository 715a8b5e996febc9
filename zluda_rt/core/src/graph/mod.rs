//! The objects that an application creates and links.
//!
//! Objects refer to each other by key and own nothing but their variables, so any of them may be
//! destroyed at any time. Validation finds the references that were left behind.

mod buffer;
mod commands;
mod geometry;
mod ids;
mod motion;
mod node;
mod object;
mod pages;
mod program;
mod sampler;
mod slots;
mod validate;
mod variable;

pub use buffer::{Buffer, BufferShape, GlObject, Stream, buffer_flag};
pub use commands::{Command, CommandList, Stage};
pub use geometry::{Geometry, HitPrograms, Instance, Material, Mesh, Source, Surface, Vertices};
pub(crate) use ids::Ids;
pub use motion::{Factors, KeyType, MotionKeys, Timing};
pub use node::{Acceleration, GeometryGroup, Group, Matrices, Node, Selector, Transform};
pub use object::*;
pub use pages::{Loader, MemoryBlock, PAGE_SIZE, PageCallback, PageRequest};
pub use program::Program;
pub(crate) use program::{Code, CodeKey, Digest, Library};
use rustc_hash::FxHashMap;
pub use sampler::Sampler;
pub use slots::Slots;
pub(crate) use validate::Survey;
pub(crate) use variable::Scope;
pub use variable::{Value, ValueType, Variable};

use crate::{Error, Result};

/// The programs that are attached to the context.
pub struct ContextPrograms {
    /// By entry point.
    pub ray_generation: Slots<ProgramKey>,
    pub exception: Slots<ProgramKey>,
    /// By ray type.
    pub miss: Slots<ProgramKey>,
}

impl Default for ContextPrograms {
    fn default() -> Self {
        ContextPrograms {
            ray_generation: Slots::new("entry point"),
            exception: Slots::new("entry point"),
            miss: Slots::new("ray type"),
        }
    }
}

impl ContextPrograms {
    pub fn set_entry_point_count(&mut self, count: u32) -> Result<()> {
        self.exception.resize(count)?;
        self.ray_generation.resize(count)
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    pub pools: Pools,
    /// The variables of each object that has any.
    pub scopes: FxHashMap<Object, Scope>,
    pub programs: ContextPrograms,
    pub library: Library,
    pub sampler_ids: Ids<SamplerKey>,
    pub program_ids: Ids<ProgramKey>,
}

impl Graph {
    /// Looks up a key that the application passed.
    pub fn get<K: Key>(&self, key: K) -> Result<&K::Target> {
        K::pool(&self.pools).get(key).ok_or(Error::StaleHandle(K::KIND))
    }

    pub fn get_mut<K: Key>(&mut self, key: K) -> Result<&mut K::Target> {
        K::pool_mut(&mut self.pools).get_mut(key).ok_or(Error::StaleHandle(K::KIND))
    }

    /// Looks up a key that `owner` holds.
    pub fn follow<K: Key>(&self, owner: impl ToString, key: K) -> Result<&K::Target> {
        let destroyed = || Error::Destroyed { owner: owner.to_string(), target: key.object() };
        K::pool(&self.pools).get(key).ok_or_else(destroyed)
    }

    /// Checks that `owner` has a reference that it needs, and that the target exists.
    pub fn required<K: Key>(&self, owner: Object, what: &'static str, key: Option<K>) -> Result<K> {
        let key = key.ok_or(Error::Missing { owner, what })?;
        self.follow(owner, key).map(|_| key)
    }
}

/// Looks up a key that is known to be live.
impl<K: Key> std::ops::Index<K> for Graph {
    type Output = K::Target;

    fn index(&self, key: K) -> &K::Target {
        &K::pool(&self.pools)[key]
    }
}

impl<K: Key> std::ops::IndexMut<K> for Graph {
    fn index_mut(&mut self, key: K) -> &mut K::Target {
        &mut K::pool_mut(&mut self.pools)[key]
    }
}
