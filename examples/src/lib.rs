//! Applications of OptiX 6.5, which run on any liboptix through its C interface.

/// The PTX of a file in `programs/`, named without its extension.
macro_rules! ptx {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".ptx"))
    };
}

pub mod benchmark;
mod common;
pub mod edits;
pub mod renderer;
pub mod self_test;

pub use common::Image;
