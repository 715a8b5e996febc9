//! The OptiX object graph, its rules, and the checked scene that a device runs.
//!
//! A [`Context`] holds the [`graph`] that the application edits. A launch resolves what changed
//! into the flat tables of a [`scene::Scene`], and hands those to a [`device::Device`].

pub mod cache;
pub mod compute;
pub mod context;
pub mod device;
mod error;
pub mod format;
pub mod graph;
pub mod memory;
pub mod print;
mod resolve;
pub mod scene;

pub use context::Context;
pub use error::{Error, Result, require};
