//! Prepares a program for the checked mode.
//!
//! Before any pass can hide a fault, each access and each intrinsic that can be misused gets a call
//! of [`HOOK`]. To the passes that is an unknown function, so the program then becomes a kernel as
//! any other does, and whoever runs its stages serves the calls.

mod instrument;
mod position;

pub use position::{Position, SourceLine};

use crate::ir::Name;
use crate::program::{Kind, Program, Role, Variable};

/// Its first argument is the index of a [`Site`]. No PTX name has a space.
pub const HOOK: &str = "watch site";

/// What an address was derived from, where the function itself shows that.
#[derive(Clone, Debug)]
pub enum Object {
    Local {
        size: u32,
    },
    Variable(Box<Variable>),
    /// A global that is no variable.
    Data {
        name: String,
        size: u32,
    },
    /// An element of the buffer with this name, or of one that was found by its id.
    Element {
        buffer: Option<String>,
    },
}

/// A call of the hook. Each variant names its further arguments.
#[derive(Clone, Debug)]
pub enum Site {
    /// `address`: these bytes may be used while the running frame lasts.
    Declare { size: u32, is_unset: bool },
    /// `address, object's address`. Gives 1 if the access may happen.
    Access { is_write: bool, offset: i32, size: u32, object: Option<Object> },
    /// `root, ray`.
    Trace,
    /// `id`.
    Callable,
    /// `id`.
    Texture,
    /// `address that was found, variable or id, dimensions, element size, x, y, z`.
    Element { buffer: Option<String>, is_by_id: bool },
}

pub struct Watched {
    /// With the hooks. Its lines count through all inputs of its module, one after the other.
    pub program: Program,
    pub sites: Vec<Site>,
}

impl Watched {
    pub fn new(program: &Program, role: Role) -> Self {
        let (module, mut sites) = (program.module(), Vec::new());
        let starts: Vec<u32> = position::starts(module.sources()).collect();
        let functions = program.functions().map(|function| {
            let mut function = function.clone();
            let name: Name = function.name.clone();
            let start = starts.get(module.ir().inputs[&name]);
            for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
                inst.line = start.filter(|_| inst.line > 0).map_or(0, |start| start + inst.line);
            }
            let takes_box = role == Kind::Bounds.into() && name == *program.function();
            instrument::instrument(&mut function, program, takes_box, &mut sites);
            (name, function)
        });
        Watched { program: program.with_functions(functions.collect()), sites }
    }
}
