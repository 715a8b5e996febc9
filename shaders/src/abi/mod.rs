//! The memory that the host and device code share. `device/abi.h` is generated from this module.
//!
//! Fields that are used together share an aligned row of 16 bytes, which is what the CPU device
//! moves per thread in one step.

mod gpu;
mod grid;
mod header;
mod motion;
mod print;
mod scene;
mod texture;
mod thread;

pub use gpu::*;
pub use grid::*;
pub use header::{gpu_header, header};
pub use motion::*;
pub use print::*;
pub use scene::*;
pub use texture::*;
pub use thread::*;
