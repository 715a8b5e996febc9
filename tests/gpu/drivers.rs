//! Starts child processes on the simulated drivers, and calls the CUDA driver from them.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::support::*;

pub const CUDA: &str = "libcuda.so.1";
pub const HIP: &str = "libamdhip64.so.7";

/// A library directory with links to the fixture, and an empty cache.
pub struct Drivers(TempDir);

impl Drivers {
    pub fn new(file_names: &[&str]) -> Self {
        let fixture = library_path().with_file_name(libloading::library_filename("simulated_gpu"));
        let directory = private_folder();
        for name in file_names {
            std::os::unix::fs::symlink(
                fixture.canonicalize().unwrap(),
                directory.path().join(name),
            )
            .unwrap();
        }
        Drivers(directory)
    }

    pub fn get_path(&self) -> &Path {
        self.0.path()
    }

    /// Configures a process that skips the self-test and shares compiled kernels with other tests.
    pub fn configure<'a>(&self, command: &'a mut Command, device: &str) -> &'a mut Command {
        command.env("LD_LIBRARY_PATH", self.get_path()).env("ZLUDA_RT_DEVICE", device);
        command.env("ZLUDA_RT_GPU_SELF_TEST", "off")
    }

    /// Configures a process that runs the self-test, unless one of these drivers already has.
    pub fn configure_with_self_test<'a>(
        &self,
        command: &'a mut Command,
        device: &str,
    ) -> &'a mut Command {
        self.configure(command, device).env_remove("ZLUDA_RT_GPU_SELF_TEST");
        command.env("OPTIX_CACHE_PATH", self.get_path().join("cache"))
    }
}

/// Runs the calling test's `child` closure on the simulated `cuda` device, with `settings`.
pub fn run_on_simulated_gpu(settings: &[(&str, &str)], child: impl FnOnce() -> Result) -> Result {
    run_on_driver(CUDA, "cuda", settings, child)
}

/// The same for `device`, whose driver has the name `file_name`.
pub fn run_on_driver(
    file_name: &str,
    device: &str,
    settings: &[(&str, &str)],
    child: impl FnOnce() -> Result,
) -> Result {
    let parent = |children: Children| {
        let (drivers, settings) = (Drivers::new(&[file_name]), settings.iter().copied());
        assert_passes(children.start(|command| drivers.configure(command, device).envs(settings)));
    };
    with_children(parent, child)
}

/// Returns a command for the `zluda-rt` beside the library.
pub fn create_cli_command() -> Command {
    Command::new(library_path().with_file_name("zluda-rt"))
}

/// # Safety
/// `F` is the type of the function.
pub unsafe fn get_cuda_function<F: Copy>(name: &str) -> F {
    // SAFETY: a CUDA driver's initialisers have no preconditions.
    static DRIVER: LazyLock<libloading::Library> =
        LazyLock::new(|| unsafe { libloading::Library::new(CUDA) }.unwrap());
    // SAFETY: the caller's promise, and the library stays loaded.
    *unsafe { DRIVER.get(name.as_bytes()) }.unwrap()
}

/// The counters of `simulated_gpu/src/cuda.rs`.
#[repr(C)]
#[derive(Debug)]
pub struct Statistics {
    pub allocated_bytes: u64,
    pub allocation_count: u64,
    pub upload_count: u64,
    pub launch_count: u64,
}

pub fn get_statistics() -> Statistics {
    // SAFETY: this is the function's type.
    unsafe { get_cuda_function::<extern "C" fn() -> Statistics>("simulated_gpu_get_statistics")() }
}
