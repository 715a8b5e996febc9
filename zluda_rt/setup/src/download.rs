//! Downloads a package to a file and verifies it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::{Package, Source};

const MAX_ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A caching mirror may send nothing until it has the whole file.
const READ_TIMEOUT: Duration = Duration::from_secs(180);
const PROGRESS_TEMPLATE: &str = "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}";

pub struct Downloader {
    agent: Agent,
    channel: Channel,
}

impl Downloader {
    /// `mirror_url` replaces the URL of the conda-forge channel.
    pub fn new(mirror_url: Option<&str>, proxy: Option<Proxy>) -> Result<Self> {
        let channel = match mirror_url {
            Some(url) => Channel::from_url(
                url.parse::<url::Url>()
                    .ok()
                    .filter(|url| matches!(url.scheme(), "http" | "https"))
                    .context("the mirror must be an http:// or https:// URL")?,
            ),
            None => {
                Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir("/".into()))
            }
        };
        // ring is the quickest provider to compile. Post-quantum key exchange, which it lacks,
        // adds nothing to the download of public files with pinned checksums.
        #[expect(deprecated)]
        let crypto_provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls_config = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto_provider);
        let config = Agent::config_builder()
            .tls_config(tls_config.build())
            .proxy(proxy)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(READ_TIMEOUT));
        Ok(Self { agent: config.build().into(), channel })
    }

    /// Returns the path of the verified file, which is in `directory`.
    pub(crate) fn download_package(&self, package: &Package, directory: &Path) -> Result<PathBuf> {
        eprintln!("Downloading {} ({})", package.file_name, HumanBytes(package.size));
        let path = directory.join(package.file_name);
        match package.source {
            Source::CondaForge => self.download_from_channel(package, &path)?,
            Source::Pip(arguments) => download_with_pip(arguments, directory)?,
        }
        verify_file(package, &path)
            .with_context(|| format!("cannot verify {}", package.file_name))?;
        Ok(path)
    }

    fn download_from_channel(&self, package: &Package, path: &Path) -> Result<()> {
        let url = self.channel.platform_url(Subdir::Linux64).join(package.file_name)?;
        let mut result = self.download_url(url.as_str(), package.size, path);
        for _ in 1..MAX_ATTEMPTS {
            match &result {
                Err(error) if is_transient(error) => eprintln!("Retrying after an error: {error}"),
                _ => break,
            }
            std::thread::sleep(RETRY_DELAY);
            result = self.download_url(url.as_str(), package.size, path);
        }
        // The slice omits any user name and password.
        let location = &url[url::Position::BeforeHost..];
        result.with_context(|| format!("cannot download {}://{location}", url.scheme()))
    }

    fn download_url(&self, url: &str, expected_size: u64, path: &Path) -> Result<()> {
        let body = self.agent.get(url).call()?.into_body().into_reader();
        let progress_bar = ProgressBar::new(expected_size)
            .with_style(ProgressStyle::with_template(PROGRESS_TEMPLATE)?)
            .with_finish(ProgressFinish::AndClear);
        // One extra byte is enough to detect an oversized file.
        let mut reader = progress_bar.wrap_read(body.take(expected_size + 1));
        io::copy(&mut reader, &mut File::create(path)?).with_context(|| {
            format!(
                "the transfer failed after {} of {expected_size} bytes",
                progress_bar.position()
            )
        })?;
        Ok(())
    }
}

/// Returns false for HTTP statuses that a repeated request would get again.
fn is_transient(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(ureq::Error::StatusCode(status)) => matches!(status, 408 | 429 | 500..),
        _ => true,
    }
}

/// pip applies its own configuration of index, proxy and certificates, and shows its own progress.
fn download_with_pip(arguments: &[&str], directory: &Path) -> Result<()> {
    let create_command = || {
        let mut command = Command::new("python3");
        // `-m` imports from the working directory, so that must not be the user's.
        command.args(["-m", "pip"]).current_dir(directory).env("TMPDIR", directory);
        command.stdin(Stdio::null());
        command
    };
    ensure!(
        create_command().arg("--version").output().is_ok_and(|output| output.status.success()),
        "`python3 -m pip` does not run; install Python 3 and pip (python3-pip on Debian)"
    );
    let status = create_command()
        .args(["download", "--no-deps", "--only-binary=:all:", "--no-cache-dir"])
        .arg("--disable-pip-version-check")
        .args(arguments)
        .stdout(io::stderr())
        .status()?;
    ensure!(status.success(), "`pip download {}` failed ({status})", arguments.join(" "));
    Ok(())
}

fn verify_file(package: &Package, path: &Path) -> Result<()> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    ensure!(size >= package.size, "the download is truncated: {size} of {} bytes", package.size);
    ensure!(size == package.size, "the download exceeds the expected {} bytes", package.size);
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    while let byte_count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..byte_count]);
    }
    let sha256 = hex::encode(hasher.finalize());
    ensure!(sha256 == package.sha256, "its SHA-256 is {sha256}, expected {}", package.sha256);
    Ok(())
}
