//! Measures time and memory.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// How long short work is repeated for.
const PATIENCE: Duration = Duration::from_millis(100);
const FEWEST_ROUNDS: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Figure {
    Time,
    /// Of what the trial does second: a refit, or the same work again.
    LaterTime,
    Memory,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sample {
    pub(super) seconds: f64,
    pub(super) later_seconds: f64,
    /// By how much the resident memory grew, at its peak.
    bytes: f64,
}

impl Sample {
    pub fn get(&self, figure: Figure) -> f64 {
        match figure {
            Figure::Time => self.seconds,
            Figure::LaterTime => self.later_seconds,
            Figure::Memory => self.bytes,
        }
    }
}

/// For work that can be done only once.
pub fn once<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Sample)> {
    const RESET_PEAK: &str = "5";
    fs::write("/proc/self/clear_refs", RESET_PEAK).context("cannot measure memory")?;
    let (before, start) = (peak_bytes()?, Instant::now());
    let made = work()?;
    let seconds = start.elapsed().as_secs_f64();
    Ok((made, Sample { seconds, bytes: peak_bytes()? - before, ..Sample::default() }))
}

/// The median time of many rounds, each of which is then checked. The first two may compile, and
/// do not count.
pub fn typical(
    mut work: impl FnMut(u32) -> Result<()>,
    check: impl Fn(u32) -> Result<()>,
) -> Result<Sample> {
    let mut run = |round| {
        let start = Instant::now();
        work(round)?;
        let time = start.elapsed();
        check(round).map(|()| time)
    };
    run(0)?;
    run(1)?;
    let start = Instant::now();
    let rounds = (0..).take_while(|&round| round < FEWEST_ROUNDS || start.elapsed() < PATIENCE);
    let mut times = rounds.map(|round| run(round + 2)).collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    Ok(Sample { seconds: times[times.len() / 2].as_secs_f64(), ..Sample::default() })
}

fn peak_bytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(1024.0 * peak.context("the system tells no peak of memory")?.trim().parse::<f64>()?)
}
