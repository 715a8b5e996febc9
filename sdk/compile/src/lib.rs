//! Compiles CUDA C++ written on `optix_device.h` to PTX, with clang and no CUDA toolkit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::string::FromUtf8Error;
use std::{fs, io};

/// The folder of `optix_device.h`. A build script should rerun when it changes.
pub const INCLUDE_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../include");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// 0 to 3, as in `-O`.
    pub optimisation_level: u8,
    /// Approximate division and roots, with denormals flushed, as nvcc's `--use_fast_math`.
    pub fast_math: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimisation_level: 2, fast_math: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {} (set CLANG to name another clang): {cause}", clang.display())]
    NoCompiler { clang: PathBuf, cause: io::Error },
    #[error("clang cannot compile {}:\n{diagnostics}", file.display())]
    Rejected { file: PathBuf, diagnostics: String },
    #[error("clang's output is not text: {0}")]
    NotText(#[from] FromUtf8Error),
}

/// Returns the PTX of the CUDA source `file`. The compiler is `$CLANG`, by default `clang-22`.
pub fn compile(file: &Path, options: Options) -> Result<String, Error> {
    let clang = PathBuf::from(std::env::var_os("CLANG").unwrap_or_else(|| "clang-22".into()));
    let mut command = Command::new(&clang);
    command.args(["-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "-S", "-o", "-"]);
    command.args([
        "--cuda-gpu-arch=sm_60",
        "--cuda-feature=+ptx64",
        "-std=c++17",
        "-Wall",
        "-Werror",
        "-Wno-unknown-cuda-version",
    ]);
    command.args(["-I", INCLUDE_FOLDER]).arg(format!("-O{}", options.optimisation_level));
    if options.fast_math {
        // Not -ffast-math, which unlike nvcc's option would assume that no value is NaN or infinite.
        command.args(["-fapprox-func", "-fgpu-flush-denormals-to-zero"]);
        command.args(["-mllvm", "-nvptx-prec-divf32=0", "-mllvm", "-nvptx-prec-sqrtf32=0"]);
    }
    let output = command.arg(file).output().map_err(|cause| Error::NoCompiler { clang, cause })?;
    if !output.status.success() {
        let diagnostics = String::from_utf8_lossy(&output.stderr).into_owned();
        return Err(Error::Rejected { file: file.to_owned(), diagnostics });
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The PTX that the folder `$ZLUDA_RT_TEST_PTX` keeps for a topic, so that a machine needs no
/// compiler. `compile` gives what is not there yet.
pub fn kept(topic: &str, options: Options, compile: impl FnOnce() -> String) -> io::Result<String> {
    let Some(folder) = std::env::var_os("ZLUDA_RT_TEST_PTX") else { return Ok(compile()) };
    let fast = if options.fast_math { "-fast" } else { "" };
    let path =
        Path::new(&folder).join(format!("{topic}-O{}{fast}.ptx", options.optimisation_level));
    fs::read_to_string(&path).or_else(|_| {
        // By a rename, because another process may be looking for it.
        let (ptx, draft) = (compile(), path.with_extension(std::process::id().to_string()));
        fs::write(&draft, &ptx).and_then(|()| fs::rename(draft, path)).map(|()| ptx)
    })
}
