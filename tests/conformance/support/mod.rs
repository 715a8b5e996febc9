//! What the topics share. Each imports all of it.

mod nvrtc;
mod opengl;
mod oversized;
mod pages;
mod platform;
mod probe;
mod process;
mod programs;
mod rig;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use bytemuck::{Pod, Zeroable};
pub use cuda_compile::Options;
pub use glam::{Mat4, Vec3, vec3};
pub use opengl::*;
pub use optix_client::*;
pub use oversized::*;
pub use pages::*;
pub use platform::*;
pub use probe::*;
pub use process::*;
pub use programs::*;
pub use rig::*;

const LIBRARY_SETTING: &str = "ZLUDA_RT_TEST_LIBRARY";

pub fn library_path() -> PathBuf {
    std::env::var_os(LIBRARY_SETTING).map(PathBuf::from).unwrap_or_else(|| {
        let test_binary = std::env::current_exe().unwrap();
        let profile_folder = test_binary.ancestors().nth(2).unwrap();
        profile_folder.join(libloading::library_filename("optix"))
    })
}

pub fn library() -> Library {
    static LIBRARY: LazyLock<Result<Library, LoadError>> =
        LazyLock::new(|| Library::load(library_path()));
    *LIBRARY.as_ref().unwrap_or_else(|error| panic!("{error}; build it, or set {LIBRARY_SETTING}"))
}

/// # Safety
/// The function can be called as an `F`.
pub unsafe fn export<F: Copy>(name: &str) -> F {
    library();
    // SAFETY: the caller's promise, and `library` keeps the file loaded.
    unsafe { *libloading::Library::new(library_path()).unwrap().get(name.as_bytes()).unwrap() }
}

/// Asserts that a call failed with `code`, and returns the library's message.
#[track_caller]
pub fn assert_fails<T: Debug>(outcome: Result<T>, code: Code) -> String {
    match outcome {
        Err(error) if error.code == code => error.message,
        other => panic!("expected {code:?}, got {other:?}"),
    }
}

/// Asserts agreement within 1e-6, relative to the largest expected value or to 1.
#[track_caller]
pub fn assert_close<const N: usize>(actual: impl Into<[f32; N]>, expected: impl Into<[f32; N]>) {
    let (actual, expected) = (actual.into(), expected.into());
    let tolerance = 1e-6 * expected.iter().fold(1.0f32, |largest, x| largest.max(x.abs()));
    let close = actual.iter().zip(&expected).all(|(a, e)| (a - e).abs() <= tolerance);
    assert!(close, "expected {expected:?}, got {actual:?}");
}

/// Asserts that long lists are equal, showing only the first difference.
#[track_caller]
pub fn assert_each_eq<T: Debug + PartialEq>(actual: &[T], expected: impl IntoIterator<Item = T>) {
    let expected: Vec<T> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len(), "lengths");
    for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        assert_eq!(actual, expected, "at index {index}");
    }
}

pub fn row_major(matrix: Mat4) -> [f32; 16] {
    matrix.transpose().to_cols_array()
}

pub fn translation(x: f32, y: f32, z: f32) -> [f32; 16] {
    row_major(Mat4::from_translation(vec3(x, y, z)))
}

/// An integer hash, equal to `mix` in `programs/mix.h`.
pub fn mix(x: u32) -> u32 {
    let x = (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(1);
    x ^ (x >> 13)
}

/// A repeatable series of numbers in `0..1`.
pub fn random_numbers(mut state: u32) -> impl FnMut() -> f32 {
    move || {
        state = state.wrapping_add(0x9e37_79b9);
        (mix(mix(state)) >> 8) as f32 / (1 << 24) as f32
    }
}
