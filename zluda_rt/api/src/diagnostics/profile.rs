//! Where the time went, which is printed when the process ends.
//!
//! The phases are the spans that the log shows too. Programs take turns too quickly for spans, so
//! their times come from `zluda_rt_runtime::profile`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::span::Id;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;
use zluda_rt_runtime::profile;

/// Each phase and its spans. A moment belongs to the first phase that has a span open.
const PHASES: [(&str, &[&str]); 6] = [
    ("compiling", &["parse", "load", "compile"]),
    ("building", &["build"]),
    ("rendering", &["run"]),
    ("CUDA kernels", &["kernel"]),
    ("updating the scene", &["launch"]),
    ("the application, and other calls", &[]),
];

const MOST_ACCOUNTS: usize = 40;

static PROCESS: LazyLock<u32> = LazyLock::new(std::process::id);

static CLOCK: LazyLock<Mutex<Clock>> = LazyLock::new(|| {
    Mutex::new(Clock { open: Default::default(), spent: Default::default(), since: Instant::now() })
});

struct Clock {
    open: [i32; PHASES.len()],
    spent: [Duration; PHASES.len()],
    since: Instant,
}

impl Clock {
    fn advance(&mut self) -> &mut Self {
        let phase = self.open.iter().position(|&count| count > 0).unwrap_or(PHASES.len() - 1);
        let now = Instant::now();
        self.spent[phase] += now - std::mem::replace(&mut self.since, now);
        self
    }
}

fn phase_of(span: &Metadata) -> Option<usize> {
    PHASES.iter().position(|(_, spans)| spans.contains(&span.name()))
}

struct Phases;

impl Phases {
    fn count(span: Option<&Metadata>, change: i32) {
        if let Some(phase) = span.and_then(phase_of) {
            CLOCK.lock().advance().open[phase] += change;
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Phases {
    fn on_enter(&self, span: &Id, context: Context<S>) {
        Self::count(context.metadata(span), 1);
    }

    fn on_exit(&self, span: &Id, context: Context<S>) {
        Self::count(context.metadata(span), -1);
    }
}

pub fn start<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    LazyLock::force(&PROCESS);
    LazyLock::force(&CLOCK);
    profile::start();
    // SAFETY: the C library also calls the function if we are unloaded first.
    unsafe { libc::atexit(finish) };
    Phases.with_filter(filter_fn(|span| phase_of(span).is_some()))
}

extern "C" fn finish() {
    // The child of a fork has inherited its parent's figures.
    if *PROCESS == std::process::id() {
        drop(report(&mut io::BufWriter::new(io::stderr())));
    }
}

fn report(out: &mut impl Write) -> io::Result<()> {
    let spent = CLOCK.lock().advance().spent;
    let phases = PHASES.iter().zip(spent).map(|((name, _), time)| (name.to_string(), time));
    writeln!(out, "zluda-rt: profile of process {}", *PROCESS)?;
    write_table(out, "Elapsed since its first call", &phases.collect::<Vec<_>>())?;

    let mut accounts = profile::accounts();
    accounts.sort_by_key(|&(_, time)| Reverse(time));
    if accounts.len() > MOST_ACCOUNTS {
        let rest = accounts.split_off(MOST_ACCOUNTS);
        accounts.push((format!("({} more programs)", rest.len()), total(&rest)));
    }
    write_table(out, "In programs and traversal, summed over threads", &accounts)
}

fn total(rows: &[(String, Duration)]) -> Duration {
    rows.iter().map(|(_, time)| time).sum()
}

fn write_table(out: &mut impl Write, title: &str, rows: &[(String, Duration)]) -> io::Result<()> {
    let total = total(rows);
    if !total.is_zero() {
        writeln!(out, "{title}: {:.3} s", total.as_secs_f64())?;
    }
    for (name, time) in rows.iter().filter(|(_, time)| !time.is_zero()) {
        let percent = 100.0 * time.div_duration_f64(total);
        writeln!(out, "{:10.3} s {percent:5.1}%  {}", time.as_secs_f64(), name.escape_debug())?;
    }
    Ok(())
}
