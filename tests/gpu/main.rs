//! The GPU device against the drivers of `simulated_gpu`: selection, memory, time slices, device
//! pointers and process exit. Each test runs in a child process that has its own driver.

#[path = "../conformance/support/mod.rs"]
pub mod support;

mod device_pointers;
mod drivers;
mod hip;
mod resources;
mod selection;
