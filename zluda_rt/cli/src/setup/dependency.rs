//! Tests whether the system has each optional library, with the code that loads it for real use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use zluda_rt_examples::benchmark::Embree;
use zluda_rt_gpu::{Compiler, Hiprt, Target};
use zluda_rt_interop::denoise::Denoiser;
use zluda_rt_setup::{Component, catalog};

/// Each GPU driver's library, with the compiler for its GPUs.
const DRIVERS: [(&[&str], Dependency); 2] = [
    (&["libcuda.so.1"], Dependency::Nvrtc),
    (
        &[
            "libamdhip64.so.7",
            "libamdhip64.so.6",
            "/opt/rocm/lib/libamdhip64.so.7",
            "/opt/rocm/lib/libamdhip64.so.6",
        ],
        Dependency::Hiprtc,
    ),
];

#[derive(Clone, Copy, ValueEnum, strum::Display)]
pub enum Dependency {
    #[strum(to_string = "HIP RT")]
    Hiprt,
    #[strum(to_string = "NVRTC")]
    Nvrtc,
    #[strum(to_string = "hiprtc")]
    Hiprtc,
    #[strum(to_string = "Open Image Denoise")]
    Denoiser,
    Embree,
}

impl Dependency {
    pub fn get_component(self) -> &'static Component<'static> {
        match self {
            Self::Hiprt => &catalog::HIPRT,
            Self::Nvrtc => &catalog::NVRTC,
            Self::Hiprtc => &catalog::HIPRTC,
            Self::Denoiser => &catalog::DENOISER,
            Self::Embree => &catalog::EMBREE,
        }
    }

    /// Returns the name of the environment variable that replaces the search for the library.
    pub fn get_variable(self) -> &'static str {
        match self {
            Self::Hiprt => "ZLUDA_RT_HIPRT",
            Self::Nvrtc => "ZLUDA_RT_NVRTC",
            Self::Hiprtc => "ZLUDA_RT_HIPRTC",
            Self::Denoiser => "ZLUDA_RT_OIDN",
            Self::Embree => "ZLUDA_RT_EMBREE",
        }
    }

    pub fn get_override_path(self) -> Option<PathBuf> {
        std::env::var_os(self.get_variable()).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// Loads the library from `override_path`, or else by the default search. This uses a child
    /// process, because a corrupt library can crash the loader and a loaded one cannot be replaced.
    pub fn run_probe(self, override_path: Option<&Path>) -> Result<()> {
        let argument = self.to_possible_value().expect("no variant is skipped");
        let output = Command::new(std::env::current_exe()?)
            .args(["probe", argument.get_name()])
            .env(self.get_variable(), override_path.unwrap_or(Path::new("")))
            .output()
            .context("cannot start a copy of this program")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        match stderr.trim_end().trim_start_matches("zluda-rt: ") {
            "" => ensure!(output.status.success(), "loading it ended with {}", output.status),
            message => ensure!(output.status.success(), "{message}"),
        }
        Ok(())
    }
}

/// Returns the compiler for each GPU driver that loads.
pub fn detect_compilers() -> Vec<Dependency> {
    // SAFETY: the drivers' initializers have no preconditions, and the libraries stay loaded.
    let can_load = |name| unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_ok();
    let drivers = DRIVERS.into_iter().filter(|(names, _)| names.iter().any(can_load));
    drivers.map(|(_, compiler)| compiler).collect()
}

/// Load one optional library, and fail if it does not work
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Probe {
    #[arg(value_enum)]
    dependency: Dependency,
}

impl Probe {
    pub fn execute(self) -> Result<()> {
        match self.dependency {
            Dependency::Hiprt => drop(Hiprt::find()?),
            Dependency::Nvrtc => drop(Compiler::new(Target::Nvidia(75))?),
            Dependency::Hiprtc => drop(Compiler::new(Target::Amd("1100".into()))?),
            Dependency::Denoiser => drop(Denoiser::new(Some(1))?),
            Dependency::Embree => {
                drop(Embree::open(self.dependency.get_override_path().as_deref(), 1)?)
            }
        }
        Ok(())
    }
}
