//! PTX to IR.
//!
//! Registers become variables, and `.local` and `.param` memory becomes slots. All state spaces
//! are one. Beside the calls that the text makes, the result may call:
//!
//! - `__zrt_trap`, the two routines for `isspacep`, and the routines of `shaders/device/arithmetic.cpp`;
//! - the `_rt_texture_get_*` intrinsics, for `tex` and its relatives;
//! - `__zrt_cuda_*`, for what only a grid of CUDA threads has.

mod bits;
mod call;
mod compare;
mod convert;
mod cuda;
mod deferred;
mod extremum;
mod float;
mod function;
mod integer;
mod link;
mod memory;
mod narrow;
mod opcode;
mod operand;
mod rounding;
mod scope;
mod spaces;
mod texture;
mod video;

pub use cuda::CUDA_PREFIX;
pub use deferred::DeferredErrors;
pub use link::source_name;
pub(crate) use spaces::{IS_LOCAL, IS_SHARED};

use crate::ir::{Denormals, Module, Op};
use crate::{Error, Result, limit, parse};

pub fn module(text: &[u8]) -> Result<Module> {
    linked(&[text])
}

/// Several inputs, joined by the rules of C.
pub fn linked(inputs: &[&[u8]]) -> Result<Module> {
    let (module, errors) = link_deferring_errors(inputs)?;
    module.functions.keys().try_for_each(|name| errors.check_function(name))?;
    Ok(module)
}

/// As [`linked`], but an error in a function's body is left for the users of that function.
pub fn link_deferring_errors(inputs: &[&[u8]]) -> Result<(Module, DeferredErrors)> {
    let (size, limit) = (inputs.iter().map(|input| input.len()).sum::<usize>(), limit::SOURCE_SIZE);
    if size > limit {
        return Err(Error::InvalidSource(format!("the PTX is past the limit of {limit} bytes")));
    }
    let sources: Vec<String> =
        inputs.iter().map(|input| String::from_utf8_lossy(input).into_owned()).collect();
    let texts: Vec<&str> = sources.iter().map(AsRef::as_ref).collect();
    let (module, faults) =
        parse::units(&texts).and_then(link::link).map_err(|fault| fault.render(&texts))?;
    Ok((module, DeferredErrors::new(sources, faults)))
}

/// For our own routines, which have no lines to report and leave denormals to the device.
pub fn library(text: &[u8]) -> Result<Module> {
    let mut library = module(text)?;
    let blocks = library.functions.values_mut().flat_map(|function| function.blocks.values_mut());
    for inst in blocks.flat_map(|block| &mut block.insts) {
        inst.line = 0;
        if let Op::Float(_, denormals) | Op::FloatCompare(_, denormals) = &mut inst.op {
            *denormals = Denormals::Either;
        }
    }
    Ok(library)
}
