//! `zluda-rt run`: becomes an application, with the dynamic loader told to take our libraries.

use std::ffi::{OsStr, OsString};
use std::io;
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

use crate::install::{self, REMEDY};
use crate::options::{DEVICE_SETTING, DEVICES, THREAD_SETTING, parse_threads};

const EXAMPLES: &str = "\
Examples:
  zluda-rt run -- ./optixPathTracer --file out.ppm
  zluda-rt run --device cpu --threads 8 -- python3 simulate.py
  zluda-rt run --profile -- ./optixPathTracer --file out.ppm";

/// The audit module that the crate `zluda_rt_redirect` builds.
const REDIRECT: &str = "libzluda_rt_redirect.so";

/// glibc skips a longer entry of `LD_AUDIT` without a word.
const LONGEST_AUDIT_PATH: usize = 254;

/// With an audit module, glibc sizes static thread-local storage before it has seen the
/// application's libraries, and those that need much of it, such as jemalloc, fail to load.
const MORE_STATIC_TLS: &str = "glibc.rtld.optional_static_tls=32768";

/// Read by the audit module.
const CUDA_SETTING: &str = "ZLUDA_RT_CUDA";

/// One of these exists while NVIDIA's driver is loaded; the last under WSL.
const NVIDIA_DRIVER: [&str; 3] =
    ["/dev/nvidiactl", "/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so.1"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Cuda {
    /// Ours, unless NVIDIA's driver is in use
    Auto,
    Ours,
    System,
}

impl Cuda {
    fn is_ours(self, exists: impl Fn(&Path) -> bool, device: Option<OsString>) -> bool {
        match self {
            Cuda::Auto => {
                device.is_none_or(|device| device != "cuda")
                    && !NVIDIA_DRIVER.iter().any(|path| exists(Path::new(path)))
            }
            Cuda::Ours => true,
            Cuda::System => false,
        }
    }
}

/// Start an application on our library, whichever liboptix it was linked against
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// Where rays are traced [default: ZLUDA_RT_DEVICE, else auto]
    #[arg(long, value_name = "NAME", value_parser = DEVICES)]
    device: Option<String>,

    /// The number of CPU threads [default: as many as this process may use]
    #[arg(long, value_name = "N", env = THREAD_SETTING, value_parser = parse_threads)]
    threads: Option<NonZeroUsize>,

    /// When the application exits, print where the time went
    #[arg(long)]
    profile: bool,
    /// Interpret the programs, and report wild pointers, unset memory and invalid rays
    #[arg(long)]
    check: bool,

    /// Whose libcuda and libcudart the application gets
    #[arg(long, env = CUDA_SETTING, value_enum, default_value_t = Cuda::Auto)]
    cuda: Cuda,

    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "APP")]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot start {}{}", application.display(), self.hint())]
pub struct StartError {
    application: OsString,
    source: io::Error,
}

impl StartError {
    fn hint(&self) -> String {
        let (name, path) = (self.application.display(), Path::new(&self.application));
        match self.source.kind() {
            io::ErrorKind::NotFound
                if path.is_file() && !self.application.as_bytes().contains(&b'/') =>
            {
                format!(" (for the one in this folder, write ./{name})")
            }
            io::ErrorKind::PermissionDenied if path.is_file() => " (it may need `chmod +x`)".into(),
            _ => String::new(),
        }
    }

    /// The codes that shells and `env` give.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.source.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
    }
}

impl Run {
    /// Returns only if the application could not be started.
    pub fn execute(self) -> Result<()> {
        let redirect = install::library()?.with_file_name(REDIRECT);
        check_loadable(&redirect)?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        prepend(&mut command, "LD_AUDIT", redirect.as_os_str());
        prepend(&mut command, "GLIBC_TUNABLES", MORE_STATIC_TLS.as_ref());
        command.envs(self.device.as_ref().map(|device| (DEVICE_SETTING, device)));
        command.envs(self.threads.map(|count| (THREAD_SETTING, count.to_string())));
        command.envs(self.profile.then_some(("ZLUDA_RT_PROFILE", "1")));
        command.envs(self.check.then_some(("ZLUDA_RT_CHECK", "1")));
        let device = self.device.map(OsString::from).or_else(|| std::env::var_os(DEVICE_SETTING));
        let is_ours = self.cuda.is_ours(Path::exists, device);
        command.env(CUDA_SETTING, if is_ours { "ours" } else { "system" });
        let source = command.exec();
        Err(StartError { application: command.get_program().into(), source }.into())
    }
}

/// The loader would carry on without a module that it cannot load, and take NVIDIA's library.
fn check_loadable(module: &Path) -> Result<()> {
    let (bytes, shown) = (module.as_os_str().as_bytes(), module.display());
    ensure!(module.is_file(), "{shown} is missing; {REMEDY}");
    ensure!(
        !bytes.contains(&b':') && !bytes.contains(&b'$'),
        "the dynamic loader cannot take a path with ':' or '$' in it; \
         move zluda-rt to a folder without them: {shown}"
    );
    ensure!(
        bytes.len() <= LONGEST_AUDIT_PATH,
        "the dynamic loader cannot take a path of more than {LONGEST_AUDIT_PATH} bytes; \
         move zluda-rt to a folder with a shorter one: {shown}"
    );
    Ok(())
}

/// Puts `entry` first in a list variable, unless an outer `zluda-rt run` has done so.
fn prepend(command: &mut Command, variable: &str, entry: &OsStr) {
    let inherited = std::env::var_os(variable).unwrap_or_default();
    let others = inherited.as_bytes().split(|c| *c == b':').map(OsStr::from_bytes);
    let mut list = vec![entry];
    list.extend(others.filter(|other| !other.is_empty() && *other != entry));
    command.env(variable, list.join(OsStr::new(":")));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_is_in_use_is_not_shadowed() {
        assert!(Cuda::Auto.is_ours(|_| false, None));
        assert!(Cuda::Auto.is_ours(|_| false, Some("hip".into())));
        assert!(!Cuda::Auto.is_ours(|_| false, Some("cuda".into())));
        for sign in NVIDIA_DRIVER {
            assert!(!Cuda::Auto.is_ours(|path| path == Path::new(sign), Some("cpu".into())));
        }
    }
}
