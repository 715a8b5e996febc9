//! The functions of `libcuda`.

mod contexts;
mod memory;
mod modules;
mod private;
mod textures;

use crate::device;
use crate::error::{Code, Error, Result};
use crate::guard::{Functions, Out, Text, functions, given};
use crate::state::{Handle, State};

pub const FUNCTIONS: &[Functions] = &[
    contexts::FUNCTIONS,
    memory::FUNCTIONS,
    modules::FUNCTIONS,
    private::FUNCTIONS,
    textures::FUNCTIONS,
];
