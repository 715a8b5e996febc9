//! Results on stdout, and progress on stderr.

use std::io::{self, Stdout, Write};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn print<T: serde::Serialize>(
        &self,
        report: &T,
        write_text: impl FnOnce(&mut Stdout, &T) -> io::Result<()>,
    ) -> Result<()> {
        let out = &mut io::stdout();
        if self.json {
            Ok(writeln!(out, "{}", serde_json::to_string_pretty(report)?)?)
        } else {
            Ok(write_text(out, report)?)
        }
    }
}

/// Shows only on a terminal, and vanishes when it is dropped.
pub fn progress(length: u64, template: &str) -> Result<ProgressBar> {
    let bar = ProgressBar::new(length)
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(250));
    Ok(bar)
}
