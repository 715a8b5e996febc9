//! `zluda-rt setup`: installs the optional libraries that the system lacks.

mod dependency;

use std::path::Path;

use anyhow::{Context, Result, bail};
use zluda_rt_setup::{Downloader, Outcome, Proxy, install_component};

use dependency::Dependency;
pub use dependency::Probe;

const EXAMPLES: &str = "\
Examples:
  zluda-rt setup gpu
  zluda-rt setup denoiser
  zluda-rt setup gpu --all --pinned

Environment:
  XDG_CACHE_HOME               libraries go to its subdirectory zluda-rt [default: ~/.cache]
  HTTPS_PROXY, NO_PROXY        the proxy, and the hosts that bypass it
  SSL_CERT_FILE, SSL_CERT_DIR  certificates to trust instead of the system's";

/// Download the optional libraries that this system lacks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Setup {
    #[arg(value_enum)]
    feature: Feature,

    /// With `gpu`: both vendors' compilers, whichever drivers are installed
    #[arg(long)]
    all: bool,

    /// Install the pinned version even if the system has a working one
    #[arg(long)]
    pinned: bool,

    /// The URL of a mirror of the conda-forge channel
    #[arg(long, value_name = "URL", env = "ZLUDA_RT_MIRROR", hide_env_values = true)]
    mirror: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Feature {
    /// HIP RT's headers, and the compiler for each installed GPU driver (both if there is none)
    Gpu,
    /// Open Image Denoise
    Denoiser,
    /// Embree, for `bench` and `bench-edits`
    Embree,
    /// HIP RT's headers with libhiprt; needs pip, and implies --pinned
    Hiprt,
}

impl Setup {
    pub fn execute(self) -> Result<()> {
        let cache_directory = zluda_rt_os::cache_folder()
            .context("there is no home directory; set XDG_CACHE_HOME to an absolute path")?;
        let mirror_url = self.mirror.as_deref().filter(|url| !url.is_empty());
        let downloader = Downloader::new(mirror_url, Proxy::try_from_env())?;
        for dependency in self.select_dependencies() {
            let name = dependency.get_component().name;
            let status = self
                .provide_dependency(dependency, &cache_directory, &downloader)
                .with_context(|| format!("cannot set up {name}"))?;
            println!("{status}");
        }
        Ok(())
    }

    fn select_dependencies(&self) -> Vec<Dependency> {
        match self.feature {
            Feature::Gpu => {
                let mut compilers = if self.all { vec![] } else { dependency::detect_compilers() };
                if compilers.is_empty() {
                    compilers = vec![Dependency::Nvrtc, Dependency::Hiprtc];
                }
                [vec![Dependency::Hiprt], compilers].concat()
            }
            Feature::Denoiser => vec![Dependency::Denoiser],
            Feature::Embree => vec![Dependency::Embree],
            Feature::Hiprt => vec![Dependency::Hiprt],
        }
    }

    /// Installs `dependency` if necessary, and returns a line that reports the result.
    fn provide_dependency(
        &self,
        dependency: Dependency,
        cache_directory: &Path,
        downloader: &Downloader,
    ) -> Result<String> {
        let (component, variable) = (dependency.get_component(), dependency.get_variable());
        if !self.pinned && self.feature != Feature::Hiprt {
            let override_path = dependency.get_override_path();
            match (dependency.run_probe(override_path.as_deref()), override_path) {
                (Ok(()), _) => {
                    return Ok(format!("{dependency}: already available; nothing to do"));
                }
                (Err(error), Some(path)) => bail!(
                    "{variable} is {path:?}, which overrides any download and does not work; \
                     correct or unset it ({error:#})"
                ),
                (Err(_), None) => {}
            }
        }
        let outcome = install_component(component, cache_directory, downloader)?;
        let directory = cache_directory.join(component.directory);
        let directory = directory.display();
        dependency.run_probe(None).with_context(|| {
            format!("it does not load from {directory} (delete that directory to reinstall it)")
        })?;
        let name = component.name;
        Ok(match outcome {
            Outcome::Installed => format!("{name}: installed in {directory}"),
            Outcome::AlreadyInstalled => format!("{name}: already in {directory}; nothing to do"),
        })
    }
}
