//! From PTX text to results in the interpreter.

mod approximate;
mod errors;
mod instructions;
mod interpreter;
mod kernels;
mod linking;
mod mutation;
mod programs;
mod rounding;
mod support;
mod syntax;
mod textures;
