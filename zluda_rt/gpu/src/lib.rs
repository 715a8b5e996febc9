//! The GPU device: one megakernel from the stages of all programs, with HIP RT's traversal.
//!
//! HIP, CUDA, their compilers and HIP RT are all found at run time. A [`Backend`] holds what
//! differs between the vendors and the host: memory, compiling and launching.

mod backend;
mod compiler;
mod compute;
mod device;
mod device_pointers;
mod hiprt;
mod job;
mod megakernel;
mod memory;
mod selection;
pub mod self_test;
mod structures;
mod system;
mod target;

use std::sync::Arc;

use backend::Backend;
pub use compiler::{Code, Compiler};
pub use compute::GpuCompute;
pub use device::GpuDevice;
pub use device_pointers::DevicePointers;
pub use hiprt::Hiprt;
pub use megakernel::{join_functions, programs_of};
pub use selection::Platform;
pub use target::Target;
pub use zluda_rt_core::device::{DeviceError, KernelSource};
use zluda_rt_core::device::{DeviceInfo, Settings};

type Result<T, E = DeviceError> = std::result::Result<T, E>;

/// A GPU that has a compiler and has not failed its self-test.
pub struct Gpu(Arc<dyn Backend>);

impl Gpu {
    pub fn info(&self) -> Result<DeviceInfo> {
        self.0.info()
    }

    pub fn open(self) -> Result<GpuDevice> {
        GpuDevice::open(self.0)
    }

    pub fn open_for_kernels(self, settings: Settings) -> GpuCompute {
        GpuCompute { backend: self.0, settings }
    }
}

/// Parses the environment variable `name`. Returns `None` if it is unset or `auto`.
fn read_setting<T: Copy>(name: &str, choices: [(&str, T); 2]) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    if value.is_empty() || value == "auto" {
        return Ok(None);
    }
    let [(first, _), (second, _)] = choices;
    let chosen = choices.iter().find(|(text, _)| value == *text).map(|&(_, choice)| Some(choice));
    chosen.ok_or_else(|| {
        DeviceError::Unavailable(format!(
            "{name} is {value:?}, and must be auto, {first} or {second}"
        ))
    })
}
