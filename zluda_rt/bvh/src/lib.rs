//! The CPU device's bounding volume hierarchy.
//!
//! A [`Bvh`] holds the geometry of one group, and a [`World`] places such structures under one
//! root. A [`Tracer`] takes whole batches of rays through them, which lets it keep vectors full and
//! wait neither for memory nor for a mispredicted branch.
//!
//! A node is one cache line, with 8-bit boxes for seven children. So is a leaf: a box, a
//! triangle, or two triangles with an edge in common, which may stand for custom primitives. Every
//! lane of a vector is a ray, and a ray goes one of three ways:
//!
//! - in a world of a few primitives, a *scan* tests all boxes and needs no tree;
//! - rays that run close together form a *beam*, which visits each node once for them all;
//! - all others join the *stream*, where each has its own stack, and a register of them steps at once.

mod aabb;
mod build;
mod list;
mod memory;
mod node;
pub mod outline;
mod primitive;
mod structure;
mod trace;
mod world;

use zluda_rt_lanes as lanes;

pub use aabb::Aabb;
pub use lanes::Isa;
pub use memory::OutOfMemory;
pub use structure::{Bvh, Part};
pub use trace::{Rays, Tracer, View};
pub use world::World;
