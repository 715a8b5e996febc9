//! `zluda-rt bench-edits`: its options, its processes and its report.

use std::collections::HashMap;
use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use indicatif::ProgressIterator;
use zluda_rt_examples::edits::{Bench, Figure, Row, Sample, Trial, rows};

use crate::options::{EmbreeOptions, LibraryOptions, THREAD_SETTING};
use crate::output::{Format, progress};

/// Time builds, edits, launches, start-up and CUDA kernels, each against a yardstick
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zluda-rt bench-edits --json")]
pub struct BenchEdits {
    /// A row to measure; may be repeated [default: all]
    #[arg(long = "row", value_name = "NAME", value_parser = row_names())]
    rows: Vec<String>,

    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    library: LibraryOptions,

    #[command(flatten)]
    embree: EmbreeOptions,

    /// How often each figure is measured; the least counts
    #[arg(long, value_name = "N", default_value = "3")]
    repeats: NonZeroUsize,

    /// Divide the numbers of triangles, instances, bytes and pixels by this
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZeroU32,

    /// Run the trial with this number, and print its sample.
    #[arg(long, hide = true)]
    trial: Option<usize>,
}

fn row_names() -> PossibleValuesParser {
    rows(1).into_iter().map(|row| PossibleValue::new(row.name).help(row.summary)).into()
}

#[derive(serde::Serialize)]
struct Report {
    library: String,
    threads: NonZeroUsize,
    shrink: NonZeroU32,
    rows: Vec<Outcome>,
}

#[derive(serde::Serialize)]
struct Outcome {
    row: &'static str,
    summary: &'static str,
    unit: &'static str,
    figure: Option<f64>,
    yardstick: Option<f64>,
    ratio: Option<f64>,
}

impl BenchEdits {
    pub fn execute(self) -> Result<()> {
        let mut rows = rows(self.shrink.get());
        rows.retain(|row| self.rows.is_empty() || self.rows.iter().any(|name| name == row.name));
        let mut trials = Vec::new();
        for (trial, _) in rows.iter().flat_map(|row| row.sides) {
            let is_left_out = self.embree.is_off && trial.needs_embree();
            if !is_left_out && !trials.contains(&trial) {
                trials.push(trial);
            }
        }
        let threads = self.library.thread_count()?;
        if let Some(number) = self.trial {
            let trial = *trials.get(number).context("there is no such trial")?;
            // SAFETY: no thread has been started.
            let library = unsafe { self.library.load() }?;
            let cuda_path = self.library.path()?.with_file_name("libzluda_rt_cuda.so");
            let sample =
                Bench { library, cuda_path, embree_path: self.embree.path, threads }.run(trial)?;
            return Ok(serde_json::to_writer(io::stdout(), &sample)?);
        }

        // The trials take turns, so that a change in the machine's load falls on all.
        let turns = (0..self.repeats.get()).flat_map(|_| trials.iter().copied().enumerate());
        let count = self.repeats.get().saturating_mul(trials.len()) as u64;
        let mut samples: HashMap<Trial, Vec<Sample>> = HashMap::new();
        for (number, trial) in turns.progress_with(progress(count, "{bar:24} {pos}/{len}")?) {
            samples.entry(trial).or_default().push(run_apart(number, trial, threads)?);
        }
        let report = Report {
            library: self.library.path()?.display().to_string(),
            threads,
            shrink: self.shrink,
            rows: rows.iter().map(|row| Outcome::new(row, &samples)).collect(),
        };
        self.format.print(&report, |out, report| report.write_table(out))
    }
}

/// Runs this command again for one trial, with a kernel cache of its own.
fn run_apart(number: usize, trial: Trial, threads: NonZeroUsize) -> Result<Sample> {
    let cache = tempfile::tempdir().context("cannot make a folder for the kernel cache")?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).arg(format!("--trial={number}"));
    command.env("OPTIX_CACHE_PATH", cache.path()).stderr(Stdio::inherit());
    // CUDA has no call that sets the number of threads.
    command.env(THREAD_SETTING, threads.to_string());
    let mut run = || {
        let output = command.output()?;
        ensure!(output.status.success(), "{trial:?} failed; --row chooses what to measure");
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    if trial.is_warm() {
        run()?;
    }
    run()
}

impl Outcome {
    fn new(row: &Row, samples: &HashMap<Trial, Vec<Sample>>) -> Self {
        let [figure, yardstick] = row.sides.map(|(trial, figure)| {
            samples.get(&trial)?.iter().map(|sample| sample.get(figure)).reduce(f64::min)
        });
        Self {
            row: row.name,
            summary: row.summary,
            unit: if row.sides[0].1 == Figure::Memory { "B" } else { "s" },
            figure,
            yardstick,
            ratio: figure.zip(yardstick).map(|(figure, yardstick)| figure / yardstick),
        }
    }
}

impl Report {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "OptiX:   {}\nThreads: {}", self.library, self.threads)?;
        if self.shrink.get() > 1 {
            writeln!(out, "Amounts are divided by {}", self.shrink)?;
        }
        writeln!(out, "\n{:17} {:>10} {:>10} {:>8}", "row", "figure", "yardstick", "ratio")?;
        for Outcome { row, summary, unit, figure, yardstick, ratio } in &self.rows {
            let [figure, yardstick] = [figure, yardstick].map(|value| match (value, *unit) {
                (None, _) => "-".into(),
                (Some(bytes), "B") => format!("{:.1}MB", bytes / 1e6),
                (Some(seconds), _) if *seconds < 1e-6 => format!("{:.1}ns", seconds * 1e9),
                (Some(seconds), _) => {
                    format!("{:.2?}", std::time::Duration::from_secs_f64(*seconds))
                }
            });
            let ratio = ratio.map_or_else(|| "-".into(), |ratio| format!("{ratio:.3}"));
            writeln!(out, "{row:17} {figure:>10} {yardstick:>10} {ratio:>8}  {summary}")?;
        }
        Ok(())
    }
}
