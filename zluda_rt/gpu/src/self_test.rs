//! Runs `zluda-rt self-test` before a GPU is used, and caches the result.
//!
//! The test has a process of its own, so that a crash or a hang in the compiler or the driver, or a
//! kernel fault that poisons the CUDA context, does not reach the application.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use zluda_rt_core::cache::Cache;
use zluda_rt_core::device::DeviceError;

use crate::backend::Adapter;
use crate::backend::driver::Vendor;
use crate::{Compiler, Hiprt, Result, read_setting, selection, structures, system};

pub const SETTING: &str = "ZLUDA_RT_GPU_SELF_TEST";
/// The line that the command prints on success. Its exit status alone is not enough: an application
/// that ignores or handles `SIGCHLD` may consume it.
pub const SUCCESS_LINE: &str = "self-test passed";
/// The exit code for a failure that may not recur, such as a lack of memory: `EX_TEMPFAIL`.
pub const TEMPORARY_FAILURE: u8 = 75;
const TIMEOUT: Duration = Duration::from_secs(180);

#[derive(Debug, PartialEq, Eq)]
enum TestResult {
    Passed,
    Failed(String),
    /// Not cached.
    Inconclusive(String),
}

fn is_enabled() -> Result<bool> {
    Ok(read_setting(SETTING, [("on", true), ("off", false)])?.unwrap_or(true))
}

fn find_executable() -> Option<PathBuf> {
    system::find_in_installation(&["zluda-rt", "../../bin/zluda-rt", "../bin/zluda-rt"])
}

/// Fails if the self-test is enabled but cannot run.
pub(crate) fn check_availability() -> Result<()> {
    if is_enabled()? && find_executable().is_none() {
        return Err(DeviceError::Unavailable(format!(
            "the self-test needs the `zluda-rt` command of this installation; restore it, or name \
             the GPU in {}",
            selection::SETTING
        )));
    }
    Ok(())
}

/// Fails if the self-test fails on this GPU, now or in the cache.
pub(crate) fn check_gpu(
    adapter: &Adapter,
    compiler: &Compiler,
    hiprt: &Hiprt,
    cache: &Cache,
) -> Result<()> {
    let (true, Some(executable), Some(library)) =
        (is_enabled()?, find_executable(), system::get_module_path())
    else {
        return Ok(());
    };
    let Adapter { driver, driver_version, name, target, .. } = adapter;
    let is_amd = driver.vendor == Vendor::Amd;
    let driver_path = driver.library.get_real_path(if is_amd { "hipInit" } else { "cuInit" });
    let (compiler, build_id) = (compiler.get_description(), buildid::build_id());
    let settings = structures::SETTINGS.map(std::env::var_os);
    let identity = format!(
        "self-test {name} {target} {driver_version} {driver_path:?} {compiler} {} {build_id:?} \
         {settings:?}",
        hiprt.digest
    );
    // The entry is the reason for a failure, or empty.
    let entry = cache.get_or_insert(blake3::hash(identity.as_bytes()), || {
        let _span = tracing::info_span!("self-test", name).entered();
        let mut command = Command::new(executable);
        command.args(["self-test", "--device", if is_amd { "hip" } else { "cuda" }]);
        command.arg("--library").arg(library);
        command.env_remove("ZLUDA_RT_LOG").env_remove("ZLUDA_RT_PROFILE");
        command.env_remove("ZLUDA_RT_CHECK");
        match run_test(command, TIMEOUT) {
            Ok(TestResult::Passed) => Ok(Vec::new()),
            Ok(TestResult::Failed(reason)) => Ok(reason.into_bytes()),
            Ok(TestResult::Inconclusive(reason)) => Err(reason),
            Err(error) => Err(error.to_string()),
        }
    });
    Err(DeviceError::Unavailable(match entry {
        Ok(reason) if reason.is_empty() => return Ok(()),
        Ok(reason) => format!(
            "{name} failed the self-test ({}); `zluda-rt cache clear` repeats it",
            String::from_utf8_lossy(&reason)
        ),
        Err(reason) => format!("the self-test of {name} could not run ({reason})"),
    }))
}

fn run_test(mut command: Command, timeout: Duration) -> io::Result<TestResult> {
    let (mut reader, writer) = io::pipe()?;
    let (sender, receiver) = mpsc::channel();
    let reader_thread = std::thread::Builder::new().spawn(move || {
        let mut output = Vec::new();
        sender.send(reader.read_to_end(&mut output).map(|_| output))
    })?;
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn();
    // The command holds the write end of the pipe open.
    drop(command);
    let mut child = child?;
    let Ok(output) = receiver.recv_timeout(timeout) else {
        // A process that hangs in the driver may never exit, so it is not waited for.
        child.kill()?;
        return Ok(TestResult::Failed(format!("it timed out after {timeout:?}")));
    };
    drop(reader_thread.join());
    let output = String::from_utf8_lossy(&output?).into_owned();
    // An error can span many lines, as a compiler's log does, and its first line names the cause.
    let error_line = output.lines().rev().find_map(|line| line.strip_prefix("zluda-rt: "));
    let reason = error_line.or(output.lines().last()).unwrap_or_default();
    let has_passed = output.lines().any(|line| line == SUCCESS_LINE);
    Ok(match child.wait().ok() {
        status if has_passed && status.is_none_or(|status| status.success()) => TestResult::Passed,
        Some(status) if status.code() == Some(1) => TestResult::Failed(reason.into()),
        Some(status) if status.code() != Some(TEMPORARY_FAILURE.into()) => {
            TestResult::Failed(format!("its process ended with {status}"))
        }
        _ => TestResult::Inconclusive(reason.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_script(script: &str, timeout: Duration) -> TestResult {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run_test(command, timeout).unwrap()
    }

    #[test]
    fn only_the_success_line_with_a_clean_exit_passes() {
        let run = |script| run_script(script, TIMEOUT);
        assert_eq!(run("echo noise; echo self-test passed"), TestResult::Passed);
        assert_eq!(run("echo 'zluda-rt: miss' >&2; exit 1"), TestResult::Failed("miss".into()));
        let script = "echo 'zluda-rt: cause'; echo '12 errors'; exit 1";
        assert_eq!(run(script), TestResult::Failed("cause".into()));
        assert_eq!(run("echo busy >&2; exit 75"), TestResult::Inconclusive("busy".into()));
        for script in ["true", "echo self-test passed; kill -SEGV $$"] {
            assert!(matches!(run(script), TestResult::Failed(_)), "{script}");
        }
    }

    #[test]
    fn a_test_that_hangs_fails() {
        let result = run_script("exec sleep 1000", Duration::from_millis(10));
        assert_eq!(result, TestResult::Failed("it timed out after 10ms".into()));
    }
}
