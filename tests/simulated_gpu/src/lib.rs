//! GPU drivers for tests on a machine without a GPU. A test links this library into a directory on
//! `LD_LIBRARY_PATH`, as `libcuda.so.1` or as `libamdhip64.so.7`.
//!
//! The functions have the vendors' signatures and safety requirements.

mod cuda;
mod hip;

use std::str::FromStr;

/// Reads the environment variable `SIMULATED_GPU_<name>`. `docs/testing.md` lists them.
fn read_setting<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(format!("SIMULATED_GPU_{name}")).ok()?.parse().ok()
}

/// Lets this library also play an NVRTC that is newer than any driver.
#[unsafe(no_mangle)]
extern "C" fn nvrtcVersion(major: &mut i32, minor: &mut i32) -> i32 {
    (*major, *minor) = (99, 0);
    0
}
