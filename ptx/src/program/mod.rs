//! A module's functions and globals, read as OptiX programs and their variables.

mod built_in;
mod check;
mod data;
mod function;
mod layout;
mod mangle;
mod metadata;
mod module;
mod role;
mod uses;
mod variable;

pub use built_in::BuiltIn;
pub use data::Data;
pub use function::Program;
pub use layout::{Layout, Place, Sharing};
pub(crate) use mangle::host_name;
pub use module::Module;
pub use role::{Kind, Role};
pub use variable::{Semantic, Variable, VariableKind};
