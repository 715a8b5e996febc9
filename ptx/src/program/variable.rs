//! The variables that a program declares.

use crate::ir::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The global that stands for it in the PTX.
    pub symbol: Name,
    /// What the host calls it, such as `a::b::v`.
    pub name: String,
    pub kind: VariableKind,
    /// In bytes; 4 for the kinds that hold an id.
    pub size: u32,
    pub align: u32,
    /// The first bytes of the default value; the rest are zero.
    pub initializer: Vec<u8>,
    pub annotation: String,
    /// The type as the source spells it, so typedefs are not resolved.
    pub type_name: String,
}

impl Variable {
    /// Whether it is a buffer whose dimensions or element size the program does not show.
    pub fn has_unknown_shape(&self) -> bool {
        matches!(
            self.kind,
            VariableKind::Buffer { dimensions: None, .. }
                | VariableKind::Buffer { element_size: None, .. }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Bytes, which may be the id of a buffer, texture or callable.
    Plain,
    /// An `rtObject`; holds the index of a root.
    Node,
    /// Holds a buffer id. The shape is known if the program shows it in constants.
    Buffer {
        dimensions: Option<u32>,
        element_size: Option<u32>,
    },
    /// Holds a texture id.
    Sampler,
    /// Holds a callable id that stands for the program with its caller's scopes.
    BoundCallable,
    /// Matched with other programs by this name.
    Attribute(String),
    Semantic(Semantic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semantic {
    LaunchIndex,
    LaunchDim,
    SubframeIndex,
    CurrentRay,
    CurrentTime,
    IntersectionDistance,
    Payload,
    /// One of the `rti_internal_register` globals, at this offset in the `Thread`.
    ThreadRegister(u32),
    /// A register that we have nothing to put in.
    Zero,
}
