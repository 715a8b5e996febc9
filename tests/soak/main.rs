//! Long runs and large inputs, which are judged by their time and memory: `make soak`.
//!
//! Each check runs in a process of its own. Arguments choose the checks whose names contain them.

#[path = "../conformance/support/mod.rs"]
pub mod support;

mod endurance;
mod extremes;
mod scaling;

use std::process::{Command, ExitCode, Stdio};

use support::*;

const CHILD_SETTING: &str = "ZLUDA_RT_SOAK_CHECK";
const MIB: f64 = (1 << 20) as f64;

/// What a check has measured, and whether that is within its bounds.
struct Finding {
    holds: bool,
    figures: String,
}

type Check = (String, Box<dyn Fn() -> Result<Finding>>);

fn check(name: String, run: impl Fn() -> Result<Finding> + 'static) -> Check {
    (name, Box::new(run))
}

/// The processor time of all threads so far.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// The processor seconds that `work` takes, which other processes change less than the time of day.
fn timed(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = processor_seconds();
    work().map(|()| processor_seconds() - start)
}

fn main() -> Result<ExitCode> {
    let mut checks = endurance::checks().chain(scaling::checks()).chain(extremes::checks());
    if let Ok(wanted) = std::env::var(CHILD_SETTING) {
        let (_, run) = checks.find(|(name, _)| *name == wanted).expect("the name of a check");
        let Finding { holds, figures } = run()?;
        print!("{figures}");
        return Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    // Cargo adds `--bench`.
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with("--")));
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let (programs, mut passed, mut failed) = (private_folder(), 0, 0);
    for (name, _) in checks.filter(|(name, _)| is_chosen(name)) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        on_the_cpu(&mut child).env(CHILD_SETTING, &name).env("ZLUDA_RT_TEST_PTX", programs.path());
        let mut output = child.stderr(Stdio::inherit()).output().unwrap();
        // A busy machine can push a figure out of its bounds, but is no excuse for a crash.
        if !output.status.success() && !output.stdout.is_empty() {
            println!("again  {name:50} {}", String::from_utf8_lossy(&output.stdout));
            output = child.output().unwrap();
        }
        let (verdict, count) =
            if output.status.success() { ("ok", &mut passed) } else { ("FAILED", &mut failed) };
        *count += 1;
        let figures = if output.stdout.is_empty() {
            output.status.to_string()
        } else {
            String::from_utf8_lossy(&output.stdout).into()
        };
        println!("{verdict:6} {name:50} {figures}");
    }
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
