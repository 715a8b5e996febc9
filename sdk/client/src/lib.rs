//! A client for any liboptix, loaded by path and driven through its C interface.
//!
//! ```no_run
//! use optix_client::{BufferType, Format, Library, Scope};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let context = Library::load("liboptix.so")?.context()?;
//! let output = context.buffer(BufferType::OUTPUT, Format::FLOAT, &[64])?;
//! context.set("output", output)?;
//! context.set("scale", 2.0f32)?;
//! context.set_entry_point_count(1)?;
//! context.set_ray_generation_program(0, context.program_from_file("fill.ptx", "fill")?)?;
//! context.launch(0, &[64])?;
//! let values: Vec<f32> = output.read()?;
//! # Ok(()) }
//! ```
//!
//! Objects are `Copy` handles that their [`Context`] owns. What has no method here is reached
//! through [`Object::call`] and [`Object::get`], which take any function of [`raw::Api`].
//!
//! The client trusts the library, and the programs given to it, to keep to their own memory, and
//! the library to refuse a stale handle.

mod buffer;
mod commands;
mod context;
mod geometry;
mod graph;
mod interop;
mod library;
mod motion;
mod numbers;
mod object;
mod program;
pub mod raw;
mod sampler;
mod variable;

pub use context::Context;
pub use geometry::Strided;
pub use library::{Error, Library, LoadError, Result};
pub use motion::{Border, Key, MatrixKey, SrtKey};
pub use numbers::*;
pub use object::*;
pub use raw::{Handle, Text};
pub use variable::{Scope, UserData, Value};
