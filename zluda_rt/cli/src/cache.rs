//! `zluda-rt cache`.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use zluda_rt_core::cache::entries;
use zluda_rt_core::device::Settings;

use crate::output::Format;

const EXAMPLES: &str = "\
Examples:
  zluda-rt cache
  zluda-rt cache clear
  OPTIX_CACHE_PATH=/scratch/kernels zluda-rt cache --json";

/// Show or clear the cache of compiled programs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Cache {
    #[arg(value_enum, default_value_t = Action::Show)]
    action: Action,

    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print the folder, and how much it holds
    Show,
    /// Remove every entry first; applications may be running
    Clear,
}

#[derive(serde::Serialize)]
struct Report {
    folder: String,
    entries: usize,
    bytes: u64,
}

impl Cache {
    pub fn execute(self) -> Result<()> {
        let folder = (Settings::with_default_cache().cache).context(
            "there is no home folder, and so no cache; set OPTIX_CACHE_PATH to have one",
        )?;
        let list = || {
            or_absent(entries(&folder)).with_context(|| format!("cannot read {}", folder.display()))
        };
        if self.action == Action::Clear {
            list()?.iter().try_for_each(|(.., path)| remove(path))?;
        }
        let sizes: Vec<u64> = list()?.iter().map(|&(_, size, _)| size).collect();
        let folder = folder.display().to_string();
        let report = Report { folder, entries: sizes.len(), bytes: sizes.iter().sum() };
        self.format.print(&report, |out, Report { folder, entries, bytes }| {
            writeln!(out, "Folder:  {folder}\nEntries: {entries}\nSize:    {}", HumanBytes(*bytes))
        })
    }
}

fn remove(entry: &Path) -> Result<()> {
    or_absent(std::fs::remove_file(entry))
        .with_context(|| format!("cannot remove {}", entry.display()))
}

fn or_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}
