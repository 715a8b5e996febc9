//! The checked mode: interprets stages, and reports what their programs do wrong.
//!
//! The CPU device schedules and traverses as ever, and gives each batch of threads to [`Code::run`]
//! in place of compiled code. `ptx::watch` describes how the programs were prepared.

mod areas;
mod code;
mod hooks;
mod report;
mod stack;
mod thread;
mod word;

use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use ptx::program::Role;
use ptx::watch::Watched;
use rustc_hash::FxHashMap;
use shaders::abi::Launch;
use zluda_rt_core::device::{DeviceError, KernelSource};
use zluda_rt_core::scene::Scene;

use areas::Areas;
pub use code::{Batch, Code};
use report::Reporter;
use stack::Stack;

/// Lists the memory that the application has from CUDA, which programs may use too.
pub type Allocations = fn() -> Vec<Range<u64>>;

struct Kernel {
    watched: Watched,
    role: Role,
}

/// What stays the same while stages run.
#[derive(Default)]
struct Surroundings {
    /// By first stage.
    kernels: FxHashMap<u32, Kernel>,
    areas: Areas,
}

pub struct Checker {
    surroundings: RwLock<Surroundings>,
    allocations: Allocations,
    /// By the address of their arena, then by thread. A gang takes its own out while it runs.
    stacks: Mutex<FxHashMap<u64, FxHashMap<u32, Stack>>>,
    /// Held during each atomic operation.
    atomics: Mutex<()>,
    reporter: Reporter,
}

impl Checker {
    /// Whether the environment asks for the checked mode.
    pub fn is_wanted() -> bool {
        std::env::var_os("ZLUDA_RT_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
    }

    pub fn open(allocations: Allocations) -> Result<Arc<Self>, DeviceError> {
        Ok(Arc::new(Checker {
            surroundings: RwLock::default(),
            allocations,
            stacks: Mutex::default(),
            atomics: Mutex::default(),
            reporter: Reporter::open()?,
        }))
    }

    /// `load` gets the sources with their hooks, and gives the entry stage of each.
    pub fn load(
        &self,
        sources: &[KernelSource],
        load: impl FnOnce(&[KernelSource]) -> Result<Vec<u32>, DeviceError>,
    ) -> Result<Vec<u32>, DeviceError> {
        let prepare = |source: &KernelSource| {
            let watched = Watched::new(&source.program, source.role);
            let program = watched.program.clone();
            (KernelSource { program, ..source.clone() }, Kernel { watched, role: source.role })
        };
        let (sources, kernels): (Vec<_>, Vec<_>) = sources.iter().map(prepare).unzip();
        let entries = load(&sources)?;
        self.surroundings.write().kernels.extend(entries.iter().copied().zip(kernels));
        Ok(entries)
    }

    pub fn unload(&self, entry: u32) {
        self.surroundings.write().kernels.remove(&entry);
    }

    /// Must come before the stages of each launch.
    pub fn begin(&self, scene: &Scene, launch: &Launch) {
        self.surroundings.write().areas = Areas::new(scene, launch, (self.allocations)());
        self.stacks.lock().clear();
    }
}
