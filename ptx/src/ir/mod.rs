//! A small SSA form with block parameters.
//!
//! Values are bit patterns, as in PTX: an operation decides whether its 32 bits are a float.
//! Addresses are 64 bits in one flat space. Every operation is defined for all inputs.

mod builder;
mod eval;
mod function;
mod op;
mod print;
mod read;
mod verify;

pub use builder::Builder;
pub use eval::{eval, eval_atomic};
pub use function::*;
pub use op::*;
pub use verify::verify;

use indexmap::IndexMap;

/// The name of a function or a global, as PTX spells it.
pub type Name = std::sync::Arc<str>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The functions that have a body.
    pub functions: IndexMap<Name, Function>,
    pub globals: IndexMap<Name, Global>,
    /// The element size in bytes of each global that is declared as an array or a vector.
    pub element_sizes: IndexMap<Name, u32>,
    /// The index of the input that defines each function.
    pub inputs: IndexMap<Name, usize>,
    /// The parameters of each `.entry`, as it declares them.
    pub kernel_parameters: IndexMap<Name, Vec<SlotData>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub kind: GlobalKind,
    pub size: u32,
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub initializer: Vec<u8>,
    /// The offsets of 64-bit words to which the address of a global must be added.
    pub relocations: Vec<(u32, Name)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Mutable,
    Constant,
    Shared,
    /// A `.texref`: four bytes that hold a texture id.
    Texture,
}
