//! Selects the device from `ZLUDA_RT_DEVICE`, for OptiX and for CUDA alike.

use std::sync::{Arc, OnceLock};

use zluda_rt_core::device::DeviceError;

use crate::backend::driver::Vendor;
use crate::backend::{self, Adapter, Backend};
use crate::{Gpu, Result, self_test, system};

pub const SETTING: &str = "ZLUDA_RT_DEVICE";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Hip,
    Cuda,
    /// For tests: the same source and host code, compiled for the processor.
    Host,
}

impl Platform {
    /// Parses a value of `ZLUDA_RT_DEVICE`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "hip" => Some(Platform::Hip),
            "cuda" => Some(Platform::Cuda),
            "hiprt-host" => Some(Platform::Host),
            _ => None,
        }
    }

    fn get_adapter(self) -> Result<Option<&'static Adapter>> {
        match self {
            Platform::Hip => Adapter::get(Vendor::Amd).map(Some),
            Platform::Cuda => Adapter::get(Vendor::Nvidia).map(Some),
            Platform::Host => Ok(None),
        }
    }

    /// Checks what `auto` requires beyond a GPU that works when it is named.
    pub fn check_automatic_selection(self) -> Result<()> {
        self.get_adapter()?.map_or(Ok(()), Adapter::check_performance)?;
        self_test::check_availability()
    }
}

impl Gpu {
    /// Returns `None` if the CPU is selected.
    pub fn select() -> Result<Option<Gpu>> {
        let value = std::env::var_os(SETTING).unwrap_or_default();
        let refuse = |reason: &dyn std::fmt::Display| {
            DeviceError::Unavailable(format!("{SETTING} is `{}`, but {reason}", value.display()))
        };
        match &*value.to_string_lossy() {
            "" | "auto" => Ok([Platform::Hip, Platform::Cuda].into_iter().find_map(|platform| {
                let gpu = platform.check_automatic_selection().and_then(|()| Gpu::find(platform));
                gpu.inspect_err(|reason| tracing::info!(?platform, %reason, "not selected")).ok()
            })),
            "cpu" => Ok(None),
            name => {
                let expected = "it must be `auto`, `cpu`, `hip`, `cuda` or `hiprt-host`";
                let platform = Platform::from_name(name).ok_or_else(|| refuse(&expected))?;
                Gpu::find(platform).map(Some).map_err(|error| refuse(&error))
            }
        }
    }

    /// Opens the back end once per process. The error says what is missing or has failed.
    fn find(platform: Platform) -> Result<Gpu> {
        type Opened = Result<Arc<dyn Backend>, String>;
        static BACKENDS: [OnceLock<Opened>; 3] = [const { OnceLock::new() }; 3];
        let adapter = platform.get_adapter()?;
        let backend = BACKENDS[platform as usize].get_or_init(|| {
            let backend = system::run_on_new_thread(|| backend::open(adapter)).flatten();
            backend.map_err(|error| error.to_string())
        });
        backend.clone().map(Gpu).map_err(DeviceError::Unavailable)
    }
}
