//! What every device does alike: worker threads, stage numbers, the layout of stacks, and finding
//! the acceleration structures that are out of date.

mod float_mode;
mod kernels;
mod motion;
mod pool;
mod processor;
pub mod profile;
mod stacks;
mod structures;

pub use float_mode::{DefaultFloatMode, flush_denormals};
pub use kernels::{Compiled, Kernels, Order, Stage};
pub use pool::{Pool, STACK_SIZE};
pub use processor::{processor_info, usable_memory};
pub use stacks::{StackLayout, get_stack_depth};
pub use structures::{BoundsPart, Builder, Structures, too_large};
