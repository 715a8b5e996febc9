//! `zluda-rt completions` and `zluda-rt manual`, which are made from the same text as the help.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(zluda-rt completions bash)
  zluda-rt completions fish > ~/.config/fish/completions/zluda-rt.fish";

/// Print a script that completes these commands in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> Result<()> {
        clap_complete::generate(self.shell, &mut command, "zluda-rt", &mut io::stdout());
        Ok(())
    }
}

/// Write the man pages
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Manual {
    folder: PathBuf,
}

impl Manual {
    pub fn execute(self, command: clap::Command) -> Result<()> {
        clap_mangen::generate_to(command, &self.folder)
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}
